/* It calls a function that no Ruby has, though only when its method is called. */
#include <ruby.h>

VALUE rb_function_of_a_later_ruby(void);

static VALUE incomplete(VALUE self) { return rb_function_of_a_later_ruby(); }

void Init_incomplete(void) { rb_define_global_function("incomplete", incomplete, 0); }
