/* The standard streams are Ruby's own variables. */
#ifndef BOULE_GLOBALS_H
#define BOULE_GLOBALS_H
#pragma GCC system_header
#include_next "ruby/internal/globals.h"

BOULE_FUNCTION VALUE *boule_global(const char *name);

#define rb_stdin (*boule_global("$stdin"))
#define rb_stdout (*boule_global("$stdout"))
#define rb_stderr (*boule_global("$stderr"))
#endif
