# Puma and Sidekiq both load this. A request queues a job, which writes a row.
require "connection_pool"
require "pg"
require "sidekiq"

DATABASE = ConnectionPool.new(size: 4) { PG.connect(ENV.fetch("DATABASE_URL")) }

class NoteJob
  include Sidekiq::Job

  def perform(text, worker)
    DATABASE.with { |database| database.exec_params("insert into notes values ($1, $2)", [text, worker]) }
  end
end

APPLICATION = lambda do |request|
  if request["REQUEST_METHOD"] == "POST"
    NoteJob.perform_async(request["rack.input"].read.force_encoding("UTF-8"), Process.pid)
    [202, {}, []]
  else
    [200, {}, [DATABASE.with { |database| database.exec("select count(*) from notes").getvalue(0, 0) }]]
  end
end
