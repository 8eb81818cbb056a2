/* Typed data that holds Ruby objects, with and without write barriers. */
#include <ruby.h>

struct box {
    VALUE contents;
};

static long boxes_freed;
static VALUE kept_by_address = Qnil;

static void box_mark(void *data) { rb_gc_mark_movable(((struct box *)data)->contents); }
static size_t box_size(const void *data) { return 4096; }

static void box_compact(void *data) {
    struct box *box = data;
    box->contents = rb_gc_location(box->contents);
}

static void box_free(void *data) {
    boxes_freed++;
    xfree(data);
}

static const rb_data_type_t box_type = {"box", {box_mark, box_free, box_size, box_compact}, NULL, NULL,
                                        RUBY_TYPED_FREE_IMMEDIATELY | RUBY_TYPED_WB_PROTECTED};
/* It has no write barrier, and is freed after the collection. */
static const rb_data_type_t loose_type = {"loose box", {box_mark, box_free, box_size, box_compact}, &box_type};

static VALUE allocate_as(VALUE class, const rb_data_type_t *type) {
    struct box *box;
    VALUE object = TypedData_Make_Struct(class, struct box, type, box);
    box->contents = Qnil;
    return object;
}

static VALUE box_allocate(VALUE class) { return allocate_as(class, &box_type); }
static VALUE loose_allocate(VALUE class) { return allocate_as(class, &loose_type); }

static struct box *box_of(VALUE object) { return rb_check_typeddata(object, &box_type); }

static VALUE box_get(VALUE self) { return box_of(self)->contents; }

static VALUE box_set(VALUE self, VALUE contents) {
    rb_check_frozen(self);
    RB_OBJ_WRITE(self, &box_of(self)->contents, contents);
    return self;
}

static VALUE loose_set(VALUE self, VALUE contents) {
    box_of(self)->contents = contents;
    return self;
}

static VALUE box_copy(VALUE self, VALUE original) { return box_set(self, box_get(original)); }
static VALUE freed(VALUE self) { return LONG2NUM(boxes_freed); }
static VALUE open_box(VALUE self, VALUE box) { return box_get(box); }
static VALUE is_loose(VALUE self, VALUE box) { return rb_typeddata_is_kind_of(box, &loose_type) ? Qtrue : Qfalse; }

static VALUE fill_through_pointer(VALUE self, VALUE array) {
    rb_ary_modify(array);
    VALUE *elements = RARRAY_PTR(array);
    for (long index = 0; index < RARRAY_LEN(array); index++) elements[index] = rb_yield(LONG2FIX(index));
    return array;
}

static VALUE fill_with_barrier(VALUE self, VALUE array) {
    for (long index = 0; index < RARRAY_LEN(array); index++) RARRAY_ASET(array, index, rb_yield(LONG2FIX(index)));
    return array;
}

static VALUE keep(VALUE self, VALUE object) {
    kept_by_address = object;
    return Qnil;
}

static VALUE kept(VALUE self) { return kept_by_address; }

/* Only this frame, and a temporary buffer, know of the Strings while the block runs. */
static VALUE hold_in_frame(VALUE self) {
    enum { COUNT = 500 };
    VALUE holder, local = rb_str_new_cstr("in a local variable");
    VALUE *buffered = ALLOCV_N(VALUE, holder, COUNT);
    for (int index = 0; index < COUNT; index++) buffered[index] = rb_sprintf("in a buffer at %d", index);
    rb_yield(Qnil);
    VALUE result = rb_ary_new_from_args(3, local, buffered[0], buffered[COUNT - 1]);
    ALLOCV_END(holder);
    return result;
}

void Init_data(void) {
    VALUE box = rb_define_class("Box", rb_cObject), loose = rb_define_class("LooseBox", box);
    rb_define_alloc_func(box, box_allocate);
    rb_define_method(box, "get", box_get, 0);
    rb_define_method(box, "set", box_set, 1);
    rb_define_private_method(box, "initialize_copy", box_copy, 1);
    rb_define_singleton_method(box, "freed", freed, 0);
    rb_define_singleton_method(box, "open", open_box, 1);
    rb_define_singleton_method(box, "loose?", is_loose, 1);
    rb_define_alloc_func(loose, loose_allocate);
    rb_define_method(loose, "set", loose_set, 1);

    rb_gc_register_address(&kept_by_address);
    rb_define_global_function("fill_through_pointer", fill_through_pointer, 1);
    rb_define_global_function("fill_with_barrier", fill_with_barrier, 1);
    rb_define_global_function("keep", keep, 1);
    rb_define_global_function("kept", kept, 0);
    rb_define_global_function("hold_in_frame", hold_in_frame, 0);
}
