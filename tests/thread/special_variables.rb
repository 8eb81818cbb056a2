# Each thread has its own `$~` and `$_` in the method that its block is written in.
"outer" =~ /out/
$_ = "outer line"
Thread.new do
  p $~, $_
  [1].each { "inner" =~ /in/ }
  $_ = "inner line"
  p $~, $_
end.join
p $~, $_
