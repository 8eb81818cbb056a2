/* The separators are Ruby's own variables. */
#ifndef BOULE_INTERN_IO_H
#define BOULE_INTERN_IO_H
#pragma GCC system_header
#include_next "ruby/internal/intern/io.h"
#include "ruby/internal/globals.h"

BOULE_FUNCTION VALUE boule_default_separator(void);

#define rb_default_rs boule_default_separator()
#define rb_fs (*boule_global("$;"))
#define rb_output_fs (*boule_global("$,"))
#define rb_output_rs (*boule_global("$\\"))
#define rb_rs (*boule_global("$/"))
#endif
