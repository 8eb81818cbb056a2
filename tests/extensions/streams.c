/* IO objects, and their descriptors. */
#include <errno.h>
#include <fcntl.h>
#include <ruby.h>
#include <ruby/io.h>
#include <unistd.h>

static VALUE read_directly(VALUE self, VALUE io) {
    rb_io_t *stream;
    char bytes[64];
    ssize_t count;
    GetOpenFile(io, stream);
    rb_io_check_readable(stream);
    rb_io_set_nonblock(stream);
    while ((count = read(rb_io_descriptor(io), bytes, sizeof bytes)) < 0) {
        if (!rb_io_maybe_wait_readable(errno, io, Qnil)) rb_sys_fail("read");
    }
    return rb_str_new(bytes, count);
}

static VALUE write_directly(VALUE self, VALUE io, VALUE text) {
    rb_io_t *stream;
    GetOpenFile(io, stream);
    rb_io_check_writable(stream);
    rb_io_flush(io);
    return SSIZET2NUM(write(rb_io_descriptor(io), RSTRING_PTR(text), RSTRING_LEN(text)));
}

static VALUE is_readable_within(VALUE self, VALUE io, VALUE seconds) {
    return RTEST(rb_io_wait(io, INT2NUM(RUBY_IO_READABLE), seconds)) ? Qtrue : Qfalse;
}

static VALUE copy_lines(VALUE self, VALUE from, VALUE to) {
    for (VALUE line; !NIL_P(line = rb_io_gets(from));) rb_io_write(to, line);
    return rb_io_close(from);
}

static VALUE open_directly(VALUE self, VALUE path) {
    int descriptor = rb_cloexec_open(StringValueCStr(path), O_RDONLY, 0);
    if (descriptor < 0) rb_sys_fail_str(path);
    rb_update_max_fd(descriptor);
    return rb_io_fdopen(descriptor, O_RDONLY, RSTRING_PTR(path));
}

#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

/* The way that older extensions make a stream of their own class. */
static VALUE wrap_descriptor(VALUE self, VALUE klass, VALUE descriptor) {
    VALUE io = rb_obj_alloc(klass);
    rb_io_t *stream;
    MakeOpenFile(io, stream);
    stream->fd = NUM2INT(descriptor);
    stream->pathv = rb_str_new_cstr("wrapped");
    stream->mode = FMODE_WRITABLE | FMODE_SYNC;
    return io;
}

static VALUE adjust(VALUE self, VALUE io) {
    rb_io_t *stream;
    GetOpenFile(io, stream);
    stream->lineno += 10;
    rb_yield(io);
    stream->mode |= FMODE_SYNC | FMODE_BINMODE;
    return io;
}

static VALUE write_buffered(VALUE self, VALUE io, VALUE text) {
    return SSIZET2NUM(rb_io_bufwrite(io, RSTRING_PTR(text), RSTRING_LEN(text)));
}

static void yield_path(const char *path, VALUE argument, void *encoding) {
    rb_yield_values(2, rb_str_new_cstr(path), argument);
}

static VALUE each_match(VALUE self, VALUE pattern) {
    rb_glob(StringValueCStr(pattern), yield_path, INT2FIX(7));
    return Qnil;
}

static VALUE find_file(VALUE self, VALUE name) { return rb_find_file(name); }

void Init_streams(void) {
    rb_define_global_function("wrap_descriptor", wrap_descriptor, 2);
    rb_define_global_function("adjust", adjust, 1);
    rb_define_global_function("write_buffered", write_buffered, 2);
    rb_define_global_function("each_match", each_match, 1);
    rb_define_global_function("find_file", find_file, 1);
    rb_define_global_function("read_directly", read_directly, 1);
    rb_define_global_function("write_directly", write_directly, 2);
    rb_define_global_function("readable_within?", is_readable_within, 2);
    rb_define_global_function("copy_lines", copy_lines, 2);
    rb_define_global_function("open_directly", open_directly, 1);
}
