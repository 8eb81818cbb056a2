# Asking about names that come from outside, or calling `super` through `bind_call`, takes no lasting memory. (modes: default)
def megabytes = File.read("/proc/self/status")[/VmRSS:\s+(\d+)/, 1].to_i / 1024

class Base; def work = 1; end
class Middle < Base; def work = super + 1; end
class Leaf < Middle; def work = 0; end
object, work = Leaf.new, Middle.instance_method(:work)
{
  methods: ->(name) { [object.respond_to?(name), object.respond_to?(:"#{name}"), Leaf.method_defined?(name)] },
  constants: ->(name) { Leaf.const_defined?("C#{name}::D") },
  variables: ->(name) { [object.instance_variable_get("@#{name}"), Leaf.class_variable_defined?("@@#{name}")] },
  names: ->(name) { :"#{name}".name },
  bound: ->(_) { 4.times { work.bind_call(object) } }
}.each do |kind, question|
  ask = ->(range) { range.each { question.call("#{kind}_#{"x" * 200}_#{_1}") } }
  ask.call(0...20_000)
  before = megabytes
  ask.call(20_000...120_000)
  p [kind, megabytes - before < 15]
end
