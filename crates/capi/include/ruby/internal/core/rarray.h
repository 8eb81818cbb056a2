/* Arrays. */
#ifndef RBIMPL_RARRAY_H
#define RBIMPL_RARRAY_H
#include "ruby/internal/arithmetic/long.h"
#include "ruby/internal/fl_type.h"
#include "ruby/internal/gc.h"

struct RArray;

BOULE_QUESTION long boule_array_length(VALUE array);
BOULE_QUESTION const VALUE *boule_array_elements(VALUE array);
BOULE_FUNCTION VALUE *boule_array_writable_elements(VALUE array);
BOULE_FUNCTION void boule_array_set(VALUE array, long index, VALUE element);
BOULE_FUNCTION VALUE *rb_ary_ptr_use_start(VALUE array);
BOULE_FUNCTION void rb_ary_ptr_use_end(VALUE array);

#define rb_array_len boule_array_length
#define rb_array_const_ptr boule_array_elements
#define RARRAY_LEN boule_array_length
#define RARRAY_LENINT(array) rb_long2int(RARRAY_LEN(array))
#define RARRAY_CONST_PTR boule_array_elements
#define RARRAY_PTR boule_array_writable_elements
#define RARRAY_AREF(array, index) (RARRAY_CONST_PTR(array)[index])
#define RARRAY_ASET boule_array_set
#define RARRAY_PTR_USE(array, name, statement)          \
    do {                                                \
        const VALUE boule_used = (array);               \
        VALUE *name = rb_ary_ptr_use_start(boule_used); \
        statement;                                      \
        rb_ary_ptr_use_end(boule_used);                 \
    } while (0)
#endif
