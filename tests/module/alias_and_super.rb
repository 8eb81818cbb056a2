# `super` in an aliased method goes on from where the method was found, and `super_method` from the alias.
module Outer; def save = [:outer, *super]; end
module Inner; def save = [:inner, *super]; end
class Base; def save = [:base]; end
class Early < Base; def save = [:early, *super]; alias store save; prepend Inner; end
class Late < Base; def save = [:late, *super]; prepend Inner; prepend Outer; alias store save; end
class Below < Late; alias keep save; alias hold store; def save = [:below, *super]; end
class Again < Late; prepend Inner; alias keep save; def save = [:again, *super]; end
class Mixed < Base; include Inner; alias store save; def save = [:mixed, *super]; end
p Early.new.store, Late.new.store, Below.new.keep, Below.new.hold, Again.new.keep, Again.new.store, Mixed.new.store

class Middle < Base; def save = :middle; end
class Leaf < Middle; alias store save; end
class Last < Leaf; def store = :last; end
[Leaf, Last, Late, Mixed].each do |type|
  p Enumerator.produce(type.new.method(:store), &:super_method).take_while(&:itself).map { [_1.owner, _1.name] }
end
