/* A Regexp's source, and its program for the onig_ functions. */
#ifndef RBIMPL_RREGEXP_H
#define RBIMPL_RREGEXP_H
#include "ruby/internal/core/rstring.h"

struct RRegexp {
    struct re_pattern_buffer *ptr;
    VALUE src;
    unsigned long usecnt;
};

BOULE_FUNCTION struct RRegexp *boule_regexp(VALUE regexp);
#define RREGEXP(regexp) boule_regexp((VALUE)(regexp))
#define RREGEXP_PTR(regexp) (RREGEXP(regexp)->ptr)
#define RREGEXP_SRC(regexp) (RREGEXP(regexp)->src)
#define RREGEXP_SRC_PTR(regexp) RSTRING_PTR(RREGEXP_SRC(regexp))
#define RREGEXP_SRC_LEN(regexp) RSTRING_LEN(RREGEXP_SRC(regexp))
#define RREGEXP_SRC_END(regexp) RSTRING_END(RREGEXP_SRC(regexp))
#endif
