module OpenSSL
  module SSL
    class SSLError < OpenSSLError; end

    class SSLErrorWaitReadable < SSLError
      include IO::WaitReadable
    end

    class SSLErrorWaitWritable < SSLError
      include IO::WaitWritable
    end

    class SSLContext
      attr_accessor :cert, :key, :extra_chain_cert, :client_ca, :ca_file, :ca_path, :cert_store, :timeout, :verify_mode,
                    :verify_depth, :verify_callback, :verify_hostname, :session_id_context, :alpn_protocols,
                    :alpn_select_cb, :client_cert_cb, :keylog_cb, :session_new_cb, :session_get_cb, :session_remove_cb,
                    :renegotiation_cb, :tmp_dh_callback, :npn_protocols, :npn_select_cb
      alias ssl_timeout timeout
      alias ssl_timeout= timeout=
      undef_method :initialize_copy

      def options = __number(:options)
      def security_level = __number(:security_level)
      def session_cache_mode = __number(:cache_mode)
      def session_cache_size = __number(:cache_size)
      def session_add(session) = __reporting_removals { __cache(X509.__expect(session, Session).to_der, true) }
      def session_remove(session) = __reporting_removals { __cache(X509.__expect(session, Session).to_der, false) }
      def flush_sessions(time = nil) = tap { __reporting_removals { __flush_cache((time || Time.now).to_i) } }

      def enable_fallback_scsv
        __number(:add_mode, 0x80)
        nil
      end

      def session_cache_stats
        %i[cache_num connect connect_good connect_renegotiate accept accept_good accept_renegotiate cache_hits cb_hits
           cache_misses cache_full timeouts].to_h { [it, __number(it)] }
      end

      def options=(options)
        __check_frozen
        __number(:set_options, options || OP_ALL)
      end

      def security_level=(level)
        __check_frozen
        __number(:set_security_level, level)
      end

      def session_cache_mode=(mode)
        __number(:set_cache_mode, mode)
      end

      def session_cache_size=(size)
        __number(:set_cache_size, size)
      end

      %i[min max].each do |bound|
        define_method(:"#{bound}_version=") do |version|
          __check_frozen
          if __number(:"set_#{bound}_version", __version_number(version)) == 0
            raise SSLError, "SSL_CTX_set_#{bound}_proto_version"
          end
        end
      end

      { ciphers: :set_cipher_list, ciphersuites: :set_ciphersuites, groups: :set1_groups_list,
        ecdh_curves: :set1_groups_list, sigalgs: :set1_sigalgs_list,
        client_sigalgs: :set1_client_sigalgs_list }.each do |name, function|
        define_method(:"#{name}=") do |list|
          __check_frozen
          next if list.nil? && name.start_with?("cipher")

          __pass(function, Array === list ? list.map { Array(it)[0] }.join(":") : list)
        end
      end

      def add_certificate(certificate, key, chain = nil)
        __check_frozen
        X509.__expect(certificate, X509::Certificate)
        raise ArgumentError, "public key mismatch" unless certificate.check_private_key(key)

        chain = X509.__certificates(chain || [])
        __use_certificate(certificate, key)
        __number(:clear_chain)
        chain.each { __pass(:add1_chain_cert, it) }
        self
      end

      def setup
        return if frozen?

        __use_certificate(cert, key) if cert && key
        __number(:clear_extra_chain)
        extra_chain_cert&.each { __pass(:add_extra_chain_cert, X509.__certificate(it)) }
        __set_up_verification()
        __number(:set_timeout, timeout) if timeout
        __pass(:set_session_id_context, session_id_context) if session_id_context
        __pass(:set_alpn_protos, __protocol_list(alpn_protocols)) if alpn_protocols
        @__next_protocols = __protocol_list(npn_protocols) if npn_protocols
        @__removed = [] if session_remove_cb
        %i[servername_cb alpn_select_cb session_new_cb session_get_cb session_remove_cb client_cert_cb keylog_cb
           renegotiation_cb tmp_dh_callback npn_protocols npn_select_cb].each do |name|
          __listen(name) if instance_variable_get(:"@#{name}")
        end
        Kernel.instance_method(:freeze).bind_call(self)
        true
      end
      alias freeze setup

      def __next_protocols = @__next_protocols || ""

      # The DER of the sessions that have left the cache, until `session_remove_cb` is told of them.
      def __removed = @__removed

      def __reporting_removals
        yield
      ensure
        while (der = @__removed&.shift)
          session_remove_cb.call([self, Session.new(der)])
        end
      end

      # Each name follows its length.
      def __protocol_list(names)
        list = "".b
        names.each do |name|
          size = String.__convert(name).bytesize
          raise SSLError, "Advertised protocol must have length 1..255" unless size.between?(1, 255)

          [size, name].pack("Ca*", buffer: list)
        end
        list
      end

      def __use_certificate(certificate, key)
        __pass(:use_certificate, X509.__expect(certificate, X509::Certificate).to_der)
        __use_key(key)
      end

      def __set_up_verification
        __use_store(cert_store) unless cert_store.nil?
        Array(client_ca).each { __pass(:add_client_CA, X509.__certificate(it)) }
        __pass(:load_verify_file, File.path(ca_file)) if ca_file
        __pass(:load_verify_dir, File.path(ca_path)) if ca_path
        __number(:set_verify_mode, verify_mode.nil? ? VERIFY_NONE : verify_mode)
        __number(:set_verify_depth, verify_depth) if verify_depth
      end

      def __version_number(version)
        return version || 0 if version.nil? || Integer === version
        unless SSL.const_defined?(name = :"#{version.upcase}_VERSION", false)
          raise ArgumentError, "unrecognized version #{version.to_s.inspect}"
        end

        SSL.const_get(name)
      end
    end

    # It keeps the members of its DER. The fifth is the secret; the time is tagged 1 and the timeout 2.
    class Session
      class SessionError < OpenSSLError; end

      def initialize(source)
        data = SSLSocket === source ? source.__session : OpenSSL.__content(source)
        raise SessionError, "no session available" unless data

        @__members = ASN1.__split(__accept(data))
      end

      def id = ASN1.__content(@__members[3])
      def time = Time.at(__tagged(1))
      def timeout = __tagged(2)
      def to_der = ASN1.__sequence(*@__members)
      def to_pem = OpenSSL.__to_pem("SSL SESSION PARAMETERS", to_der)
      def to_text = SSL.__print_session(to_der)
      def ==(other) = Session === other && id == other.id

      def time=(time)
        __retag(1, time.to_i)
      end

      def timeout=(seconds)
        __retag(2, __to_long(seconds))
      end

      def __accept(data)
        SSL.__accept_session(data)
      rescue SessionError => e
        raise ArgumentError, e.message, cause: nil
      end

      def __tagged(tag)
        @__members.find { it.getbyte(0) == 0xa0 + tag }&.then { ASN1.decode(it).value[0].value.to_i } || 0
      end

      def __retag(tag, number)
        member = ASN1.__explicit(tag, ASN1::Integer.new(number).to_der)
        @__members = @__members.map { it.getbyte(0) == 0xa0 + tag ? member : it }
      end
    end
  end
end
