# Ignoring case, a character in a look-behind stands for the several that it folds to.
p %w[ssx SSx sx].map { |text| /(?<=ß)x/i.match?(text) }
p ["assx".match?(/(?<=aß)x/i), "ssx".match?(/(?<=ß|b)x/i), "CLASSé".match?(/(?<=class)é/i)]
