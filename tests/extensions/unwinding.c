/* Leaving C frames early, and stopping that. */
#include <ruby.h>

static VALUE run_block(VALUE unused) { return rb_yield_values(0); }
static VALUE call(VALUE callable) { return rb_funcall(callable, rb_intern("call"), 0); }
static VALUE call_with_error(VALUE handler, VALUE error) { return rb_funcall(handler, rb_intern("call"), 1, error); }

static VALUE protect_and_resume(VALUE self, VALUE cleanup) {
    int state;
    VALUE result = rb_protect(run_block, Qnil, &state);
    rb_funcall(cleanup, rb_intern("call"), 1, state ? Qtrue : Qfalse);
    if (state) rb_jump_tag(state);
    return result;
}

static VALUE protect_and_drop(VALUE self) {
    int state;
    VALUE result = rb_protect(run_block, Qnil, &state), error = rb_errinfo();
    rb_set_errinfo(Qnil);
    return rb_assoc_new(result, error);
}

static VALUE ensuring(VALUE self, VALUE cleanup) { return rb_ensure(run_block, Qnil, call, cleanup); }
static VALUE rescuing(VALUE self, VALUE handler) { return rb_rescue(run_block, Qnil, call_with_error, handler); }

static VALUE rescuing_two(VALUE self, VALUE handler) {
    return rb_rescue2(run_block, Qnil, call_with_error, handler, rb_eKeyError, rb_eNotImpError, (VALUE)0);
}

static VALUE yield_tag(RB_BLOCK_CALL_FUNC_ARGLIST(tag, block)) { return rb_proc_call(block, rb_ary_new_from_args(1, tag)); }
static VALUE catching(VALUE self, VALUE tag) { return rb_catch_obj(tag, yield_tag, rb_block_proc()); }
static VALUE throwing(VALUE self, VALUE tag, VALUE value) { rb_throw_obj(tag, value); }

static VALUE raising(VALUE self, VALUE culprit) {
    rb_raise(rb_eIndexError, "%s %03d: %" PRIsVALUE " is %+" PRIsVALUE, "fault", 7, culprit, culprit);
}

static VALUE recurse(VALUE self) { return rb_ary_new_from_args(1, rb_funcall(self, rb_intern("recurse"), 0)); }

/* It never calls the API on the way down. */
static long descend(long depth) {
    volatile char room[200] = {1};
    return depth == 0 ? 0 : descend(depth - 1) + room[0];
}

static VALUE recurse_in_c(VALUE self, VALUE depth) { return LONG2NUM(descend(NUM2LONG(depth))); }

void Init_unwinding(void) {
    rb_define_global_function("recurse_in_c", recurse_in_c, 1);
    rb_define_global_function("protect_and_resume", protect_and_resume, 1);
    rb_define_global_function("protect_and_drop", protect_and_drop, 0);
    rb_define_global_function("ensuring", ensuring, 1);
    rb_define_global_function("rescuing", rescuing, 1);
    rb_define_global_function("rescuing_two", rescuing_two, 1);
    rb_define_global_function("catching", catching, 1);
    rb_define_global_function("throwing", throwing, 2);
    rb_define_global_function("raising", raising, 1);
    rb_define_global_function("recurse", recurse, 0);
}
