// Constructors, destructors, the standard library and C++'s own exceptions, beside Ruby's.
#include <ruby.h>
#include <ruby/encoding.h>
#include <ruby/io.h>
#include <ruby/thread.h>

#include <stdexcept>
#include <string>
#include <vector>

namespace {

const std::string greeting = std::string("made by a ") + "static constructor";

struct Stack {
    static inline long destroyed = 0;
    std::vector<VALUE> values;
    ~Stack() { destroyed++; }
};

void mark(void *stack) {
    for (VALUE value : static_cast<Stack *>(stack)->values) rb_gc_mark(value);
}

const rb_data_type_t stack_type = {"Stack", {mark, [](void *stack) { delete static_cast<Stack *>(stack); }}};

std::vector<VALUE> &values_of(VALUE self) { return static_cast<Stack *>(rb_check_typeddata(self, &stack_type))->values; }

VALUE push(VALUE self, VALUE value) {
    values_of(self).push_back(value);
    return self;
}

VALUE at(VALUE self, VALUE index) {
    try {
        return values_of(self).at(NUM2SIZET(index));
    } catch (const std::out_of_range &) {
    }
    rb_raise(rb_eIndexError, "nothing at %" PRIsVALUE, index);
}

struct Jump {
    int state;
};

struct Guard {
    VALUE log;
    ~Guard() { rb_ary_push(log, rb_str_new_cstr("destructor ran")); }
};

// Ruby's jump becomes a C++ exception for as long as there are destructors to run.
VALUE guarded(VALUE, VALUE log) {
    int state = 0;
    try {
        Guard guard{log};
        VALUE result = rb_protect([](VALUE) { return rb_yield(Qnil); }, Qnil, &state);
        if (state) throw Jump{state};
        return result;
    } catch (const Jump &jump) {
        state = jump.state;
    }
    rb_jump_tag(state);
}

}  // namespace

extern "C" void Init_cxx() {
    VALUE stack = rb_define_class("Stack", rb_cObject);
    rb_define_const(stack, "GREETING", rb_utf8_str_new(greeting.data(), greeting.size()));
    rb_define_alloc_func(stack, [](VALUE type) { return TypedData_Wrap_Struct(type, &stack_type, new Stack); });
    rb_define_method(stack, "<<", push, 1);
    rb_define_method(stack, "at", RUBY_METHOD_FUNC(at), 1);
    rb_define_singleton_method(stack, "destroyed", +[](VALUE) { return LONG2NUM(Stack::destroyed); }, 0);
    rb_define_global_function("guarded", guarded, 1);
}
