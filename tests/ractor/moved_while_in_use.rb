# Moving a String, Array or Hash from inside one of its own methods does not crash.
Warning[:experimental] = false

def move(value) = Ractor.new { Ractor.receive }.send(value, move: true).join

def survives?(value, name, *arguments)
  size, is_moved = value.method(:size), false
  begin
    value.send(name, *arguments) do |part|
      is_moved ||= move(value).then { GC.start }.then { true }
      part
    end
  rescue StandardError
    # Any error will do.
  end
  begin
    size.call
  rescue StandardError
    # The same.
  end
  Ractor::MovedObject === value
end

p %i[each_char each_byte each_line each_grapheme_cluster].all? { survives?("a\n" * 200, it) }
p %i[gsub gsub! sub! scan split].all? { survives?("a b " * 100, it, /a/) }
p %i[each map map! select! sort_by! uniq! sum each_index delete_if min_by].all? { survives?(Array.new(200) { it }, it) }
p %i[each map select! transform_values! transform_keys! each_key delete_if].all? { survives?(200.times.to_h { [it, +"v"] }, it) }
