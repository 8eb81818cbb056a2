require "openssl"
require "socket"

# Whether a client accepts the server as `host`.
def handshake(server_context, client_context, host)
  near, far = UNIXSocket.pair
  server = Thread.new { OpenSSL::SSL::SSLSocket.new(far, server_context).accept rescue nil }
  client = OpenSSL::SSL::SSLSocket.new(near, client_context)
  client.hostname = host
  client.connect.post_connection_check(host)
  "accepted #{client.peer_cert.subject}"
rescue OpenSSL::SSL::SSLError => e
  "refused #{e.message[/\(.*\)/]}"
ensure
  server.join
end
