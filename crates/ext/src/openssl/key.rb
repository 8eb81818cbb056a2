module OpenSSL
  module PKey
    class PKeyError < OpenSSLError; end

    module_function

    def read(source, password = nil, &)
      OpenSSL::PKey.__read(source, password, nil, &) || raise(PKeyError, "Could not parse PKey")
    end

    def new_raw_private_key(kind, bytes) = OpenSSL::PKey.__from_raw(kind.to_s, bytes, true)
    def new_raw_public_key(kind, bytes) = OpenSSL::PKey.__from_raw(kind.to_s, bytes, false)

    def self.__read(source, password, kind)
      data = OpenSSL.__content(source)
      __decode(data, password, kind) || (__decode(data, yield(false), kind) if block_given? && !password)
    end

    class PKey
      def initialize
        raise TypeError, "OpenSSL::PKey::PKey can't be instantiated directly; see docs" if instance_of?(PKey)
      end

      def inspect = "#{Kernel.instance_method(:to_s).bind_call(self).chop} oid=#{oid} type_name=#{self.__kind}>"
      def public_to_der = __encode(:public, "DER", "SubjectPublicKeyInfo", nil, nil)
      def public_to_pem = __encode(:public, "PEM", "SubjectPublicKeyInfo", nil, nil)
      def private_to_der(cipher = nil, password = nil, &) = __export("DER", "PrivateKeyInfo", cipher, password, &)
      def private_to_pem(cipher = nil, password = nil, &) = __export("PEM", "PrivateKeyInfo", cipher, password, &)

      def __export(form, structure, cipher, password)
        password ||= block_given? ? yield(true) : raise(PKeyError, "a password is needed to encrypt the key") if cipher
        __encode(:private, form, structure, Cipher === cipher ? cipher.name : cipher, password)
      end

      # A private key in the form of its own kind, or else the public key.
      def __to_pem(cipher, password, &)
        private? ? __export("PEM", "type-specific", cipher, password, &) : public_to_pem
      end

      def __to_der = private? ? __export("DER", "type-specific", nil, nil) : public_to_der

      def __load(kind, source, password, &)
        if source.nil?
          raise ArgumentError,
                "OpenSSL::PKey::#{kind}.new cannot be called without arguments; pkeys are immutable with OpenSSL 3.0"
        end

        __become(OpenSSL::PKey.__read(source, password, kind, &) || raise(PKeyError, "Neither PUB key nor PRIV key"))
      end

      def self.__parts(**names)
        names.each { |method, name| define_method(method) { __number(name)&.then { BN.new(it) } } }
      end

      def self.__immutable(*methods)
        methods.each do |method|
          define_method(method) do |*|
            raise PKeyError, "#{method} is not supported: pkeys are immutable on OpenSSL 3.0"
          end
        end
      end
    end

    class RSA
      __parts(n: "n", e: "e", d: "d", p: "rsa-factor1", q: "rsa-factor2", dmp1: "rsa-exponent1", dmq1: "rsa-exponent2",
              iqmp: "rsa-coefficient1")
      __immutable(:set_key, :set_factors, :set_crt_params)

      def initialize(source = nil, password = nil, &) = __load("RSA", source, password, &)
      def public? = !n.nil?
      def private? = !d.nil?
      def to_der = __to_der()
      def export(cipher = nil, password = nil, &) = __to_pem(cipher, password, &)
      alias to_pem export
      alias to_s export

      def sign_pss(digest, data, salt_length:, mgf1_hash:) = sign(digest, data, __pss(salt_length, mgf1_hash))

      def verify_pss(digest, signature, data, salt_length:, mgf1_hash:)
        verify(digest, signature, data, __pss(salt_length, mgf1_hash))
      end

      def __pss(salt_length, hash)
        { rsa_padding_mode: "pss", rsa_pss_saltlen: salt_length, rsa_mgf1_md: Digest === hash ? hash.name : hash }
      end
    end

    class DSA
      __parts(p: "p", q: "q", g: "g", pub_key: "pub", priv_key: "priv")
      __immutable(:set_key, :set_pqg)

      def initialize(source = nil, password = nil, &) = __load("DSA", source, password, &)
      def public? = !pub_key.nil?
      def private? = !priv_key.nil?
      def to_der = __to_der()
      def export(cipher = nil, password = nil, &) = __to_pem(cipher, password, &)
      alias to_pem export
      alias to_s export
    end

    class DH
      __parts(p: "p", q: "q", g: "g", pub_key: "pub", priv_key: "priv")
      __immutable(:set_key, :set_pqg)

      def initialize(source = nil) = __load("DH", source, nil)
      def public? = !pub_key.nil?
      def private? = !priv_key.nil?
      def to_der = __encode(:parameters, "DER", "type-specific", nil, nil)
      def export = __encode(:parameters, "PEM", "type-specific", nil, nil)
      alias to_pem export
      alias to_s export

      def params_ok?
        __check(:parameters)
      rescue PKeyError
        false
      end
    end
  end
end
