require_relative "application"

run APPLICATION
