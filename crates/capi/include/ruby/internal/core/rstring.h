/* Strings. RSTRING_PTR gives bytes that end in a zero, and stay where they are until the String is changed. */
#ifndef RBIMPL_RSTRING_H
#define RBIMPL_RSTRING_H
#include "ruby/internal/arithmetic/long.h"
#include "ruby/internal/fl_type.h"

struct RString;

BOULE_QUESTION char *boule_string_bytes(VALUE string);
BOULE_QUESTION long boule_string_length(VALUE string);
BOULE_FUNCTION VALUE rb_str_to_str(VALUE object);
BOULE_FUNCTION VALUE rb_string_value(volatile VALUE *variable);
BOULE_FUNCTION char *rb_string_value_ptr(volatile VALUE *variable);
BOULE_FUNCTION char *rb_string_value_cstr(volatile VALUE *variable);
BOULE_FUNCTION VALUE rb_str_export(VALUE string);
BOULE_FUNCTION VALUE rb_str_export_locale(VALUE string);

static inline char *RSTRING_PTR(VALUE string) { return boule_string_bytes(string); }
static inline long RSTRING_LEN(VALUE string) { return boule_string_length(string); }
static inline char *RSTRING_END(VALUE string) { return RSTRING_PTR(string) + RSTRING_LEN(string); }
static inline int RSTRING_LENINT(VALUE string) { return rb_long2int(RSTRING_LEN(string)); }

#define RSTRING_PTR RSTRING_PTR
#define RSTRING_LEN RSTRING_LEN
#define RSTRING_END RSTRING_END
#define RSTRING_LENINT RSTRING_LENINT
#define RSTRING_GETMEM(string, bytes, length) ((bytes) = RSTRING_PTR(string), (length) = RSTRING_LEN(string))
#define StringValue(variable) rb_string_value(&(variable))
#define StringValuePtr(variable) rb_string_value_ptr(&(variable))
#define StringValueCStr(variable) rb_string_value_cstr(&(variable))
#define SafeStringValue StringValue
#define ExportStringValue(variable) ((variable) = rb_str_export(StringValue(variable)))
#endif
