# Only ASCII's letters count for `succ` in Shift_JIS and its like.
%w[Shift_JIS EUC-JP GBK Big5 UTF-8].each do |encoding|
  p(["a表", "表", "表z中"].map { |text| text.encode(encoding).succ.encode("UTF-8") })
end
