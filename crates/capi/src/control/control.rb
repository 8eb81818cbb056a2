module Boule
  module Extensions
    class << self
      def __enumerator(receiver, name, arguments, keywords, size)
        enumerator = Enumerator.allocate
        sizing = proc { size.call(receiver, keywords ? [*arguments, keywords] : arguments, enumerator) } if size
        enumerator.__wrap(receiver, name, arguments, keywords, sizing)
      end

      def __rb_syserr_new_str(number, detail) = SystemCallError.new(detail, number)
      alias __rb_syserr_new __rb_syserr_new_str

      def __rb_mod_syserr_fail_str(mod, number, detail) = raise(SystemCallError.new(detail, number).extend(mod))
      alias __rb_mod_syserr_fail __rb_mod_syserr_fail_str

      def __rb_readwrite_syserr_fail(is_writing, number, detail)
        kinds = { Errno::EAGAIN::Errno => "EAGAIN", Errno::EINPROGRESS::Errno => "EINPROGRESS" }
        waiting = is_writing ? "WaitWritable" : "WaitReadable"
        __rb_mod_syserr_fail_str(IO.const_get(waiting), number, detail) unless kinds.key?(number)
        raise IO.const_get(kinds[number] + waiting), detail
      end
    end
  end
end
