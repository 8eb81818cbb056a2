# Certificates, requests and revocation lists. Each keeps its fields as DER, and puts them together on demand.
module OpenSSL
  module X509
    signed = Module.new do
      def initialize(source = nil)
        @__fields = {}
        __load(X509.__accept(self.__kind, OpenSSL.__content(source))) unless source.nil?
      end

      def initialize_copy(_original)
        @__fields = @__fields.dup
      end

      def to_der
        self.__as_read ||
          ASN1.__sequence(__body(@__fields), __field(@__fields, :algorithm), __field(@__fields, :signature))
      end

      def to_pem = OpenSSL.__to_pem(self.__label, to_der)
      alias_method :to_s, :to_pem
      def to_text = X509.__print(self.__kind, self.__draft)
      def verify(key) = X509.__verify(self.__kind, self.__draft, key)

      def signature_algorithm
        @__fields[:algorithm] ? ASN1.decode(@__fields[:algorithm]).value[0].then { it.ln || it.oid } : +"NULL"
      end

      def sign(key, digest)
        X509.__expect_private(key)
        fields = self.__blanks.slice(:algorithm, :signature).merge(@__fields)
        __load(X509.__sign(self.__kind, __assemble(fields), key, digest))
      end

      def __load(der)
        body, algorithm, signature = ASN1.__split(der)
        @__fields = __parse(ASN1.__split(body)).merge(algorithm:, signature:).compact
        @__read = [@__fields.dup, der]
        self
      end

      # Until a field changes, it is the very bytes that were signed, however those spell the fields.
      def __as_read = (@__read[1].dup if @__read && @__read[0] == @__fields)

      def __assemble(fields) = ASN1.__sequence(__body(fields), fields[:algorithm], fields[:signature])

      # It may be unfinished: blanks stand for the fields that OpenSSL could not read it without.
      def __draft = self.__as_read || __assemble(self.__blanks.merge(@__fields))

      def __blanks
        algorithm, signature = X509.__blank_signature
        time = ASN1.__time(0)
        { algorithm:, signature:, key: ASN1.__sequence(algorithm, signature), start: time, finish: time }
      end

      def __field(fields, name) = fields[name] || raise(self.__error, "illegal zero content")
      def __name(field) = Name.new(@__fields[field] || [])
      def __time(field) = @__fields[field] && ASN1.decode(@__fields[field]).value
      def __key = PKey.__decode_public(@__fields[:key] || "") || raise(self.__error, "unable to get the public key")
      def __list(field) = @__fields[field] || []
      def __integer(number) = ASN1::Integer.new(number).to_der

      def version = @__fields[:version] || 0

      def version=(number)
        @__fields[:version] = __to_long(number) < 0 ? raise(self.__error, "version must be >= 0!") : __to_long(number)
      end
    end

    # Writers that keep a value as the block encodes it.
    writers = lambda do |kind, **fields, &encode|
      fields.each { |name, field| kind.define_method(:"#{name}=") { |value| @__fields[field] = encode.call(value) } }
    end

    class Certificate
      def self.load(source) = X509.__accept_certificates(OpenSSL.__bytes(source)).map { Certificate.new(it) }

      def serial = BN.new(@__fields[:serial] || 0)
      def subject = __name(:subject)
      def issuer = __name(:issuer)
      def not_before = __time(:start)
      def not_after = __time(:finish)
      def public_key = self.__key
      def extensions = __list(:extensions).map { Extension.new(it) }
      def add_extension(extension) = extension.tap { self.extensions += [extension] }
      def tbs_bytes = __body(self.__blanks.slice(:algorithm).merge(@__fields))
      def check_private_key(key) = X509.__is_key_of?(self.__draft, X509.__expect_private(key))
      def ==(other) = Certificate === other && self.__draft == other.__draft

      def __key_bits = ASN1.decode(ASN1.__split(__field(@__fields, :key))[1]).value
      def __kind = :certificate
      def __label = "CERTIFICATE"
      def __error = CertificateError

      def __parse(parts)
        version = ASN1.__take_tagged(parts, 0)&.then { ASN1.decode(it).value.to_i }
        serial, signed_with, issuer, validity, subject, key = parts.shift(6)
        start, finish = ASN1.__split(validity)
        unique_ids = parts.shift(parts.count { it.getbyte(0) != 0xa3 })
        extensions = ASN1.__take_tagged(parts, 3)&.then { ASN1.__split(it) }
        serial = ASN1.decode(serial).value.to_i
        { version:, serial:, signed_with:, issuer:, start:, finish:, subject:, key:, unique_ids:, extensions: }
      end

      def __body(fields)
        ASN1.__sequence(
          (ASN1.__explicit(0, __integer(version)) if version > 0), __integer(serial),
          fields[:signed_with] || __field(fields, :algorithm), fields[:issuer] || ASN1.__sequence,
          ASN1.__sequence(__field(fields, :start), __field(fields, :finish)), fields[:subject] || ASN1.__sequence,
          __field(fields, :key), *fields[:unique_ids],
          (ASN1.__explicit(3, ASN1.__sequence(*fields[:extensions])) if fields[:extensions]&.any?)
        )
      end
    end

    class Request
      def subject = __name(:subject)
      def public_key = self.__key
      def attributes = __list(:attributes).map { Attribute.new(it) }
      def add_attribute(attribute) = attribute.tap { self.attributes += [attribute] }

      def __kind = :request
      def __label = "CERTIFICATE REQUEST"
      def __error = RequestError

      def __parse(parts)
        version, subject, key, attributes = parts
        { version: ASN1.decode(version).value.to_i, subject:, key:, attributes: attributes && ASN1.__split(attributes) }
      end

      def __body(fields)
        attributes = ASN1.__explicit(0, *fields[:attributes])
        ASN1.__sequence(__integer(version), fields[:subject] || ASN1.__sequence, __field(fields, :key), attributes)
      end
    end

    class CRL
      def issuer = __name(:issuer)
      def last_update = __time(:start)
      def next_update = __time(:next)
      def revoked = __list(:revoked).map { Revoked.new.__load(it) }
      def extensions = __list(:extensions).map { Extension.new(it) }
      def add_extension(extension) = extension.tap { self.extensions += [extension] }

      # A list that was parsed may be in any order, so it is sorted before the first entry is put in its place.
      def add_revoked(entry)
        serial = X509.__expect(entry, Revoked).serial
        self.revoked = revoked unless @__fields[:is_sorted]
        entries = @__fields[:revoked]
        place = entries.bsearch_index { Revoked.new.__load(it).serial > serial } || entries.size
        @__fields.update(revoked: entries.dup.insert(place, entry.to_der), is_sorted: true)
        entry
      end

      def __kind = :revocations
      def __label = "X509 CRL"
      def __error = CRLError

      def __parse(parts)
        version = ASN1.decode(parts.shift).value.to_i if parts[0].getbyte(0) == ASN1::INTEGER
        signed_with, issuer, start = parts.shift(3)
        following = parts.shift if [ASN1::UTCTIME, ASN1::GENERALIZEDTIME].include?(parts[0]&.getbyte(0))
        revoked = ASN1.__split(parts.shift) if parts[0]&.getbyte(0) == 0x30
        extensions = ASN1.__take_tagged(parts, 0)&.then { ASN1.__split(it) }
        { version:, signed_with:, issuer:, start:, next: following, revoked:, extensions: }
      end

      def __body(fields)
        ASN1.__sequence(
          (__integer(version) if version > 0), fields[:signed_with] || __field(fields, :algorithm),
          fields[:issuer] || ASN1.__sequence, __field(fields, :start), fields[:next],
          (ASN1.__sequence(*fields[:revoked]) if fields[:revoked]&.any?),
          (ASN1.__explicit(0, ASN1.__sequence(*fields[:extensions])) if fields[:extensions]&.any?)
        )
      end
    end

    { Certificate => %i[subject issuer], Request => %i[subject], CRL => %i[issuer] }.each do |kind, names|
      kind.include(signed)
      writers.call(kind, **names.to_h { [it, it] }) { X509.__expect(it, Name).to_der }
    end
    [Certificate, Request].each do |kind|
      writers.call(kind, public_key: :key) { X509.__expect(it, PKey::PKey).public_to_der }
    end
    [Certificate, CRL].each do |kind|
      writers.call(kind, extensions: :extensions) { |list| list.map { X509.__expect(it, Extension).to_der } }
    end
    writers.call(Certificate, serial: :serial) { BN.__integer(it) }
    writers.call(Certificate, not_before: :start, not_after: :finish) { ASN1.__time(it) }
    writers.call(CRL, last_update: :start, next_update: :next) { ASN1.__time(it) }
    writers.call(CRL, revoked: :revoked) do |list|
      list.each { X509.__expect(it, Revoked) }.sort_by { it.serial.to_i }.map(&:to_der)
    end
    writers.call(Request, attributes: :attributes) { |list| list.map { X509.__expect(it, Attribute).to_der } }
  end
end
