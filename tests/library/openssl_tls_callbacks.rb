# A context's callbacks choose protocols and DH parameters, and keep a session cache outside OpenSSL.
require "socket"
require_relative "../support/attempt"
require_relative "../support/certificates"

SSL = OpenSSL::SSL
CREDENTIALS = issue("server", key: OpenSSL::PKey::RSA.new(2048))

def context(**settings)
  SSL::SSLContext.new.tap do |context|
    context.max_version = :TLS1_2
    context.options |= SSL::OP_NO_TICKET
    settings.each { |name, value| context.send(:"#{name}=", value) }
  end
end

def server(**) = context(cert: CREDENTIALS[0], key: CREDENTIALS[1], session_id_context: "test", **)

# Yields the client's socket.
def connect(server, client, session = nil)
  near, far = UNIXSocket.pair.zip([client, server]).map { |io, context| SSL::SSLSocket.new(io, context, sync_close: true) }
  near.session = session if session
  peer = Thread.new { far.accept rescue nil }
  near.connect
  peer.join
  yield near
ensure
  near.close
  peer.join
  far.close
end

offering = server(npn_protocols: %w[one two], renegotiation_cb: proc { p it.class })
connect(offering, context(npn_select_cb: :last.to_proc)) { p it.npn_protocol }
connect(offering, context(groups: "P-384")) { p it.npn_protocol, it.group }
attempt { connect(offering, context(npn_select_cb: proc { "" })) }
attempt { context(npn_protocols: [""]).setup }

parameters = OpenSSL::PKey.generate_key("DH", group: "ffdhe3072")
# Some builds have no cipher suites that use them.
lacks_dh = context.ciphers.none? { it[0].start_with?("DHE-RSA") }
p lacks_dh || connect(server(ciphers: "kDHE", tmp_dh_callback: proc { parameters }), context) { it.tmp_key.p == parameters.p }
connect(server(verify_mode: SSL::VERIFY_PEER), context(client_cert_cb: proc { raise "none" })) { p it.cert }

kept = {}
caching = server(session_new_cb: proc { |_, session| kept[session.id] = session.dup },
                 session_get_cb: proc { |_, id| p(:asked) && kept[id] },
                 session_remove_cb: proc { |owner, session| p [:removed, owner.class, kept.key?(session.id)] })
session = connect(caching, context, &:session)
connect(caching, context, session) { p it.session_reused? }
caching.flush_sessions(Time.now + 100_000)
connect(caching, context, session) { p it.session_reused? }

plain = server
p plain.session_add(kept[session.id].dup), plain.session_cache_stats[:cache_num]
connect(plain, context, session) { p it.session_reused? }
p plain.session_remove(session), plain.session_remove(session)
attempt { plain.session_add(1) }
