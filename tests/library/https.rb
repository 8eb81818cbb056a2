# Net::HTTP speaks TLS to a local server, and by default refuses one that is untrusted or has another's name.
require "net/http"
require_relative "../support/attempt"
require_relative "../support/certificates"

authority = issue("Authority")
store = OpenSSL::X509::Store.new.add_cert(authority[0])

def serve(certificate, key)
  context = OpenSSL::SSL::SSLContext.new.add_certificate(certificate, key)
  yield context if block_given?
  server = OpenSSL::SSL::SSLServer.new(TCPServer.new("127.0.0.1", 0), context)
  Thread.new do
    loop do
      client = server.accept
      client.write("HTTP/1.1 200 OK\r\nContent-Length: 70000\r\n\r\n#{"x" * 70_000}") while client.gets("\r\n\r\n")
      client.close
    rescue OpenSSL::SSL::SSLError, SystemCallError
      next
    end
  end
  server.addr[1]
end

def fetch(port, **options)
  Net::HTTP.start("127.0.0.1", port, nil, use_ssl: true, **options) { |http| p Array.new(2) { http.get("/").body.size } }
rescue OpenSSL::SSL::SSLError => e
  puts e.message[/certificate verify failed.*|hostname.*/]
end

identity = issue("server", authority, hosts: "IP:127.0.0.1,DNS:example.test")
port = serve(*identity)
fetch(port, cert_store: store)
fetch(port)
fetch(port, verify_mode: OpenSSL::SSL::VERIFY_NONE)
fetch(port, cert_store: store, verify_callback: ->(_, _) { false })
fetch(serve(*issue("other", authority, hosts: "DNS:other.test")), cert_store: store)

port = serve(*identity) do |context|
  context.alpn_select_cb = ->(offered) { offered.last }
  context.servername_cb = proc { |_, name| puts "asked for #{name}" }
  context.cert_store = store
  context.verify_mode = OpenSSL::SSL::VERIFY_PEER | OpenSSL::SSL::VERIFY_FAIL_IF_NO_PEER_CERT
end
session = nil
%w[example.test example.test wrong.test].each do |name|
  context = OpenSSL::SSL::SSLContext.new
  context.set_params(cert_store: store, alpn_protocols: %w[h2 http/1.1], max_version: :TLS1_2, client_cert_cb: ->(_) { identity })
  client = OpenSSL::SSL::SSLSocket.open("127.0.0.1", port, context:)
  client.sync_close = true
  client.hostname = name
  client.session = session if name == "example.test" && session
  client.connect
  session = client.session
  p [client.ssl_version, client.alpn_protocol, client.peer_cert == identity[0], client.session_reused?, client.read_nonblock(1, exception: false)]
rescue OpenSSL::SSL::SSLError => e
  puts e.message[/certificate verify failed.*/]
ensure
  client.close
end
