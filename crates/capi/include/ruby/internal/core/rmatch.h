/* A MatchData's offsets. */
#ifndef RBIMPL_RMATCH_H
#define RBIMPL_RMATCH_H
#include "ruby/internal/core/rbasic.h"

struct re_registers;
typedef struct re_pattern_buffer Regexp;

BOULE_FUNCTION struct re_registers *boule_match_registers(VALUE match);
#define RMATCH_REGS boule_match_registers
#endif
