# `pp`. A value becomes a layout: a String, a place to break (`:space` or `:seam`, which is empty), or
# a group `[indent, *layouts]`. A group that does not fit on its line breaks at all of its own places.
module Kernel
  # The standard library's `pp`, if it is on the load path, replaces this method.
  def pp(*objects)
    require "pp" # rubocop:disable Lint/RedundantRequireStatement
  rescue LoadError
    columns = ENV["COLUMNS"].to_i
    objects.each do |object|
      layout = Kernel.__layout(object, {}.compare_by_identity)
      $stdout.write(Kernel.__render(layout, (columns > 0 ? columns : 80) - 1), "\n")
    end
    objects.size <= 1 ? objects.first : objects
  else
    pp(*objects)
  end

  alias pp pp # rubocop:disable Lint/DuplicateMethods -- so that replacing it gives no warning
  module_function :pp

  class << self
    # `open` holds the objects that this one is inside.
    def __layout(object, open)
      return __cycle_text(object) if open.key?(object)

      open[object] = true
      layout = __contents_layout(object, open)
      open.delete(object)
      layout
    end

    def __contents_layout(object, open)
      case object
      when Array then [1, "[", *__separated(object.map { __layout(it, open) }, ",", :space), "]"]
      when Hash
        [1, "{", *__separated(object.map { |key, value| __pair_layout(key, value, open) }, ",", :space), "}"]
      when Set then [1, "#{object.class.name}[", *__separated(object.map { __layout(it, open) }, ",", :space), "]"]
      when Struct then __fields_layout("#<struct #{object.class.name}", object.each_pair.to_a, open)
      when Data then __fields_layout(["#<data", *object.class.name].join(" "), object.to_h.to_a, open)
      when String then object.empty? ? object.inspect : [0, *__separated(object.lines.map(&:inspect), " +", :space)]
      else
        return object.inspect unless __inspects_fields?(object)

        fields = object.instance_variables.sort.map { [it, object.instance_variable_get(it)] }
        __fields_layout(__address_text(object), fields, open)
      end
    end

    def __inspects_fields?(object)
      Kernel === object && Kernel.instance_method(:method).bind_call(object, :inspect).owner == Kernel
    end

    def __address_text(object) = Kernel.instance_method(:to_s).bind_call(object).chop
    def __separated(layouts, *separator) = layouts.flat_map { [*separator, it] }.drop(separator.size)

    def __cycle_text(object)
      case object
      when Array then "[...]"
      when Hash then "{...}"
      when Set then "#{object.class.name}[...]"
      when Struct then "#<struct #{object.class.name}:...>"
      when Data then "#<data #{object.class.name}:...>"
      else "#{__address_text(object)} ...>"
      end
    end

    def __pair_layout(key, value, open)
      label = Symbol === key ? [{ key => 0 }.inspect[1...-3]] : [__layout(key, open), " =>"]
      [0, *label, [1, :space, __layout(value, open)]]
    end

    def __fields_layout(opening, fields, open)
      parts = fields.flat_map { |name, value| [",", :space, "#{name}=", [1, :seam, __layout(value, open)]] }
      [1, opening, *parts.drop(1), ">"]
    end

    def __render(layout, width)
      text = +""
      column = 0
      pending = [[layout, 0, false]]
      until pending.empty?
        part, indent, broken = pending.pop
        if Array === part
          broken = !__fits?(part, pending, width - column)
          part.drop(1).reverse_each { pending << [it, indent + part[0], broken] }
        elsif Symbol === part && broken
          text << "\n" << (" " * indent)
          column = indent
        elsif part != :seam
          part = " " if part == :space
          text << part
          column += part.size
        end
      end
      text
    end

    # The text that follows a group, up to the next place to break, has to fit with it.
    def __fits?(group, pending, room)
      room = __room_after(group, room)
      pending.reverse_each do |following, _|
        [following].flatten.each do |part|
          return room >= 0 if Symbol === part || room < 0

          room -= part.size if String === part
        end
      end
      room >= 0
    end

    def __room_after(layout, room)
      case layout
      when String then room - layout.size
      when :space then room - 1
      when Array
        layout.each { break if (room = __room_after(it, room)) < 0 }
        room
      else room
      end
    end
  end
end
