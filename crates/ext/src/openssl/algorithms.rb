# The module itself, its errors, and the Ruby side of digests, ciphers, key derivation and random numbers.
module OpenSSL
  version, OPENSSL_VERSION_NUMBER, *places = __installation()
  OPENSSL_VERSION = OPENSSL_LIBRARY_VERSION = version.freeze
  OPENSSL_FIPS = true
  %w[CERT_AREA CERT_DIR CERT_FILE PRIVATE_DIR].zip(places) do |name, place|
    X509.const_set("DEFAULT_#{name}", place.freeze)
  end
  X509::DEFAULT_CERT_DIR_ENV = "SSL_CERT_DIR".freeze
  X509::DEFAULT_CERT_FILE_ENV = "SSL_CERT_FILE".freeze

  class OpenSSLError
    def errors = @__errors || []

    def detailed_message(**)
      return super unless @__errors

      [super, "OpenSSL error queue reported #{errors.size} errors:", *errors].join("\n")
    end
  end

  class BNError < OpenSSLError; end
  class HMACError < OpenSSLError; end

  class << self
    def __der(object) = String.__convert(object.respond_to?(:to_der) ? object.to_der : object)

    # The bytes of a String or a stream.
    def __bytes(source) = (IO === source ? source.read : String.__convert(source)).b

    # The same, or the DER of an object that has one.
    def __content(source) = __bytes(IO === source ? source : __der(source))

    def __to_pem(label, der) = "-----BEGIN #{label}-----\n#{[der].pack("m48")}-----END #{label}-----\n".b
  end

  class Digest
    class DigestError < OpenSSLError; end

    def self.digests = OpenSSL.__algorithms(1)
  end

  class HMAC
    def hexdigest = digest.unpack1("H*")
    alias inspect hexdigest
    alias to_s hexdigest
  end

  class Cipher
    class CipherError < OpenSSLError; end
    class AuthTagError < CipherError; end

    def self.ciphers = OpenSSL.__algorithms(2)
    def self.__name(cipher) = (self === cipher ? cipher : new(cipher)).name

    # Each block of material is the repeated digest of the block before it, the password and the salt.
    def pkcs5_keyivgen(password, salt = nil, iterations = nil, digest = nil)
      raise CipherError, "salt must be an 8-octet string" if salt && String.__convert(salt).bytesize != 8
      raise ArgumentError, "iterations must be a positive integer" if (iterations ||= 2048) <= 0

      hasher = Digest.new(digest || "MD5")
      material = block = "".b
      while material.bytesize < key_len + iv_len
        block += String.__convert(password).b + (salt || "").b
        iterations.times { block = hasher.digest(block) }
        material += block
      end
      self.key = material[0, key_len]
      self.iv = material[key_len, iv_len]
      nil
    end
  end

  module KDF
    class KDFError < OpenSSLError; end

    module_function

    def pbkdf2_hmac(password, salt:, iterations:, length:, hash:)
      OpenSSL.__pbkdf2(password, salt, iterations, length, hash)
    end

    # `N` cannot be the name of a parameter.
    def scrypt(password, **options)
      names = %i[salt N r p length]
      { "missing" => names - options.keys, "unknown" => options.keys - names }.each do |problem, keys|
        raise ArgumentError, "#{problem} keyword#{"s" if keys.size > 1}: #{keys.map(&:inspect).join(", ")}" if keys.any?
      end
      OpenSSL.__scrypt(password, *options.values_at(*names))
    end

    # RFC 5869.
    def hkdf(secret, salt:, info:, length:, hash:)
      raise ArgumentError, "length must be non-negative" if (length = Kernel.__to_long(length)) < 0

      key = HMAC.new(salt, hash).update(secret).digest
      raise KDFError, "EVP_PKEY_derive: wrong output buffer size" if length > 255 * key.bytesize

      block = "".b
      blocks = (1..length.ceildiv(key.bytesize)).map do |number|
        block = HMAC.new(key, hash).update(block).update(info).update(number.chr).digest
      end
      blocks.join.b.byteslice(0, length)
    end
  end

  module Random
    class RandomError < OpenSSLError; end

    module_function

    def seed(bytes) = Random.random_add(bytes, String.__convert(bytes).bytesize) && bytes
    def load_random_file(path) = Random.seed(File.binread(path, 1 << 20) || "") && true
    def write_random_file(path) = File.binwrite(path, Random.random_bytes(1024), perm: 0o600) && true
  end

  class Provider
    class ProviderError < OpenSSLError; end

    def inspect
      "#<#{self.class} name=#{name.inspect}>"
    rescue ProviderError
      "#<#{self.class} unloaded provider>"
    end
  end
end
