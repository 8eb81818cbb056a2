# In %r, an escaped delimiter is that character with its meaning in the pattern.
p %r!a(?\!b)!i.freeze, "ab ac".index(%r!a(?\!b)!), %r:(?\:a/)\\\::, %r#(?\#note)a#, %r!(?<\!a)\!!
p %r=(?<first>a)(?\=b)= =~ "ab", first
$_ = "ac"
p((:matched if %r!a(?\!b)!))
begin
  eval('%r!(?\!a!')
rescue SyntaxError => error
  p error.class
end
p DATA.read
__END__
data
