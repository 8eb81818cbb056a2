/* An object's flags. The user's are kept for any object, and those of a String's encoding stand for the real thing. */
#ifndef RBIMPL_FL_TYPE_H
#define RBIMPL_FL_TYPE_H
#include "ruby/defines.h"
#include "ruby/internal/value_type.h"

enum ruby_fl_ushift { RUBY_FL_USHIFT = 12 };

enum ruby_fl_type {
    RUBY_FL_TAINT = 0, RUBY_FL_UNTRUSTED = 0, RUBY_FL_EXIVAR = 0, RUBY_FL_WB_PROTECTED = 1 << 5, RUBY_FL_PROMOTED = 1 << 5,
    RUBY_FL_USERPRIV0 = 1 << 6, RUBY_FL_FINALIZE = 1 << 7, RUBY_FL_SHAREABLE = 1 << 8, RUBY_FL_FREEZE = 1 << 11,
    RUBY_FL_USER0 = 1 << 12, RUBY_FL_USER1 = 1 << 13, RUBY_FL_USER2 = 1 << 14, RUBY_FL_USER3 = 1 << 15,
    RUBY_FL_USER4 = 1 << 16, RUBY_FL_USER5 = 1 << 17, RUBY_FL_USER6 = 1 << 18, RUBY_FL_USER7 = 1 << 19,
    RUBY_FL_USER8 = 1 << 20, RUBY_FL_USER9 = 1 << 21, RUBY_FL_USER10 = 1 << 22, RUBY_FL_USER11 = 1 << 23,
    RUBY_FL_USER12 = 1 << 24, RUBY_FL_USER13 = 1 << 25, RUBY_FL_USER14 = 1 << 26, RUBY_FL_USER15 = 1 << 27,
    RUBY_FL_USER16 = 1 << 28, RUBY_FL_USER17 = 1 << 29, RUBY_FL_USER18 = 1 << 30,
    RUBY_FL_SINGLETON = RUBY_FL_USER1, RUBY_ELTS_SHARED = RUBY_FL_USER0
};
#define RUBY_FL_USER19 ((VALUE)1 << 31)

#define FL_TAINT ((VALUE)RUBY_FL_TAINT)
#define FL_UNTRUSTED ((VALUE)RUBY_FL_UNTRUSTED)
#define FL_EXIVAR ((VALUE)RUBY_FL_EXIVAR)
#define FL_WB_PROTECTED ((VALUE)RUBY_FL_WB_PROTECTED)
#define FL_PROMOTED ((VALUE)RUBY_FL_PROMOTED)
#define FL_FINALIZE ((VALUE)RUBY_FL_FINALIZE)
#define FL_SHAREABLE ((VALUE)RUBY_FL_SHAREABLE)
#define FL_FREEZE ((VALUE)RUBY_FL_FREEZE)
#define FL_SINGLETON ((VALUE)RUBY_FL_SINGLETON)
#define FL_USHIFT ((VALUE)RUBY_FL_USHIFT)
#define FL_USER0 ((VALUE)RUBY_FL_USER0)
#define FL_USER1 ((VALUE)RUBY_FL_USER1)
#define FL_USER2 ((VALUE)RUBY_FL_USER2)
#define FL_USER3 ((VALUE)RUBY_FL_USER3)
#define FL_USER4 ((VALUE)RUBY_FL_USER4)
#define FL_USER5 ((VALUE)RUBY_FL_USER5)
#define FL_USER6 ((VALUE)RUBY_FL_USER6)
#define FL_USER7 ((VALUE)RUBY_FL_USER7)
#define FL_USER8 ((VALUE)RUBY_FL_USER8)
#define FL_USER9 ((VALUE)RUBY_FL_USER9)
#define FL_USER10 ((VALUE)RUBY_FL_USER10)
#define FL_USER11 ((VALUE)RUBY_FL_USER11)
#define FL_USER12 ((VALUE)RUBY_FL_USER12)
#define FL_USER13 ((VALUE)RUBY_FL_USER13)
#define FL_USER14 ((VALUE)RUBY_FL_USER14)
#define FL_USER15 ((VALUE)RUBY_FL_USER15)
#define FL_USER16 ((VALUE)RUBY_FL_USER16)
#define FL_USER17 ((VALUE)RUBY_FL_USER17)
#define FL_USER18 ((VALUE)RUBY_FL_USER18)
#define FL_USER19 ((VALUE)RUBY_FL_USER19)
#define ELTS_SHARED RUBY_ELTS_SHARED

BOULE_FUNCTION void rb_freeze_singleton_class(VALUE object);
BOULE_FUNCTION void rb_obj_freeze_inline(VALUE object);

static inline bool RB_FL_ABLE(VALUE value) { return !RB_SPECIAL_CONST_P(value); }
static inline VALUE RB_FL_TEST(VALUE value, VALUE flags) { return boule_flags(value, flags); }
static inline bool RB_FL_ANY(VALUE value, VALUE flags) { return boule_flags(value, flags) != 0; }
static inline bool RB_FL_ALL(VALUE value, VALUE flags) { return boule_flags(value, flags) == flags; }
static inline void RB_FL_SET(VALUE value, VALUE flags) { boule_set_flags(value, flags, flags); }
static inline void RB_FL_UNSET(VALUE value, VALUE flags) { boule_set_flags(value, flags, 0); }
static inline void RB_FL_REVERSE(VALUE value, VALUE flags) { boule_set_flags(value, flags, ~boule_flags(value, flags)); }
static inline bool RB_OBJ_FROZEN(VALUE value) { return !RB_FL_ABLE(value) || RB_FL_ANY(value, RUBY_FL_FREEZE); }

/* Each has a short name, and one that in CRuby skips the test for an immediate. */
#define RB_FL_TEST RB_FL_TEST
#define FL_TEST RB_FL_TEST
#define RB_FL_TEST_RAW RB_FL_TEST
#define FL_TEST_RAW RB_FL_TEST
#define RB_FL_ANY RB_FL_ANY
#define FL_ANY RB_FL_ANY
#define RB_FL_ANY_RAW RB_FL_ANY
#define FL_ANY_RAW RB_FL_ANY
#define RB_FL_ALL RB_FL_ALL
#define FL_ALL RB_FL_ALL
#define RB_FL_ALL_RAW RB_FL_ALL
#define FL_ALL_RAW RB_FL_ALL
#define RB_FL_SET RB_FL_SET
#define FL_SET RB_FL_SET
#define RB_FL_SET_RAW RB_FL_SET
#define FL_SET_RAW RB_FL_SET
#define RB_FL_UNSET RB_FL_UNSET
#define FL_UNSET RB_FL_UNSET
#define RB_FL_UNSET_RAW RB_FL_UNSET
#define FL_UNSET_RAW RB_FL_UNSET
#define RB_FL_REVERSE RB_FL_REVERSE
#define FL_REVERSE RB_FL_REVERSE
#define RB_FL_REVERSE_RAW RB_FL_REVERSE
#define FL_REVERSE_RAW RB_FL_REVERSE
#define RB_OBJ_FROZEN RB_OBJ_FROZEN
#define OBJ_FROZEN RB_OBJ_FROZEN
#define RB_OBJ_FROZEN_RAW RB_OBJ_FROZEN
#define OBJ_FROZEN_RAW RB_OBJ_FROZEN
#define FL_ABLE RB_FL_ABLE
#define RB_FL_ABLE RB_FL_ABLE
#define RB_OBJ_FREEZE rb_obj_freeze_inline
#define RB_OBJ_FREEZE_RAW rb_obj_freeze_inline
#define OBJ_FREEZE rb_obj_freeze_inline
#define OBJ_FREEZE_RAW rb_obj_freeze_inline

/* Nothing is tainted. */
#define OBJ_TAINT(object) ((void)(object))
#define OBJ_TAINTED(object) ((void)(object), false)
#define OBJ_INFECT(object, source) ((void)(object), (void)(source))
#define OBJ_UNTRUST OBJ_TAINT
#define OBJ_UNTRUSTED OBJ_TAINTED
#define RB_OBJ_TAINT OBJ_TAINT
#define RB_OBJ_TAINTED OBJ_TAINTED
#define RB_OBJ_INFECT OBJ_INFECT
#endif
