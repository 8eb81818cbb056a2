# Work goes from Puma's forked workers through Redis and Sidekiq to PostgreSQL, whole and once. script/test_servers runs this.
require "net/http"
require "pg"
require "rbconfig"
require "socket"
require "tmpdir"

PUMA, SIDEKIQ = ARGV
NOTES = Array.new(2000) { "note #{it}: é ' \" \\ ;" }.freeze

def free_port = TCPServer.open("127.0.0.1", 0) { it.addr[1] }

def expect(what, actual, expected)
  abort "FAIL #{what}: #{actual.inspect[0, 200]}, not #{expected.inspect[0, 200]}" unless actual == expected
end

def eventually(what)
  600.times do
    result = begin
      yield
    rescue SystemCallError, PG::ConnectionBad
      nil
    end
    return result if result

    sleep 0.1
  end
  abort "FAIL no #{what} in a minute"
end

# Gives the block's result, having checked that the server then stops cleanly.
def with_server(name, *command)
  pid = spawn(*command, out: "#{name}.log", err: %i[child out])
  has_passed = false
  begin
    yield.tap { has_passed = true }
  ensure
    Process.kill("INT", pid)
    status = Process.wait2(pid).last
    warn "#{name}:", File.readlines("#{name}.log").last(20) unless has_passed && status.success?
    expect "#{name}'s status", status.exitstatus, 0 if has_passed
  end
end

def send_notes(port, database)
  eventually("Puma") { File.read("puma.log").scan("booted").size == 2 }
  statuses = NOTES.each_slice(250).map do |notes|
    Thread.new { notes.map { Net::HTTP.post(URI("http://127.0.0.1:#{port}/"), it, "Content-Type" => "text/plain").code } }
  end
  expect "statuses", statuses.flat_map(&:value).uniq, ["202"]
  eventually("last row") { Net::HTTP.get("127.0.0.1", "/", port).to_i >= NOTES.size }
  expect "rows", database.exec("select text from notes").column_values(0).sort, NOTES.sort
  expect "workers", database.exec("select distinct worker from notes").ntuples, 2
end

Dir.mktmpdir do |folder|
  Dir.chdir(folder) do
    postgres, redis, puma = Array.new(3) { free_port.to_s }
    ENV.update("DATABASE_URL" => "postgres://test@127.0.0.1:#{postgres}/postgres", "REDIS_URL" => "redis://127.0.0.1:#{redis}")
    # PostgreSQL refuses to run as root.
    as_user = Process.uid.zero? ? %w[unshare --map-user=1 --map-group=1] : []
    system(*as_user, *%w[initdb --no-sync -A trust -E UTF8 -U test data], out: File::NULL, exception: true)
    with_server("postgres", *as_user, *%W[postgres -D data -F -h 127.0.0.1 -k #{folder} -p #{postgres}]) do
      database = eventually("PostgreSQL") { PG.connect(ENV.fetch("DATABASE_URL")) }
      database.exec("create table notes (text text, worker integer)")
      with_server("redis", *%W[redis-server --bind 127.0.0.1 --port #{redis} --save], "") do
        eventually("Redis") { TCPSocket.open("127.0.0.1", redis) { true } }
        with_server("sidekiq", RbConfig.ruby, SIDEKIQ, "-c", "4", "-r", "#{__dir__}/application.rb") do
          command = %W[#{RbConfig.ruby} #{PUMA} -w 2 -t 2:4 --preload -b tcp://127.0.0.1:#{puma} #{__dir__}/config.ru]
          with_server("puma", *command) { send_notes(puma, database) }
        end
      end
    end
  end
end
puts "#{NOTES.size} jobs went through Puma, Redis, Sidekiq and PostgreSQL"
