/* Arguments, keywords and blocks, in both directions. */
#include <ruby.h>

static VALUE scan(int argc, VALUE *argv, VALUE self) {
    VALUE first, optional, rest, last, keywords, block;
    rb_scan_args(argc, argv, "11*1:&", &first, &optional, &rest, &last, &keywords, &block);
    return rb_ary_new_from_args(6, first, optional, rest, last, keywords, NIL_P(block) ? Qfalse : Qtrue);
}

static VALUE sized(int argc, VALUE *argv, VALUE self) {
    ID names[] = {rb_intern("width"), rb_intern("height")};
    VALUE keywords, values[2];
    rb_scan_args(argc, argv, ":", &keywords);
    rb_get_kwargs(keywords, names, 1, 1, values);
    return rb_assoc_new(values[0], values[1] == Qundef ? ID2SYM(rb_intern("absent")) : values[1]);
}

static VALUE relay(int argc, VALUE *argv, VALUE self) {
    return rb_funcall_passing_block_kw(self, rb_intern("target"), argc, argv, RB_PASS_CALLED_KEYWORDS);
}

static VALUE listed(VALUE self, VALUE arguments) { return arguments; }

static VALUE eight(VALUE self, VALUE a, VALUE b, VALUE c, VALUE d, VALUE e, VALUE f, VALUE g, VALUE h) {
    return rb_ary_new_from_args(8, h, g, f, e, d, c, b, a);
}

static VALUE pairs_size(VALUE self, VALUE arguments, VALUE enumerator) { return RARRAY_AREF(arguments, 0); }

static VALUE pairs(VALUE self, VALUE count) {
    RETURN_SIZED_ENUMERATOR(self, 1, &count, pairs_size);
    for (long index = 0; index < NUM2LONG(count); index++) rb_yield_values(2, LONG2NUM(index), LONG2NUM(index * index));
    return count;
}

static VALUE stop_above(RB_BLOCK_CALL_FUNC_ARGLIST(element, limit)) {
    if (NUM2LONG(element) > NUM2LONG(limit)) rb_iter_break_value(element);
    return Qnil;
}

static VALUE first_above(VALUE self, VALUE list, VALUE limit) {
    return rb_block_call(list, rb_intern("each"), 0, NULL, stop_above, limit);
}

static VALUE append_arguments(RB_BLOCK_CALL_FUNC_ARGLIST(first, list)) { return rb_ary_cat(list, argv, argc); }
static VALUE collector(VALUE self) { return rb_proc_new(append_arguments, rb_ary_new()); }
static VALUE captured(VALUE self) { return rb_block_proc(); }
static VALUE once(VALUE self, VALUE value) { return rb_yield(value); }

static VALUE describe(int argc, VALUE *argv, VALUE self) {
    return rb_assoc_new(ID2SYM(rb_frame_this_func()), rb_call_super_kw(argc, argv, RB_PASS_CALLED_KEYWORDS));
}

void Init_calls(void) {
    rb_define_global_function("scan", scan, -1);
    rb_define_global_function("sized", sized, -1);
    rb_define_global_function("relay", relay, -1);
    rb_define_global_function("listed", listed, -2);
    rb_define_global_function("eight", eight, 8);
    rb_define_global_function("pairs", pairs, 1);
    rb_define_global_function("first_above", first_above, 2);
    rb_define_global_function("collector", collector, 0);
    rb_define_global_function("captured", captured, 0);
    rb_define_global_function("once", once, 1);
    rb_define_method(rb_define_module("Described"), "describe", describe, -1);
}
