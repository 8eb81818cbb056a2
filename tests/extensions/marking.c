/* A marking function that reads objects through the API, and keeps state of its own between calls. */
#include <ruby.h>

static int marking, overlaps;
static const rb_data_type_t link_type;

static void mark_link(void *next) {
    overlaps += __atomic_fetch_add(&marking, 1, __ATOMIC_SEQ_CST);
    VALUE value = *(VALUE *)next;
    if (rb_typeddata_is_kind_of(value, &link_type) || (RB_TYPE_P(value, T_STRING) && RSTRING_LEN(value) > 0)) rb_gc_mark(value);
    __atomic_fetch_sub(&marking, 1, __ATOMIC_SEQ_CST);
}

static const rb_data_type_t link_type = {"link", {mark_link, RUBY_TYPED_DEFAULT_FREE}};

static VALUE link_to(VALUE self, VALUE value) {
    VALUE *next;
    VALUE link = TypedData_Make_Struct(rb_cObject, VALUE, &link_type, next);
    *next = value;
    return link;
}

static VALUE follow(VALUE self, VALUE link) { return *(VALUE *)rb_check_typeddata(link, &link_type); }
static VALUE count_overlaps(VALUE self) { return INT2FIX(overlaps); }

void Init_marking(void) {
    rb_define_global_function("link_to", link_to, 1);
    rb_define_global_function("follow", follow, 1);
    rb_define_global_function("overlaps", count_overlaps, 0);
}
