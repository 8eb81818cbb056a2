# pack's p and P point to the String itself, so what is written there later is seen through them.
text = +"abc"
packed = [text, "frozen".freeze, nil].pack("Ppp")
text.setbyte(0, 120)
GC.start
p packed.unpack("P3pp")
