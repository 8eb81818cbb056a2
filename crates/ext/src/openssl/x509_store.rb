module OpenSSL
  module X509
    class Store
      attr_reader :error, :error_string, :chain
      attr_accessor :verify_callback

      undef_method :initialize_copy

      def initialize(*arguments)
        __warn_caller("OpenSSL::X509::Store.new does not take any arguments") unless arguments.empty?
      end

      def add_cert(certificate) = __add(X509.__expect(certificate, Certificate).to_der, true)
      def add_crl(revocations) = __add(X509.__expect(revocations, CRL).to_der, false)
      def set_default_paths = __load_default_paths()

      %i[flags purpose trust time].each do |name|
        define_method(:"#{name}=") { |value| __set(name, name == :time ? value.to_i : value) }
      end

      def verify(certificate, untrusted = nil, &callback)
        context = StoreContext.new(self, certificate, untrusted)
        is_trusted = context.__run(callback || verify_callback)
        @error, @error_string, @chain = context.error, context.error_string, context.chain
        is_trusted
      end

      def __judge_for_store(is_sound, progress)
        StoreContext.allocate.__show(progress).__ask(verify_callback, is_sound)
      end
    end

    class StoreContext
      undef_method :initialize_copy

      def initialize(store, certificate = nil, untrusted = nil)
        @__store = X509.__expect(store, Store)
        @__target = X509.__expect(certificate, Certificate).__draft unless certificate.nil?
        @__untrusted = X509.__expect(untrusted.nil? ? [] : untrusted, Array).map do |other|
          X509.__expect(other, Certificate).__draft
        end
        @__settings = []
      end

      def error = @__error || V_OK
      def error_string = X509.__describe_error(error)
      def error_depth = @__depth || 0
      def current_cert = @__certificate && Certificate.new(@__certificate)
      def current_crl = @__revocations && CRL.new(@__revocations)
      def chain = @__chain&.map { Certificate.new(it) }
      def verify = __run(@__store.verify_callback)

      def error=(code)
        @__error = __to_long(code)
      end

      %i[flags purpose trust time].each do |name|
        define_method(:"#{name}=") { |value| @__settings << [name, name == :time ? value.to_i : __to_long(value)] }
      end

      def __run(callback)
        @__callback = callback
        is_trusted, progress = @__store.__verify(@__target, @__untrusted, @__settings, self)
        __show(progress)
        is_trusted
      end

      def __show(progress)
        @__error, @__depth, @__certificate, @__revocations, @__chain = progress
        self
      end

      def __judge(is_sound, progress) = __show(progress).__ask(@__callback, is_sound)

      # Nil without a callback; otherwise true if it accepts the certificate, or else the error.
      def __ask(callback, is_sound)
        callback && (true.equal?(callback.call(is_sound, self)) || error)
      rescue StandardError
        __warn_caller("exception in verify_callback is ignored")
        error
      end
    end
  end
end
