/* The less usual ways in which C holds objects. */
#define RUBY_UNTYPED_DATA_WARNING 0
#include <ruby.h>
#include <stdio.h>

struct pair {
    VALUE left, right;
};

RUBY_REFERENCES(pair_references) = {RUBY_REF_EDGE(struct pair, left), RUBY_REF_EDGE(struct pair, right), RUBY_REF_END};

/* It lists its references in place of a marking function. */
static const rb_data_type_t pair_type = {"pair", {(RUBY_DATA_FUNC)pair_references, RUBY_TYPED_DEFAULT_FREE}, NULL, NULL,
                                         RUBY_TYPED_DECL_MARKING | RUBY_TYPED_WB_PROTECTED | RUBY_TYPED_FREE_IMMEDIATELY};

static VALUE declared(VALUE self, VALUE left, VALUE right) {
    struct pair *pair;
    VALUE object = TypedData_Make_Struct(rb_cObject, struct pair, &pair_type, pair);
    RB_OBJ_WRITE(object, &pair->left, left);
    RB_OBJ_WRITE(object, &pair->right, right);
    return object;
}

static void mark_pair(void *pair) { rb_gc_mark_locations(pair, (VALUE *)pair + 2); }

/* It has no type, and gets its data only after it has grown old. */
static VALUE untyped(VALUE self) { return Data_Wrap_Struct(rb_cObject, mark_pair, RUBY_DEFAULT_FREE, NULL); }

static VALUE attach(VALUE self, VALUE object, VALUE left, VALUE right) {
    struct pair *pair = ALLOC(struct pair);
    *pair = (struct pair){left, right};
    DATA_PTR(object) = pair;
    return object;
}

static VALUE contents(VALUE self, VALUE object) {
    struct pair *pair = RTYPEDDATA_P(object) ? RTYPEDDATA_GET_DATA(object) : DATA_PTR(object);
    return rb_assoc_new(pair->left, pair->right);
}

static void mark_table(void *table) { rb_mark_tbl(table); }
static void free_table(void *table) { st_free_table(table); }
static const rb_data_type_t table_type = {"table", {mark_table, free_table}};

/* The table is an object without a class, in a field that Ruby cannot name. */
static st_table *table_of(VALUE owner) {
    VALUE table = rb_attr_get(owner, rb_intern("table"));
    if (NIL_P(table)) rb_ivar_set(owner, rb_intern("table"), table = TypedData_Wrap_Struct(0, &table_type, st_init_numtable()));
    return DATA_PTR(table);
}

static VALUE store(VALUE self, VALUE owner, VALUE key, VALUE value) {
    st_insert(table_of(owner), NUM2LONG(key), value);
    return Qnil;
}

static VALUE look_up(VALUE self, VALUE owner, VALUE key) {
    st_data_t value;
    return st_lookup(table_of(owner), NUM2LONG(key), &value) ? value : Qnil;
}

static void say_farewell(void *text) {
    puts(text);
    fflush(stdout);
}

static const rb_data_type_t farewell_type = {"farewell", {NULL, say_farewell}};
static VALUE farewell(VALUE self) { return TypedData_Wrap_Struct(rb_cObject, &farewell_type, "freed at exit"); }

static VALUE variable = Qnil, remembered_class;

/* A class that C defines lives on without its constant. */
static VALUE remembered(VALUE self) { return remembered_class; }

void Init_holders(void) {
    rb_define_variable("$held", &variable);
    remembered_class = rb_define_class("Remembered", rb_cObject);
    rb_define_global_function("declared", declared, 2);
    rb_define_global_function("untyped", untyped, 0);
    rb_define_global_function("attach", attach, 3);
    rb_define_global_function("contents", contents, 1);
    rb_define_global_function("store", store, 3);
    rb_define_global_function("look_up", look_up, 2);
    rb_define_global_function("farewell", farewell, 0);
    rb_define_global_function("remembered", remembered, 0);
}
