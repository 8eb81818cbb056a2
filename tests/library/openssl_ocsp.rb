# OCSP requests and responses survive signing and parsing, and are trusted only from the right signer.
require_relative "../support/attempt"
require_relative "../support/certificates"

OCSP = OpenSSL::OCSP
authority = issue("Authority")
good, revoked = [2, 3].map { OCSP::CertificateId.new(issue("leaf", authority, serial: it)[0], authority[0]) }
store = OpenSSL::X509::Store.new.add_cert(authority[0])
p good.serial.to_i, good.hash_algorithm, good.issuer_name_hash, good.issuer_key_hash.size
p good.cmp(revoked), good.cmp_issuer(revoked), good.cmp(OCSP::CertificateId.new(good.to_der))

request = OCSP::Request.new
p request.to_der, request.certid, request.dup.add_nonce("first").add_nonce("second").to_der
request.add_certid(good).add_certid(revoked).add_nonce
p request.signed?, request.verify([], store)
request = OCSP::Request.new(request.sign(*issue("client", authority), []).to_der)
p request.signed?, request.verify([], store), request.verify([], OpenSSL::X509::Store.new), request.certid.map { it.serial.to_i }

basic = OCSP::BasicResponse.new
p request.check_nonce(basic), basic.copy_nonce(request), request.check_nonce(basic), OCSP::Request.new.check_nonce(basic)
p request.check_nonce(OCSP::BasicResponse.new.add_nonce)
basic.add_status(good, OCSP::V_CERTSTATUS_GOOD, nil, nil, -600, 600, nil)
basic.add_status(revoked, OCSP::V_CERTSTATUS_REVOKED, OCSP::REVOKED_STATUS_SUPERSEDED, Time.utc(2001), Time.utc(2002),
                 Time.utc(2003), [OpenSSL::X509::Extension.new("1.2.3", "value")])
{ authority => 0, issue("other", authority) => 0, issue("responder", authority, usage: "OCSPSigning") => OCSP::RESPID_KEY }
  .each do |signer, flags|
    response = OCSP::Response.new(OCSP::Response.create(0, basic.sign(*signer, [], flags)).to_der)
    p [response.status, response.status_string, response.basic.verify([], store)]
  end
p OCSP::BasicResponse.new(basic.to_der.sub("2001", "2000")).verify([], store)

answer = OCSP::SingleResponse.new(basic.find_response(revoked).to_der)
p basic.status[1][1..5], answer.extensions.map(&:to_a), answer.revocation_reason, answer.check_validity
p basic.responses[0].then { [it.cert_status, it.check_validity, it.check_validity(0, 60), it.extensions] }
p (0..7).map { OCSP::Response.create(it, nil).status_string }, OCSP::Response.new.status, OCSP::Response.new.basic

attempt { basic.responses[0].revocation_time rescue $!.message[/[^:]+/] }
attempt { OCSP::BasicResponse.new.to_der }
attempt { basic.sign(authority[0], issue("other")[1]) }
attempt { basic.add_status(1, 0, nil, nil, 0, nil, nil) }
attempt { OCSP::CertificateId.allocate.to_der }
attempt { OCSP::SingleResponse.allocate.cert_status }
[OCSP::Request, OCSP::Response, OCSP::BasicResponse].each { |kind| attempt { kind.new("nonsense") rescue $!.message[/\w+/] } }
