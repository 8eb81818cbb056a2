/* What the shim calls of the API's Rust part. It is built without CRuby's headers. */
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

typedef uintptr_t VALUE;
typedef uintptr_t ID;

#define NORETURN __attribute__((noreturn))

VALUE boule_vformat(VALUE string, const char *format, va_list arguments);
VALUE rb_enc_str_new(const char *bytes, long length, const void *encoding);
VALUE rb_enc_vsprintf(const void *encoding, const char *format, va_list arguments);
VALUE rb_vsprintf(const char *format, va_list arguments);
