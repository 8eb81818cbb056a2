# Trimming, padding, case mapping, translation and succession.
def show
  p yield
rescue StandardError, NoMemoryError => e
  puts "#{e.class}: #{e.message}"
end

p "\0 a \0\n".strip, " a ".lstrip, " a ".rstrip, (+"a").strip!, "xxaxy".strip("x-y"), "é\r\n".chop, "é".chop, "".chop
p ["a\r\n", "a\r", "a\n\r", "a\n\n"].map(&:chomp), "a\r\n\n".chomp(""), "abc".chomp("bc"), "abc".delete_prefix("a"), (+"abc").delete_suffix!("x")
p "é".center(6, "aö"), "a".ljust(3), "a".rjust(-1), "ab" * 3, "straße ǆ".upcase, "ÉA".downcase(:ascii), "ǆaB".capitalize, "aÉ".swapcase, "Iİ".downcase(:turkic)
p "hello".tr("a-y", "b-z"), "hello".tr("^l", "*"), "héllo".tr("él", "e"), "hello".tr("l", ""), "a-b".tr("a\\-", "12"), "aabb".tr_s("a-b", "x")
p "hello".delete("a-z", "^l"), "aabbcc".squeeze("a-b"), "aab".squeeze, "hello".count("lo"), "a^".count("^"), "hello".sum
p ["", "az", "Zz", "a9", "zz99", "1.9", "-9", "a-9", "1.9.9", "***", "<<z>>", "Az--", "あ", "\xFF".b].map(&:succ)
p "8".upto("11").to_a, "y".upto("ab").to_a, "a".upto("e", true).to_a, "08".upto("11").to_a, "aa".upto("ac").to_a, "25".upto("5").to_a
show { "a".tr("z-a", "b") }
show { "a".center(3, "") }
show { "a" * -1 }
show { "ab" * (2**62) }
show { "a".upcase(:fold) }
show { "\xFF".upcase }
