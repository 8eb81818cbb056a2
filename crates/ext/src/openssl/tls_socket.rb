module OpenSSL
  module SSL
    class SSLSocket
      undef_method :initialize_copy

      def initialize(io, context = nil, sync_close: false)
        @context = X509.__expect(context || SSLContext.new, SSLContext)
        @context.setup
        __attach(io, @context)
        @__cache_owner = @context
        @__removed = @context.__removed
        @io = io
        @sync_close = sync_close
        super()
      end

      def connect = __finish { __handshake(false) } && self
      def accept = __finish { __handshake(true) } && self
      def connect_nonblock(exception: true) = __unless_blocked(__handshake(false), exception) { self }
      def accept_nonblock(exception: true) = __unless_blocked(__handshake(true), exception) { self }

      def sysread(length, buffer = nil)
        __check_started()
        return buffer ? buffer.clear : "".b if length == 0

        __finish { __read(length, buffer) } or raise EOFError, "end of file reached"
      end

      def syswrite(data)
        __check_started()
        String.__convert(data).empty? ? 0 : __finish { __write(data) }
      end

      def cert = self.__own_certificate&.then { X509::Certificate.new(it) }
      def peer_cert = self.__peer_certificate&.then { X509::Certificate.new(it) }
      def peer_cert_chain = self.__peer_chain&.map { X509::Certificate.new(it) }
      def client_ca = self.__authorities&.map { X509::Name.new(it) }

      def hostname=(name)
        __name_server(name)
        @hostname = name
      end

      def session=(session)
        __resume(X509.__expect(session, Session).to_der)
      end

      if OPENSSL_VERSION_NUMBER >= 0x30500000
        def sigalg = __signature_algorithm(false)
        def peer_sigalg = __signature_algorithm(true)
      end

      private

      def sysread_nonblock(length, buffer = nil, exception: true)
        __check_started()
        return buffer ? buffer.clear : "".b if length == 0

        __unless_blocked(__read(length, buffer), exception) do |data|
          data || (raise EOFError, "end of file reached" if exception)
        end
      end

      def syswrite_nonblock(data, exception: true)
        __check_started()
        String.__convert(data).empty? ? 0 : __unless_blocked(__write(data), exception) { it }
      end

      def stop
        @__cache_owner.__reporting_removals { __shut_down() } if @__is_started
        nil
      end

      def __check_started = @__is_started || raise(SSLError, "SSL session is not started yet")

      def __handshake(is_server)
        raise "SSL is not initialized" unless @__cache_owner

        @__peer ||= __describe_peer()
        @__is_started = true
        @__cache_owner.__reporting_removals { __shake_hands(is_server) }
      end

      def __describe_peer
        @io.remote_address.inspect_sockaddr if @io.respond_to?(:remote_address)
      rescue SystemCallError
        nil
      end

      # Repeats a step, waiting in between, until it no longer says what to wait for.
      def __finish
        while Symbol === (answer = yield)
          next if @io.__send__(answer)

          raise IO::TimeoutError, "Timed out while waiting to become #{answer.name.delete_prefix("wait_")}!"
        end
        answer
      end

      def __unless_blocked(answer, raises)
        return yield answer unless Symbol === answer
        return answer unless raises

        if answer == :wait_readable
          raise(SSLErrorWaitReadable, "read would block")
        else
          raise(SSLErrorWaitWritable, "write would block")
        end
      end

      # What follows is called from within OpenSSL.

      def __judge(is_sound, progress)
        context = X509::StoreContext.allocate.__show(progress)
        is_server_certificate = context.error_depth == 0 && !self.__server?
        if is_sound && is_server_certificate && @context.verify_hostname && !__names_host?(context.current_cert)
          is_sound = false
          context.error = mismatch = X509::V_ERR_HOSTNAME_MISMATCH
        end
        context.__ask(@context.verify_callback, is_sound) || mismatch
      end

      def __names_host?(certificate)
        return SSL.verify_certificate_identity(certificate, @hostname) if @hostname

        __warn_caller("verify_hostname requires hostname to be set")
        true
      end

      def __choose_context(name)
        chosen = @context.servername_cb.call([self, name]) if name
        return if chosen.nil?
        unless SSLContext === chosen
          raise ArgumentError, "servername_cb must return an OpenSSL::SSL::SSLContext object or nil"
        end

        chosen.setup
        @context = chosen
      end

      # Where each name is in a list of names that follow their lengths.
      def __protocol_offsets(list)
        offsets = {}
        at = 0
        while (size = list.getbyte(at))
          offsets[list.byteslice(at + 1, size)] = at
          at += 1 + size
        end
        offsets
      end

      def __choose_protocol(list)
        offsets = __protocol_offsets(list)
        offsets.fetch(String.__convert(@context.alpn_select_cb.call(offsets.keys)).b) do
          raise SSLError, "the protocol was not offered"
        end
      end

      def __offer_next_protocols = @context.__next_protocols

      def __choose_next_protocol(list)
        name = String.__convert(@context.npn_select_cb.call(__protocol_offsets(list).keys))
        name.bytesize.between?(1, 255) ? name : raise(SSLError, "Selected protocol name must have length 1..255")
      end

      # A callback that fails only leaves the client without a certificate.
      def __choose_certificate
        certificate, key = @context.client_cert_cb.call(self)
        [X509.__certificate(certificate), X509.__expect_private(key)]
      rescue StandardError
        nil
      end

      def __choose_dh(is_export, bits)
        key = @context.tmp_dh_callback&.call(self, is_export, bits)
        @__dh = (key if PKey::DH === key)
      end

      def __find_session(id)
        session = @__cache_owner.session_get_cb.call([self, id])
        session.to_der if Session === session
      end

      # OpenSSL asks this when it builds the chain that is to be sent, which needs no judging.
      def __judge_for_store(_is_sound, _progress) = nil
      def __note_handshake = @context.renegotiation_cb&.call(self)
      def __note_session(der) = der && @context.session_new_cb&.call([self, Session.new(der)])
      def __log_secret(line) = @context.keylog_cb&.call([self, line])
    end
  end
end
