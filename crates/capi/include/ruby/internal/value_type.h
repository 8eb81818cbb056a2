/* The types of values. */
#ifndef RBIMPL_VALUE_TYPE_H
#define RBIMPL_VALUE_TYPE_H
#include "ruby/internal/assume.h"
#include "ruby/internal/constant_p.h"
#include "ruby/internal/core/rbasic.h"
#include "ruby/internal/error.h"

enum ruby_value_type {
    RUBY_T_NONE, RUBY_T_OBJECT, RUBY_T_CLASS, RUBY_T_MODULE, RUBY_T_FLOAT, RUBY_T_STRING, RUBY_T_REGEXP, RUBY_T_ARRAY,
    RUBY_T_HASH, RUBY_T_STRUCT, RUBY_T_BIGNUM, RUBY_T_FILE, RUBY_T_DATA, RUBY_T_MATCH, RUBY_T_COMPLEX, RUBY_T_RATIONAL,
    RUBY_T_NIL = 0x11, RUBY_T_TRUE, RUBY_T_FALSE, RUBY_T_SYMBOL, RUBY_T_FIXNUM, RUBY_T_UNDEF,
    RUBY_T_IMEMO = 0x1a, RUBY_T_NODE, RUBY_T_ICLASS, RUBY_T_ZOMBIE, RUBY_T_MOVED, RUBY_T_MASK
};

#define T_NONE RUBY_T_NONE
#define T_OBJECT RUBY_T_OBJECT
#define T_CLASS RUBY_T_CLASS
#define T_MODULE RUBY_T_MODULE
#define T_FLOAT RUBY_T_FLOAT
#define T_STRING RUBY_T_STRING
#define T_REGEXP RUBY_T_REGEXP
#define T_ARRAY RUBY_T_ARRAY
#define T_HASH RUBY_T_HASH
#define T_STRUCT RUBY_T_STRUCT
#define T_BIGNUM RUBY_T_BIGNUM
#define T_FILE RUBY_T_FILE
#define T_DATA RUBY_T_DATA
#define T_MATCH RUBY_T_MATCH
#define T_COMPLEX RUBY_T_COMPLEX
#define T_RATIONAL RUBY_T_RATIONAL
#define T_NIL RUBY_T_NIL
#define T_TRUE RUBY_T_TRUE
#define T_FALSE RUBY_T_FALSE
#define T_SYMBOL RUBY_T_SYMBOL
#define T_FIXNUM RUBY_T_FIXNUM
#define T_UNDEF RUBY_T_UNDEF
#define T_IMEMO RUBY_T_IMEMO
#define T_NODE RUBY_T_NODE
#define T_ICLASS RUBY_T_ICLASS
#define T_ZOMBIE RUBY_T_ZOMBIE
#define T_MOVED RUBY_T_MOVED
#define T_MASK RUBY_T_MASK

BOULE_QUESTION enum ruby_value_type boule_type(VALUE value);
BOULE_FUNCTION void rb_check_type(VALUE value, int type);

static inline enum ruby_value_type rb_type(VALUE value) {
    return RB_FIXNUM_P(value) ? RUBY_T_FIXNUM : RB_NIL_P(value) ? RUBY_T_NIL : boule_type(value);
}

static inline bool RB_TYPE_P(VALUE value, enum ruby_value_type type) {
    return type == RUBY_T_SYMBOL ? RB_STATIC_SYM_P(value) : type == RUBY_T_FIXNUM ? RB_FIXNUM_P(value) : rb_type(value) == type;
}

static inline bool RB_SYMBOL_P(VALUE value) { return RB_STATIC_SYM_P(value); }
static inline bool RB_FLOAT_TYPE_P(VALUE value) { return RB_FLONUM_P(value) || RB_TYPE_P(value, RUBY_T_FLOAT); }
static inline bool rb_integer_type_p(VALUE value) { return RB_FIXNUM_P(value) || RB_TYPE_P(value, RUBY_T_BIGNUM); }

static inline void Check_Type(VALUE value, enum ruby_value_type type) {
    if (type == RUBY_T_DATA || !RB_TYPE_P(value, type)) rb_check_type(value, (int)type);
}

#define Check_Type Check_Type
#define RB_FLOAT_TYPE_P RB_FLOAT_TYPE_P
#define RB_SYMBOL_P RB_SYMBOL_P
#define RB_TYPE_P RB_TYPE_P
#define RB_BUILTIN_TYPE boule_type
#define RB_DYNAMIC_SYM_P(value) ((void)(value), false)
#define RB_INTEGER_TYPE_P rb_integer_type_p
#define BUILTIN_TYPE RB_BUILTIN_TYPE
#define DYNAMIC_SYM_P RB_DYNAMIC_SYM_P
#define SYMBOL_P RB_SYMBOL_P
#define TYPE(value) ((int)rb_type(value))
#define rb_type_p RB_TYPE_P
#define RBIMPL_ASSERT_TYPE(value, type) ((void)0)
#endif
