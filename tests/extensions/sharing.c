/* Typed data that Ractors may share once it is frozen, and data that they may not. */
#include <ruby.h>

static void mark(void *data) { rb_gc_mark(*(VALUE *)data); }

static const rb_data_type_t private_type = {"private", {mark, RUBY_TYPED_DEFAULT_FREE}};
static const rb_data_type_t shared_type = {"shared", {mark, RUBY_TYPED_DEFAULT_FREE}, NULL, NULL, RUBY_TYPED_FROZEN_SHAREABLE};

static VALUE wrap(VALUE class, VALUE contents, VALUE is_shareable) {
    VALUE *place, object = TypedData_Make_Struct(class, VALUE, RTEST(is_shareable) ? &shared_type : &private_type, place);
    *place = contents;
    return object;
}

static VALUE contents(VALUE self) { return *(VALUE *)RTYPEDDATA_GET_DATA(self); }

void Init_sharing(void) {
    VALUE class = rb_define_class("Wrapper", rb_cObject);
    rb_undef_alloc_func(class);
    rb_define_singleton_method(class, "wrap", wrap, 2);
    rb_ext_ractor_safe(true);
    rb_define_singleton_method(class, "wrap_anywhere", wrap, 2);
    rb_define_method(class, "contents", contents, 0);
}
