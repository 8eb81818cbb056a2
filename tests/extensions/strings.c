/* Strings' bytes, and their encodings. */
#include <ruby.h>
#include <ruby/encoding.h>

static VALUE letters(VALUE self, VALUE length) {
    VALUE string = rb_utf8_str_new(NULL, NUM2LONG(length));
    for (long index = 0; index < RSTRING_LEN(string); index++) RSTRING_PTR(string)[index] = 'a' + index % 26;
    return string;
}

static VALUE poke(VALUE self, VALUE string, VALUE index, VALUE byte) {
    rb_str_modify(string);
    RSTRING_PTR(string)[NUM2LONG(index)] = NUM2CHR(byte);
    return string;
}

/* The bytes are written past the end, and only then counted. */
static VALUE pad(VALUE self, VALUE string, VALUE count) {
    rb_str_modify_expand(string, NUM2LONG(count));
    memset(RSTRING_END(string), '.', NUM2LONG(count));
    rb_str_set_len(string, RSTRING_LEN(string) + NUM2LONG(count));
    return string;
}

static VALUE write_around_block(VALUE self, VALUE capacity) {
    VALUE string = rb_str_buf_new(NUM2LONG(capacity));
    char *bytes = RSTRING_PTR(string);
    memcpy(bytes, "before ", 7);
    rb_yield(Qnil);
    memcpy(bytes + 7, "after", 5);
    rb_str_set_len(string, 12);
    return string;
}

static VALUE resize(VALUE self, VALUE string, VALUE length) { return rb_str_resize(string, NUM2LONG(length)); }
static VALUE c_length(VALUE self, VALUE string) { return SIZET2NUM(strlen(StringValueCStr(string))); }

static VALUE locking(VALUE self, VALUE string) {
    return rb_ensure(rb_yield, rb_str_locktmp(string), rb_str_unlocktmp, string);
}

static VALUE labelled(VALUE self, VALUE bytes, VALUE encoding) {
    return rb_enc_str_new(RSTRING_PTR(bytes), RSTRING_LEN(bytes), rb_to_encoding(encoding));
}

static VALUE relabel(VALUE self, VALUE string, VALUE name) {
    return rb_enc_associate_index(string, rb_enc_find_index(StringValueCStr(name)));
}

static VALUE converted(VALUE self, VALUE string, VALUE encoding) {
    return rb_str_conv_enc(string, NULL, rb_to_encoding(encoding));
}

static VALUE encoding_facts(VALUE self, VALUE string) {
    rb_encoding *encoding = rb_enc_get(string);
    int range = rb_enc_str_coderange(string);
    const char *validity = range == ENC_CODERANGE_7BIT ? "ascii" : range == ENC_CODERANGE_VALID ? "valid" : "broken";
    return rb_sprintf("%s, %d to %d bytes, %s", rb_enc_name(encoding), rb_enc_mbminlen(encoding),
                      rb_enc_mbmaxlen(encoding), validity);
}

static VALUE reversed(VALUE self, VALUE string) {
    rb_encoding *encoding = rb_enc_get(string);
    VALUE result = rb_enc_str_new(NULL, 0, encoding);
    int length;
    for (const char *at = RSTRING_PTR(string); at < RSTRING_END(string); at += length) {
        unsigned code = rb_enc_codepoint_len(at, RSTRING_END(string), &length, encoding);
        result = rb_str_append(rb_enc_uint_chr(code, encoding), result);
    }
    return result;
}

static VALUE common_encoding(VALUE self, VALUE left, VALUE right) {
    return rb_enc_from_encoding(rb_enc_check(left, right));
}

void Init_strings(void) {
    rb_define_global_function("letters", letters, 1);
    rb_define_global_function("poke", poke, 3);
    rb_define_global_function("pad", pad, 2);
    rb_define_global_function("write_around_block", write_around_block, 1);
    rb_define_global_function("resize", resize, 2);
    rb_define_global_function("c_length", c_length, 1);
    rb_define_global_function("locking", locking, 1);
    rb_define_global_function("labelled", labelled, 2);
    rb_define_global_function("relabel", relabel, 2);
    rb_define_global_function("converted", converted, 2);
    rb_define_global_function("encoding_facts", encoding_facts, 1);
    rb_define_global_function("reversed", reversed, 1);
    rb_define_global_function("common_encoding", common_encoding, 2);
}
