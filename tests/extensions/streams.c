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

void Init_streams(void) {
    rb_define_global_function("read_directly", read_directly, 1);
    rb_define_global_function("write_directly", write_directly, 2);
    rb_define_global_function("readable_within?", is_readable_within, 2);
    rb_define_global_function("copy_lines", copy_lines, 2);
    rb_define_global_function("open_directly", open_directly, 1);
}
