/* Methods that do next to nothing, for bench/c_calls.rb. */
#include <ruby.h>

static const rb_data_type_t counter_type = {"Counter", {0, RUBY_TYPED_DEFAULT_FREE, 0}, 0, 0, RUBY_TYPED_FREE_IMMEDIATELY};

static VALUE allocate(VALUE klass) {
    long *count;
    return TypedData_Make_Struct(klass, long, &counter_type, count);
}

static VALUE same(VALUE self, VALUE value) { return value; }
static VALUE length(VALUE self, VALUE text) { return LONG2NUM(RSTRING_LEN(text) + RSTRING_PTR(text)[0]); }
static VALUE text(VALUE self) { return rb_utf8_str_new("text", 4); }
static VALUE yield(VALUE self, VALUE value) { return rb_yield(value); }
static VALUE call_back(VALUE self, VALUE value) { return rb_funcall(self, rb_intern("twice"), 1, value); }

static VALUE optional(int count, VALUE *values, VALUE self) {
    VALUE first, second;
    rb_scan_args(count, values, "11", &first, &second);
    return first;
}

static VALUE next(VALUE self) {
    long *count;
    TypedData_Get_Struct(self, long, &counter_type, count);
    return LONG2NUM(++*count & 1);
}

void Init_measured(void) {
    VALUE klass = rb_define_class("Measured", rb_cObject);
    rb_define_alloc_func(klass, allocate);
    rb_define_method(klass, "same", same, 1);
    rb_define_method(klass, "length", length, 1);
    rb_define_method(klass, "text", text, 0);
    rb_define_method(klass, "yield", yield, 1);
    rb_define_method(klass, "call_back", call_back, 1);
    rb_define_method(klass, "optional", optional, -1);
    rb_define_method(klass, "next", next, 0);
}
