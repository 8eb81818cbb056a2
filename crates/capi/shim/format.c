/* `rb_sprintf` and its kin: C's conversions, and PRIsVALUE for an object. */
#include "shim.h"
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

VALUE rb_str_cat(VALUE string, const char *bytes, long length);
void rb_str_modify_expand(VALUE string, long more);
void rb_str_set_len(VALUE string, long length);
char *boule_string_bytes(VALUE string);
long boule_string_length(VALUE string);
void boule_append_object(VALUE string, VALUE object, int inspects, long width, long precision);

/* One conversion, with its stars filled in. A negative precision is none. */
struct conversion {
    char flags[8], size[3], letter;
    int width, precision;
};

static const char *parse(const char *at, struct conversion *conversion, va_list *arguments) {
    char *end;
    size_t flags = strspn(at, "-+ #0'"), size;
    *conversion = (struct conversion){.precision = -1};
    memcpy(conversion->flags, at, flags < sizeof conversion->flags ? flags : sizeof conversion->flags - 1);
    at += flags;
    if (*at == '*') {
        conversion->width = va_arg(*arguments, int);
        at++;
    } else if (*at >= '1' && *at <= '9') {
        conversion->width = (int)strtol(at, &end, 10);
        at = end;
    }
    if (at[0] == '.' && at[1] == '*') {
        conversion->precision = va_arg(*arguments, int);
        at += 2;
    } else if (*at == '.') {
        conversion->precision = 0;
        for (at++; *at >= '0' && *at <= '9'; at++) conversion->precision = conversion->precision * 10 + *at - '0';
    }
    size = strspn(at, "hlLqjzt");
    memcpy(conversion->size, at, size < 2 ? size : 2);
    conversion->letter = at[size];
    return at + size + (at[size] != '\0');
}

static void append_printed(VALUE string, const char *format, ...) {
    char brief[128];
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(brief, sizeof brief, format, arguments);
    va_end(arguments);
    if (length < (int)sizeof brief) {
        rb_str_cat(string, brief, length < 0 ? 0 : length);
        return;
    }
    long start = boule_string_length(string);
    rb_str_modify_expand(string, length);
    va_start(arguments, format);
    vsnprintf(boule_string_bytes(string) + start, (size_t)length + 1, format, arguments);
    va_end(arguments);
    rb_str_set_len(string, start + length);
}

static void append_converted(VALUE string, struct conversion *conversion, va_list *arguments) {
    char format[24], letter = conversion->letter;
    int is_wide = conversion->size[0] && conversion->size[0] != 'h';
    const char *flags = conversion->flags;
    snprintf(format, sizeof format, "%%%s*.*%s%c", flags, conversion->size, letter);
#define APPEND(argument) append_printed(string, format, conversion->width, conversion->precision, argument)
    if (strchr("diouxX", letter) && is_wide) {
        APPEND(va_arg(*arguments, long));
    } else if (strchr("diouxXc", letter)) {
        APPEND(va_arg(*arguments, int));
    } else if (strchr("aAeEfFgG", letter) && conversion->size[0] == 'L') {
        APPEND(va_arg(*arguments, long double));
    } else if (strchr("aAeEfFgG", letter)) {
        APPEND(va_arg(*arguments, double));
    } else if (letter == 's') {
        const char *text = va_arg(*arguments, const char *);
        APPEND(text ? text : "(null)");
    } else if (letter == 'p') {
        APPEND(va_arg(*arguments, void *));
    } else {
        rb_str_cat(string, &letter, 1);
    }
}

VALUE boule_vformat(VALUE string, const char *format, va_list given) {
    va_list arguments;
    struct conversion conversion;
    va_copy(arguments, given);
    while (*format) {
        size_t plain = strcspn(format, "%");
        rb_str_cat(string, format, (long)plain);
        if (!format[plain]) break;
        format = parse(format + plain + 1, &conversion, &arguments);
        /* PRIsVALUE is "li" and a vertical tab. */
        if (conversion.letter == 'i' && *format == '\v') {
            long width = strchr(conversion.flags, '-') ? -labs(conversion.width) : conversion.width;
            int inspects = strchr(conversion.flags, '+') != NULL;
            boule_append_object(string, va_arg(arguments, VALUE), inspects, width, conversion.precision);
            format++;
        } else if (conversion.letter) {
            append_converted(string, &conversion, &arguments);
        }
    }
    va_end(arguments);
    return string;
}

VALUE rb_enc_vsprintf(const void *encoding, const char *format, va_list arguments) {
    return boule_vformat(rb_enc_str_new(NULL, 0, encoding), format, arguments);
}

VALUE rb_vsprintf(const char *format, va_list arguments) {
    return rb_enc_vsprintf(NULL, format, arguments);
}

VALUE rb_str_vcatf(VALUE string, const char *format, va_list arguments) {
    return boule_vformat(string, format, arguments);
}

int ruby_vsnprintf(char *buffer, size_t size, const char *format, va_list arguments) {
    return vsnprintf(buffer, size, format, arguments);
}

int ruby_snprintf(char *buffer, size_t size, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(buffer, size, format, arguments);
    va_end(arguments);
    return length;
}
