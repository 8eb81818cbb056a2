# A time stamp answers its request, and is trusted only for that request and from a trusted authority.
require_relative "../support/attempt"
require_relative "../support/certificates"

Timestamp = OpenSSL::Timestamp
authority = issue("Authority")
certificate, key = issue("stamper", authority, usage: "timeStamping")
store = OpenSSL::X509::Store.new.add_cert(authority[0])

request = Timestamp::Request.new
attempt { request.to_der }
request.algorithm = "sha256"
attempt { request.to_der }
request.message_imprint = OpenSSL::Digest.digest("SHA256", "text")
request.nonce = 2**70
request = Timestamp::Request.new(request.to_der)
p request.to_der.unpack1("H*"), request.version, request.algorithm, request.policy_id, request.cert_requested?, request.to_text.lines[1]

factory = Timestamp::Factory.new
{ gen_time: Time.utc(2020, 1, 2), serial_number: 5, default_policy_id: "1.2.3.4" }.each do |name, value|
  attempt { factory.create_timestamp(key, certificate, request) }
  factory.send(:"#{name}=", value)
end
refusal = factory.create_timestamp(key, certificate, request)
p refusal.status.to_i, refusal.failure_info, refusal.status_text, refusal.token, refusal.token_info, refusal.tsa_certificate

factory.allowed_digests = ["SHA256"]
factory.additional_certs = [authority[0]]
response = Timestamp::Response.new(factory.create_timestamp(key, certificate, request).to_der)
p response.status.to_i, response.failure_info, response.token.certificates.size, response.tsa_certificate == certificate
info = Timestamp::TokenInfo.new(response.token_info.to_der)
p info.version, info.policy_id, info.algorithm, info.serial_number.to_i, info.gen_time, info.ordering, info.nonce.to_i
p info.message_imprint == request.message_imprint, info.to_text.lines[1], response.verify(request, store).equal?(response)

attempt { response.verify(request, OpenSSL::X509::Store.new) rescue $!.class }
request.nonce = 1
attempt { response.verify(request, store) }
attempt { refusal.verify(request, store) rescue $!.class }
attempt { response.verify(nil, store) }
attempt { factory.create_timestamp(*authority.reverse, request) }
attempt { request.version = -1 }
[Timestamp::Request, Timestamp::Response, Timestamp::TokenInfo].each { |kind| attempt { kind.new("nonsense") rescue $!.class } }
