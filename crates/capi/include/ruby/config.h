/* The installed Ruby's configuration, and the mark of an extension that is built for Boule.
 *
 * The headers beside this one take the place of those that read CRuby's objects. They reach an object only through
 * functions, so an extension does not depend on Boule's layouts, but for the three words of a T_DATA. */
#ifndef BOULE_CONFIG_H
#define BOULE_CONFIG_H
#include <@arch@/ruby/config.h>

#define BOULE 1

#ifdef __cplusplus
#define BOULE_FUNCTION extern "C" __attribute__((visibility("default")))
#else
#define BOULE_FUNCTION extern __attribute__((visibility("default")))
#endif
#define BOULE_QUESTION BOULE_FUNCTION __attribute__((pure))

#ifndef __ASSEMBLER__
/* Boule loads nothing that lacks this call, and no other Ruby can load what has it. */
BOULE_FUNCTION void boule_abi_1(void);
static void (*boule_abi_mark)(void) __attribute__((used, section(".init_array"))) = boule_abi_1;
#endif
#endif
