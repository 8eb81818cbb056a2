# String#encode returns an instance of its receiver's class.
class Name < String; end

name = Name.new("é")
p [name.encode, name.encode("UTF-8"), name.encode("ISO-8859-1")].map { [it.class, it.bytes, it.equal?(name)] }
p "é".dup.tap { def it.own = 1 }.encode("ISO-8859-1").then { [it.class, it.respond_to?(:own)] }
