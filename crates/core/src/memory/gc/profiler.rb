module GC
  module Profiler
    def self.result
      samples = raw_data
      return +"" if samples.nil? || samples.empty?

      titles = ["Index", "Invoke Time(sec)", "Use Size(byte)", "Total Size(byte)", "Total Object", "GC Time(ms)"]
      rows = samples.map.with_index(1) do |sample, index|
        sizes = sample.values_at(:HEAP_USE_SIZE, :HEAP_TOTAL_SIZE, :HEAP_TOTAL_OBJECTS)
        format("%5d %19.3f %20d %20d %20d %30.20f\n", index, sample[:GC_INVOKE_TIME], *sizes, sample[:GC_TIME] * 1000)
      end
      "GC #{GC.count} invokes.\n#{format("%5s %19s %20s %20s %20s %30s", *titles)}\n#{rows.join}"
    end

    def self.report(output = $stdout)
      text = result
      output << text unless text.empty?
      nil
    end
  end
end
