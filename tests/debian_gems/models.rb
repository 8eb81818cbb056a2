# Active Support and Active Model, with I18n, TZInfo and classes that Zeitwerk loads and reloads.
require "logger"
require "active_support/all"
require "active_model"
require "tmpdir"
require "zeitwerk"

p "line_item".camelize.pluralize, "Crème brûlée".parameterize, %w[a b c].to_sentence, 1_234_567.to_s(:delimited)
p({ a: { b_c: [1, 2.5, nil] } }.deep_transform_keys { _1.to_s.dasherize }.to_json)
p((Time.utc(2021, 3, 14, 6).in_time_zone("America/New_York") + 1.month + 2.hours).iso8601, 90.minutes.inspect)

Dir.mktmpdir do |folder|
  loader = Zeitwerk::Loader.new
  loader.push_dir(folder)
  loader.enable_reloading
  FileUtils.mkdir_p("#{folder}/shop")
  [3, 10].each_with_index do |least, index|
    File.write("#{folder}/shop/dish.rb", <<~RUBY)
      class Shop::Dish
        include ActiveModel::Model
        include ActiveModel::Attributes
        attribute :name, :string
        attribute :price, :decimal
        validates :name, length: { minimum: #{least} }
        validates :price, numericality: { greater_than: 0 }
      end
    RUBY
    index.zero? ? loader.setup : loader.reload
    dish = Shop::Dish.new(name: "toast", price: "-1.50")
    p dish.valid?, dish.price, dish.errors.full_messages
  end
end
