# A NameError uses a module's own `name`.
class Renamed
  def self.name = "Shown"
end

[-> { Renamed.new.absent(1) }, -> { Renamed.absent }, -> { Renamed::Absent }].each do |action|
  action.call
rescue NameError => e
  puts e.message
end
