# Methods that read characters refuse a broken String, or take its bytes, just where CRuby does.
texts = ["a\xFF b ", " \xFFa", "aab\xE3\x81"].product(%w[UTF-8 US-ASCII EUC-JP]).map { |text, name| text.dup.force_encoding(name) }
calls = [%w[tr a b], %w[tr ^a x], ["tr", "a", ""], %w[tr_s a b], %w[count a], %w[count a-c], %w[delete a], %w[squeeze],
         %w[squeeze a], %w[strip], %w[lstrip], %w[rstrip], %w[lstrip a], %w[split], %w[split b], ["split", /b/], %w[to_sym]]
calls.each { |call| p(texts.map { |text| text.send(*call).to_s.b rescue $!.class }) }
