# A Rack application under WEBrick, loaded from 16 connections on loopback. Needs the rack (2.x) and webrick gems:
#
#   boule bench/webrick_load.rb [REQUESTS]
#
# Prints the server's resident memory after each tenth. Fails if an answer is wrong, or if memory grows by more
# than a tenth after the first.
require "json"
require "net/http"
require "rack"
require "rack/handler/webrick"

CONNECTIONS = 16
ROUNDS = 10
PER_ROUND = Integer(ARGV.fetch(0, 100_000)) / ROUNDS
MOST_GROWTH = 1.1
FORM = { "Content-Type" => "application/x-www-form-urlencoded" }.freeze

APPLICATION = Rack::Builder.app do
  use Rack::ContentLength
  use Rack::ETag
  run(lambda do |env|
    request = Rack::Request.new(env)
    body = JSON.generate(method: request.request_method, square: Integer(request.params.fetch("number"))**2)
    [200, { "Content-Type" => "application/json" }, [body]]
  end)
end

# Returns the server's process id and port.
def start_server
  reader, writer = IO.pipe
  pid = fork do
    # WEBrick writes the head and the body apart, and Nagle's algorithm would hold the body for 40 ms.
    no_delay = ->(socket) { socket.setsockopt(:TCP, :NODELAY, true) }
    options = { Host: "127.0.0.1", Port: 0, AccessLog: [], AcceptCallback: no_delay,
                Logger: WEBrick::Log.new($stderr, WEBrick::Log::WARN) }
    Rack::Handler::WEBrick.run(APPLICATION, **options) { |server| writer.puts server[:Port] }
  end
  writer.close
  [pid, Integer(reader.gets)]
end

def right_answer?(connection, number)
  method = number.even? ? "GET" : "POST"
  response = number.even? ? connection.get("/?number=#{number}") : connection.post("/", "number=#{number}", FORM)
  response.code == "200" && JSON.parse(response.body) == { "method" => method, "square" => number**2 }
rescue StandardError => e
  warn e.detailed_message
  false
end

def errors_in_round(connections, first)
  threads = connections.each_with_index.map do |connection, index|
    numbers = (first + index...first + PER_ROUND).step(CONNECTIONS)
    Thread.new { numbers.count { |number| !right_answer?(connection, number) } }
  end
  threads.sum(&:value)
end

def resident_megabytes(pid) = File.read("/proc/#{pid}/status")[/^VmRSS:\s*(\d+)/, 1].to_i / 1024.0
def now = Process.clock_gettime(Process::CLOCK_MONOTONIC)

pid, port = start_server
begin
  connections = Array.new(CONNECTIONS) { Net::HTTP.start("127.0.0.1", port, nil, max_retries: 0) }
  errors = 0
  start = now
  sizes = Array.new(ROUNDS) do |round|
    errors += errors_in_round(connections, round * PER_ROUND)
    resident_megabytes(pid).tap { |size| puts format("%7d requests %7.1f MB", (round + 1) * PER_ROUND, size) }
  end
  puts format("%d errors, %.0f requests a second", errors, ROUNDS * PER_ROUND / (now - start))
  connections.each(&:finish)
ensure
  Process.kill("KILL", pid)
  Process.wait(pid)
end
abort "some answers were wrong" unless errors.zero?
abort "memory grew" if sizes.max > sizes.first * MOST_GROWTH
