/* The one way from Rust into an extension, and the jump back to it when the extension raises. */
#include "shim.h"

/* The compiler's own pair saves only what a function keeps anyway. Clang has it for few targets. */
#if defined(__x86_64__) || !defined(__clang__)
typedef void *landing_place[5];
#define SAVE(place) __builtin_setjmp(place)
#define JUMP(place) __builtin_longjmp(place, 1)
#else
#include <setjmp.h>
typedef jmp_buf landing_place;
#define SAVE(place) _setjmp(place)
#define JUMP(place) _longjmp(place, 1)
#endif

#define TYPES1 VALUE
#define TYPES2 TYPES1, VALUE
#define TYPES4 TYPES2, TYPES2
#define TYPES8 TYPES4, TYPES4
#define WORDS2(at) words[at], words[at + 1]
#define WORDS4(at) WORDS2(at), WORDS2(at + 2)
#define WORDS8(at) WORDS4(at), WORDS4(at + 4)

/* Calls with six words, which all go in registers, or with sixteen. A function ignores those that it does not take. */
VALUE boule_call(void **landing, void (*function)(void), size_t count, const VALUE *words) {
    landing_place place;
    *landing = &place;
    if (SAVE(place)) return 0;
    if (count <= 6) return ((VALUE (*)(TYPES4, TYPES2))function)(WORDS4(0), WORDS2(4));
    return ((VALUE (*)(TYPES8, TYPES8))function)(WORDS8(0), WORDS8(8));
}

NORETURN void boule_jump(void *landing) {
    JUMP(*(landing_place *)landing);
}
