module ObjectSpace
  def memsize_of(object) = ObjectSpace.__memsize_of(object)
  def memsize_of_all(kind = nil) = ObjectSpace.__memsize_of_all(kind)
  def count_objects_size(into = {}) = ObjectSpace.__count_objects_size(into)
  def reachable_objects_from(object) = ObjectSpace.__reachable_objects_from(object)

  def dump(object, output: :string)
    ObjectSpace.__write_dump(output || :string, "rubyobj") { ObjectSpace.__dump(object) }
  end

  # There are no lines for shapes, with or without that keyword.
  def dump_all(output: :file, full: false, since: nil, shapes: true) # rubocop:disable Lint/UnusedMethodArgument
    raise NotImplementedError, "free slots cannot be dumped" if full

    ObjectSpace.__write_dump(output || :file, "rubyheap") { ObjectSpace.__dump_all(since) }
  end

  def trace_object_allocations
    raise LocalJumpError, "no block given" unless block_given?

    ObjectSpace.__nest_tracing(1)
    begin
      yield
    ensure
      ObjectSpace.__nest_tracing(-1)
    end
  end

  def trace_object_allocations_start = ObjectSpace.__nest_tracing(1)
  def trace_object_allocations_stop = ObjectSpace.__nest_tracing(-1)
  def trace_object_allocations_clear = ObjectSpace.__clear_allocation_sites

  def allocation_sourcefile(object) = ObjectSpace.__allocation_site(object)&.at(0)
  def allocation_sourceline(object) = ObjectSpace.__allocation_site(object)&.at(1)
  def allocation_class_path(object) = ObjectSpace.__allocation_site(object)&.at(2)
  def allocation_method_id(object) = ObjectSpace.__allocation_site(object)&.at(3)
  def allocation_generation(object) = ObjectSpace.__allocation_site(object)&.at(4)

  module_function :memsize_of, :memsize_of_all, :count_objects_size, :reachable_objects_from, :dump, :dump_all,
                  :trace_object_allocations, :trace_object_allocations_start, :trace_object_allocations_stop,
                  :trace_object_allocations_clear, :allocation_sourcefile, :allocation_sourceline,
                  :allocation_class_path, :allocation_method_id, :allocation_generation

  # Tracing lasts until each start has had its stop.
  def self.__nest_tracing(change)
    depth = (@__tracing_depth || 0) + change
    @__tracing_depth = depth < 0 ? 0 : depth
    __trace_allocations(depth > 0)
  end

  def self.__write_dump(output, prefix)
    return yield if output == :string

    stream =
      case output
      when :stdout then STDOUT
      when :file then __new_dump_file(prefix)
      when IO then output
      else raise ArgumentError, "wrong output option: #{output.inspect}"
      end
    stream.write(yield)
    stream.flush
    stream unless output == :stdout
  end

  def self.__new_dump_file(prefix)
    name = "#{prefix}-#{Process.pid}-#{Random.new.rand(1 << 60).to_s(36)}.json"
    File.new(File.join(ENV.fetch("TMPDIR", "/tmp"), name), File::RDWR | File::CREAT | File::EXCL, 0o600)
  end
end
