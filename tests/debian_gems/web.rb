# A Sinatra application, with sessions and templates, answers Net::HTTP under WEBrick on loopback.
require "addressable/template"
require "json"
require "net/http"
require "rack/handler/webrick"
require "sinatra/base"

class Shop < Sinatra::Base
  enable :sessions
  set :session_secret, "s" * 64
  set :show_exceptions, false
  set :dump_errors, false

  get("/hello/:name") { erb "<p><%= Rack::Utils.escape_html(params[:name]) %> x<%= params[:times] %></p>" }
  get("/visits") { (session[:visits] = session[:visits].to_i + 1).to_s }
  post("/sum") { JSON.generate(sum: JSON.parse(request.body.read).sum) }
  get("/broken") { raise KeyError, "no such dish" }
  error(KeyError) { halt 422, env["sinatra.error"].message }
end

ports = Queue.new
Thread.new do
  options = { Host: "127.0.0.1", Port: 0, AccessLog: [], Logger: WEBrick::Log.new(nil, 0) }
  Rack::Handler::WEBrick.run(Shop, **options) { |server| ports << server[:Port] }
end.abort_on_exception = true

Net::HTTP.start("127.0.0.1", ports.pop, nil) do |http|
  puts http.get(Addressable::Template.new("/hello/{name}{?times}").expand(name: "<Zoë>", times: 2).to_s).body
  puts http.post("/sum", "[1, 2.5]", "Content-Type" => "application/json").body
  p %w[/broken /nowhere].map { http.get(_1).code }
  cookie = ""
  3.times do
    response = http.get("/visits", "Cookie" => cookie)
    cookie = response["Set-Cookie"][/[^;]*/]
    puts response.body
  end
end
