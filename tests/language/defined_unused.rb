# `defined?` evaluates a receiver only if its answer is used.
def receiver = p(:evaluated)

defined?(receiver.size)
p defined?(receiver.size)
