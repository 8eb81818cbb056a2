/* Fibers that are suspended in C frames. */
#include <ruby.h>

static VALUE accumulate(RB_BLOCK_CALL_FUNC_ARGLIST(next, prefix)) {
    VALUE text = rb_str_dup(prefix);
    while (!NIL_P(next)) {
        VALUE length = LONG2NUM(RSTRING_LEN(rb_str_append(text, next)));
        next = rb_fiber_yield(1, &length);
    }
    return text;
}

static VALUE accumulator(VALUE self, VALUE prefix) { return rb_fiber_new(accumulate, prefix); }
static VALUE resume(VALUE self, VALUE fiber, VALUE value) { return rb_fiber_resume(fiber, 1, &value); }

static VALUE suspend(VALUE value) { return rb_fiber_yield(1, &value); }
static VALUE suspend_then_yield(VALUE self, VALUE value) { return rb_ensure(suspend, value, rb_yield, value); }

static VALUE each_label(VALUE self, VALUE count) {
    RETURN_ENUMERATOR(self, 1, &count);
    for (int index = 0; index < NUM2INT(count); index++) rb_yield(rb_sprintf("label %d", index));
    return count;
}

void Init_fibers(void) {
    rb_define_global_function("accumulator", accumulator, 1);
    rb_define_global_function("resume", resume, 2);
    rb_define_global_function("suspend_then_yield", suspend_then_yield, 1);
    rb_define_global_function("each_label", each_label, 1);
}
