# TOPLEVEL_BINDING has the main script's variables.
count = 1
def bump = TOPLEVEL_BINDING.eval("count += 1")
bump while count < 5
p count, TOPLEVEL_BINDING.local_variables
at_exit { p TOPLEVEL_BINDING.local_variable_get(:count) }
