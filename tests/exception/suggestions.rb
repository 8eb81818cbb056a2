# did_you_mean's suggestions are in the first message that a program asks for, once. (modes: interpreted)
require "rbconfig"

["e.detailed_message", "e.full_message(highlight: false).lines.grep(/mean/)", "e.message"].each do |message|
  ["[].frist", "{ size: 1 }.fetch(:sise)", "class E < KeyError; def detailed_message(**) = super + '!'; end; raise E"].each do |fault|
    system(RbConfig.ruby, "--disable=error_highlight", "-e", "begin; #{fault}; rescue => e; 2.times { p #{message} }; end")
  end
end
