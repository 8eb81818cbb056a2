# Liquid, Erubi, Builder, kramdown and Rouge render what they do in CRuby, also once they are hot.
require "builder"
require "erubi"
require "kramdown"
require "liquid"
require "rouge"

ITEMS = [{ "name" => "crème <brûlée>", "price" => 7.5 }, { "name" => "tea & toast", "price" => 3 }].freeze
MARKDOWN = <<~TEXT.freeze
  # Menu

  A *short* list[^1] with "quotes" -- and [a link](/menu).

  | dish | price |
  |:-----|------:|
  | tea  | 3     |

  ~~~ ruby
  def total(items) = items.sum { |item| item[:price] } # cents
  ~~~

  [^1]: It changes daily.
TEXT

def liquid
  source = "{% assign sorted = items | sort: 'price' %}{% for item in sorted %}{{ forloop.index }}. " \
           "{{ item.name | capitalize | escape }}: {{ item.price | times: 1.2 | round: 1 }}\n{% endfor %}"
  Liquid::Template.parse(source).render!("items" => ITEMS)
end

def erubi = instance_eval(Erubi::Engine.new("<% ITEMS.each do |item| %><li><%== item['name'] %></li><% end %>").src)
def builder = Builder::XmlMarkup.new(indent: 1).menu { |xml| ITEMS.each { xml.dish(_1["name"], price: _1["price"]) } }
def kramdown = Kramdown::Document.new(MARKDOWN, syntax_highlighter: :rouge).to_html

%i[liquid erubi builder kramdown].each { |name| puts Array.new(50) { send(name) }.uniq }
