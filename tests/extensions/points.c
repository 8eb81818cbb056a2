/* Small methods, for loops that the JIT compiles. */
#include <ruby.h>

struct point {
    double x, y;
};

static const rb_data_type_t point_type = {"point", {NULL, RUBY_TYPED_DEFAULT_FREE}, NULL, NULL,
                                          RUBY_TYPED_FREE_IMMEDIATELY | RUBY_TYPED_WB_PROTECTED | RUBY_TYPED_EMBEDDABLE};

static struct point *point_of(VALUE object) { return rb_check_typeddata(object, &point_type); }
static VALUE allocate(VALUE class) { return rb_data_typed_object_zalloc(class, sizeof(struct point), &point_type); }

static VALUE initialize(VALUE self, VALUE x, VALUE y) {
    *point_of(self) = (struct point){NUM2DBL(x), NUM2DBL(y)};
    return self;
}

static VALUE dot(VALUE self, VALUE other) {
    struct point *left = point_of(self), *right = point_of(other);
    return DBL2NUM(left->x * right->x + left->y * right->y);
}

static VALUE each(VALUE self) {
    rb_yield(DBL2NUM(point_of(self)->x));
    rb_yield(DBL2NUM(point_of(self)->y));
    return self;
}

static VALUE add(VALUE self, VALUE left, VALUE right) { return LONG2NUM(NUM2LONG(left) + NUM2LONG(right)); }

static VALUE count_arguments(int argc, VALUE *argv, VALUE self) {
    return INT2FIX(rb_keyword_given_p() ? -argc : argc);
}

static VALUE change(VALUE self, VALUE object, VALUE list, VALUE value) {
    rb_ivar_set(object, rb_intern("@value"), value);
    rb_ary_store(list, 0, value);
    return Qnil;
}

static VALUE hundred(VALUE self) { return INT2FIX(100); }

static VALUE redefine_step(VALUE self, VALUE is_due) {
    if (RTEST(is_due)) rb_define_method(rb_cObject, "step", hundred, 0);
    return Qnil;
}

void Init_points(void) {
    VALUE point = rb_define_class("Point", rb_cObject);
    rb_define_alloc_func(point, allocate);
    rb_define_method(point, "initialize", initialize, 2);
    rb_define_method(point, "dot", dot, 1);
    rb_define_method(point, "each", each, 0);
    rb_define_global_function("add", add, 2);
    rb_define_global_function("count_arguments", count_arguments, -1);
    rb_define_global_function("change", change, 3);
    rb_define_global_function("redefine_step", redefine_step, 1);
}
