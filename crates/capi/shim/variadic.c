/* The variadic functions, which stable Rust cannot define. Each gathers its arguments for one that is not. */
#include "shim.h"
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

NORETURN void boule_raise(VALUE class, VALUE message);
NORETURN void boule_load_error(VALUE message, VALUE path);
NORETURN void boule_name_error(VALUE message, VALUE name);
NORETURN void boule_frozen_error(VALUE message, VALUE receiver);
void boule_warn(VALUE message, int category, int needs_verbose, const char *file, int line);
long boule_scan_args(int keywords, int count, const VALUE *values, const char *format, VALUE *found, int *given);
VALUE boule_rescue(void *body, VALUE argument, void *handler, VALUE data, int count, const VALUE *classes);
VALUE boule_define_struct(VALUE outer, const char *name, VALUE members);
VALUE boule_define_bare_struct(VALUE outer, const char *name, VALUE parent, void *allocator, VALUE members);
VALUE boule_define_data(VALUE parent, VALUE members);
VALUE rb_ary_new_from_values(long count, const VALUE *values);
VALUE rb_ary_push(VALUE array, VALUE value);
VALUE rb_class_new_instance(int count, const VALUE *values, VALUE class);
VALUE rb_funcallv(VALUE receiver, ID name, int count, const VALUE *values);
VALUE rb_id2sym(ID name);
ID rb_intern(const char *name);
VALUE rb_struct_s_members(VALUE class);
VALUE rb_yield_values2(int count, const VALUE *values);
long boule_array_length(VALUE array);
extern VALUE rb_eFatal;

enum { NIL = 4, KEYWORDS_AS_CALLED = 0, MOST_SCANNED = 32 };

/* Declares `message`, from `format` and what follows it. */
#define FORMAT(formatting)       \
    va_list arguments;           \
    va_start(arguments, format); \
    VALUE message = formatting;  \
    va_end(arguments)
#define MESSAGE FORMAT(rb_vsprintf(format, arguments))

/* Declares `values`, the `count` that follow `last`. */
#define GATHER(last, count)                                                                 \
    VALUE values[(count) > 0 ? (count) : 1];                                                \
    va_list arguments;                                                                      \
    va_start(arguments, last);                                                              \
    for (long index = 0; index < (count); index++) values[index] = va_arg(arguments, VALUE); \
    va_end(arguments)

/* Declares `members`, an Array of Symbols for the names that follow `last`, up to a null. */
#define MEMBERS(last)                                                       \
    VALUE members = rb_ary_new_from_values(0, NULL);                        \
    va_list arguments;                                                      \
    va_start(arguments, last);                                              \
    for (const char *member; (member = va_arg(arguments, const char *));) { \
        rb_ary_push(members, rb_id2sym(rb_intern(member)));                 \
    }                                                                       \
    va_end(arguments)

VALUE rb_sprintf(const char *format, ...) { MESSAGE; return message; }
VALUE rb_str_catf(VALUE string, const char *format, ...) { FORMAT(boule_vformat(string, format, arguments)); return message; }

VALUE rb_enc_sprintf(const void *encoding, const char *format, ...) {
    FORMAT(rb_enc_vsprintf(encoding, format, arguments));
    return message;
}

void rb_enc_raise(const void *encoding, VALUE class, const char *format, ...) {
    FORMAT(rb_enc_vsprintf(encoding, format, arguments));
    boule_raise(class, message);
}

void rb_raise(VALUE class, const char *format, ...) { MESSAGE; boule_raise(class, message); }
void rb_fatal(const char *format, ...) { MESSAGE; boule_raise(rb_eFatal, message); }
void rb_loaderror(const char *format, ...) { MESSAGE; boule_load_error(message, NIL); }
void rb_loaderror_with_path(VALUE path, const char *format, ...) { MESSAGE; boule_load_error(message, path); }
void rb_name_error(ID name, const char *format, ...) { MESSAGE; boule_name_error(message, rb_id2sym(name)); }
void rb_name_error_str(VALUE name, const char *format, ...) { MESSAGE; boule_name_error(message, name); }
void rb_frozen_error_raise(VALUE receiver, const char *format, ...) { MESSAGE; boule_frozen_error(message, receiver); }

void rb_warn(const char *format, ...) { MESSAGE; boule_warn(message, 0, 0, NULL, 0); }
void rb_warning(const char *format, ...) { MESSAGE; boule_warn(message, 0, 1, NULL, 0); }
void rb_category_warn(int category, const char *format, ...) { MESSAGE; boule_warn(message, category, 0, NULL, 0); }
void rb_category_warning(int category, const char *format, ...) { MESSAGE; boule_warn(message, category, 1, NULL, 0); }
void rb_compile_warn(const char *file, int line, const char *format, ...) { MESSAGE; boule_warn(message, 0, 0, file, line); }
void rb_compile_warning(const char *file, int line, const char *format, ...) { MESSAGE; boule_warn(message, 0, 1, file, line); }

void rb_category_compile_warn(int category, const char *file, int line, const char *format, ...) {
    MESSAGE;
    boule_warn(message, category, 0, file, line);
}

void rb_sys_warning(const char *format, ...) {
    int error = errno;
    MESSAGE;
    boule_warn(rb_str_catf(message, ": %s", strerror(error)), 0, 1, NULL, 0);
    errno = error;
}

/* The extension has found itself broken, so nothing of Ruby is trusted to format the message. */
NORETURN void rb_bug(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    fputs("boule: [BUG] in a C extension: ", stderr);
    vfprintf(stderr, format, arguments);
    fputs("\n", stderr);
    va_end(arguments);
    abort();
}

void rb_bug_errno(const char *call, int error) { rb_bug("%s: %s", call, strerror(error)); }

void rb_assert_failure(const char *file, int line, const char *function, const char *expression) {
    rb_bug("%s:%d:%s: assertion failed: %s", file, line, function ? function : "", expression);
}

void rb_assert_failure_detail(const char *file, int line, const char *function, const char *expression, ...) {
    rb_assert_failure(file, line, function, expression);
}

VALUE rb_funcall(VALUE receiver, ID name, int count, ...) { GATHER(count, count); return rb_funcallv(receiver, name, count, values); }
VALUE rb_yield_values(int count, ...) { GATHER(count, count); return rb_yield_values2(count, values); }
VALUE rb_ary_new_from_args(long count, ...) { GATHER(count, count); return rb_ary_new_from_values(count, values); }

VALUE rb_struct_new(VALUE class, ...) {
    int count = (int)boule_array_length(rb_struct_s_members(class));
    GATHER(class, count);
    return rb_class_new_instance(count, values, class);
}

VALUE rb_struct_define(const char *name, ...) { MEMBERS(name); return boule_define_struct(NIL, name, members); }
VALUE rb_struct_define_under(VALUE outer, const char *name, ...) { MEMBERS(name); return boule_define_struct(outer, name, members); }
VALUE rb_data_define(VALUE parent, ...) { MEMBERS(parent); return boule_define_data(parent, members); }

VALUE rb_struct_define_without_accessor(const char *name, VALUE parent, void *allocator, ...) {
    MEMBERS(allocator);
    return boule_define_bare_struct(NIL, name, parent, allocator, members);
}

VALUE rb_struct_define_without_accessor_under(VALUE outer, const char *name, VALUE parent, void *allocator, ...) {
    MEMBERS(allocator);
    return boule_define_bare_struct(outer, name, parent, allocator, members);
}

static int scan(int keywords, int count, const VALUE *values, const char *format, va_list places) {
    VALUE found[MOST_SCANNED];
    long filled = boule_scan_args(keywords, count, values, format, found, &count);
    for (long index = 0; index < filled; index++) {
        VALUE *place = va_arg(places, VALUE *);
        if (place) *place = found[index];
    }
    return count;
}

int rb_scan_args(int count, const VALUE *values, const char *format, ...) {
    va_list places;
    va_start(places, format);
    count = scan(KEYWORDS_AS_CALLED, count, values, format, places);
    va_end(places);
    return count;
}

int rb_scan_args_kw(int keywords, int count, const VALUE *values, const char *format, ...) {
    va_list places;
    va_start(places, format);
    count = scan(keywords, count, values, format, places);
    va_end(places);
    return count;
}

VALUE rb_vrescue2(void *body, VALUE argument, void *handler, VALUE data, va_list classes) {
    va_list counted;
    int count = 0;
    va_copy(counted, classes);
    while (va_arg(counted, VALUE)) count++;
    va_end(counted);
    VALUE values[count + 1];
    for (int index = 0; index <= count; index++) values[index] = va_arg(classes, VALUE);
    return boule_rescue(body, argument, handler, data, count, values);
}

VALUE rb_rescue2(void *body, VALUE argument, void *handler, VALUE data, ...) {
    va_list classes;
    va_start(classes, data);
    VALUE result = rb_vrescue2(body, argument, handler, data, classes);
    va_end(classes);
    return result;
}
