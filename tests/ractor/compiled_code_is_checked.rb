# Code that the main Ractor has made hot refuses the others just the same.
Warning[:experimental] = false
$count = 0

class Settings
  LIST = []
  @list = []
  @number = 1
  @@shared = 1

  class << self
    attr_reader :list, :number

    def constant = LIST.size
    def field = @list.size
    def assign = @number = 1
    def class_variable = @@shared
    def global = $count
    def assign_global = $count = 0
    def reader = list.size
    def reflect = instance_variable_get(:@list).size
    def allowed = number + @number
  end
end

NAMES = %i[constant field assign class_variable global assign_global reader reflect allowed].freeze
def outcomes = NAMES.map { |name| Array.new(1500) { Settings.send(name) rescue $!.class }.uniq }

2.times { p outcomes, Ractor.new { outcomes }.value }
