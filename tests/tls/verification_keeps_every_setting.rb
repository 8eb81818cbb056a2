# A verification's flags add up, and its certificate and its chain cannot stand in for each other.
require_relative "../support/certificates"

root = issue("root")
leaf = issue("leaf", root, usage: "clientAuth")
store = OpenSSL::X509::Store.new.add_cert(root[0])

context = OpenSSL::X509::StoreContext.new(store, leaf[0])
context.flags = OpenSSL::X509::V_FLAG_CRL_CHECK
context.flags = OpenSSL::X509::V_FLAG_CHECK_SS_SIGNATURE
p context.verify, context.error_string

[OpenSSL::X509::PURPOSE_SSL_CLIENT, OpenSSL::X509::PURPOSE_SSL_SERVER].each do |purpose|
  p OpenSSL::X509::StoreContext.new(store, leaf[0]).tap { it.purpose = purpose }.verify
end

[[[leaf[0]], nil], [[], [root[0]]], [leaf[0], root[0]], [nil, nil]].each do |certificate, chain|
  p store.verify(certificate, chain)
rescue TypeError, OpenSSL::OpenSSLError => e
  p e.class
end
