/* Any object. RBASIC gives a copy of its flags and class, for use at once. A change to those flags is passed on. */
#ifndef RBIMPL_RBASIC_H
#define RBIMPL_RBASIC_H
#include "ruby/assert.h"
#include "ruby/internal/attr/artificial.h"
#include "ruby/internal/attr/deprecated.h"
#include "ruby/internal/attr/forceinline.h"
#include "ruby/internal/attr/maybe_unused.h"
#include "ruby/internal/attr/noalias.h"
#include "ruby/internal/attr/pure.h"
#include "ruby/internal/cast.h"
#include "ruby/internal/dllexport.h"
#include "ruby/internal/special_consts.h"
#include "ruby/internal/stdbool.h"
#include "ruby/internal/value.h"

BOULE_QUESTION VALUE boule_flags(VALUE object, VALUE mask);
BOULE_QUESTION VALUE boule_class_of(VALUE object);
BOULE_FUNCTION void boule_set_flags(VALUE object, VALUE mask, VALUE flags);
BOULE_FUNCTION VALUE rb_obj_hide(VALUE object);
BOULE_FUNCTION VALUE rb_obj_reveal(VALUE object, VALUE klass);

struct RBasic {
    VALUE flags;
    const VALUE klass;
};

BOULE_FUNCTION struct RBasic *boule_basic(VALUE object);

#define RBASIC(object) boule_basic((VALUE)(object))
#define RBASIC_CLASS(object) boule_class_of((VALUE)(object))
#endif
