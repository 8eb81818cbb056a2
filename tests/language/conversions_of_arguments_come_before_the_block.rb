# Splats are converted in order, and the block last.
noisy = Object.new
{ to_a: [], to_hash: {}, to_proc: proc {} }.each do |name, result|
  noisy.define_singleton_method(name) { puts(name) || result }
end
def take(*, **) = block_given?
p take(*noisy, **noisy, &noisy)
