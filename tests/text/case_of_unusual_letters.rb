# Title case, swapped case and folding follow Unicode for the letters that are exceptions.
"ǅǈǋǲŉᾀᾈᾲᾳᾷᾼῳაᲐᎠᏸꭰßﬃ".each_char do |letter|
  puts [letter.capitalize, letter.swapcase, letter.downcase(:fold)].map(&:dump).join(" ")
end
