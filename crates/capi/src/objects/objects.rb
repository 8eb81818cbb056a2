module Boule
  private_constant :Extensions

  module Extensions
    class << self
      def __rb_hash(object)
        hash = __to_integer(object.hash)
        hash.__is_fixnum ? hash : hash.abs % 2**62 * (hash <=> 0)
      end

      def __rb_marshal_dump(object, io) = io.nil? ? Marshal.dump(object) : Marshal.dump(object, io)

      def __rb_check_to_float(object) = (object.to_f if Numeric === object && object.respond_to?(:to_f))

      def __rb_to_float(object) = __to_double(object)

      def __rb_class_descendants(mod) = mod.subclasses.flat_map { [it, *__rb_class_descendants(it)] }

      def __rb_mod_method_arity(mod, name)
        mod.method_defined?(name) || mod.private_method_defined?(name) ? mod.instance_method(name).arity : 0
      end

      def __rb_autoload_load(mod, name) = mod.autoload?(name, false).then { it ? require(it) : false }
    end
  end
end
