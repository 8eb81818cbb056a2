# Doubtful patterns give warnings, some of them only in verbose mode.
def Warning.warn(message, **) = puts("  #{message[/warning: (.*)/, 1]}")

doubtful = ['[\w\d][aa]', '[a-fc]', "[\t\t]", 'a]', '[a-c-e]', '[+--]', '[[:a:b:]]', '\y[\z]', '\p', '\k1\g1',
            '(?:a??)+', '(?:a+)*?']
sound = [']', '[\s\S]', '[a&&a]', '(?i)[aA]', '[-a-]', '(?:a+?)*', '\Q\-']
[false, true].each do |verbose|
  $VERBOSE = verbose
  (doubtful + sound).each { |source| Regexp.new(p(source)) }
end
