module Boule
  module Extensions
    class << self
      # By their bits.
      EVENTS = %i[line class end call return c_call c_return raise b_call b_return thread_begin thread_end fiber_switch
                  script_compiled rescue].freeze

      def __refuse_internal_events = raise(NotImplementedError, "of the internal events, only NEWOBJ can be traced, by a trace point of its own")

      def __new_trace_point(thread, bits, body)
        point = TracePoint.new(*EVENTS.select.with_index { |_, bit| bits[bit] == 1 }, &body)
        point.__aim((thread if Thread === thread), bits >> 16 != 0)
      end

      def __rb_tracepoint_enable(point)
        return point.enable unless TracePoint === point

        __refuse_internal_events if point.__is_internal
        point.enable(target_thread: point.__thread)
      end

      def __rb_tracearg_event_flag(point) = TracePoint === point ? 1 << EVENTS.index(point.event) : 0x10_0000

      def __event_hooks = @__event_hooks ||= []

      def __add_event_hook(thread, function, data, bits, body)
        report = proc { body.call(__rb_tracearg_event_flag(it), it.self, it.method_id, it.defined_class || false) }
        point = __new_trace_point(thread, bits, report)
        __rb_tracepoint_enable(point)
        __event_hooks << [function, data, point]
      end

      def __rb_remove_event_hook(...) = __rb_thread_remove_event_hook(nil, ...)

      def __rb_thread_remove_event_hook(thread, function, *data)
        removed = __event_hooks.select do |own, own_data, point|
          own == function && point.__thread.equal?(thread) && data.all? { it.equal?(own_data) }
        end
        __event_hooks.delete_if { |hook| removed.any? { it.equal?(hook) } }
        removed.each { it[2].disable }.size
      end
    end
  end
end

class TracePoint
  def __aim(thread, is_internal)
    @__thread = thread
    @__is_internal = is_internal
    self
  end

  def __thread = @__thread
  def __is_internal = @__is_internal
end
