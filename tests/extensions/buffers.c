#include <ruby.h>
#include <ruby/fiber/scheduler.h>
#include <ruby/io/buffer.h>

static char digits[] = "0123456789";

static VALUE over_digits(VALUE self) { return rb_io_buffer_new(digits, 10, RB_IO_BUFFER_EXTERNAL); }
static VALUE digits_now(VALUE self) { return rb_str_new_cstr(digits); }
static VALUE lock(VALUE self, VALUE buffer) { return rb_io_buffer_lock(buffer); }
static VALUE try_unlock(VALUE self, VALUE buffer) { return INT2FIX(rb_io_buffer_try_unlock(buffer)); }

static VALUE contents(VALUE self, VALUE buffer) {
    const void *start;
    size_t size;
    rb_io_buffer_get_bytes_for_reading(buffer, &start, &size);
    return rb_str_new(start, size);
}

static VALUE fill(VALUE self, VALUE buffer) {
    void *start;
    size_t size;
    rb_io_buffer_get_bytes_for_writing(buffer, &start, &size);
    memset(start, 'x', size);
    rb_io_buffer_clear(buffer, '-', 1, 2);
    return buffer;
}

static VALUE read_through(VALUE self, VALUE scheduler, VALUE io) {
    char bytes[8];
    VALUE result = rb_fiber_scheduler_io_read_memory(scheduler, io, bytes, sizeof bytes, 1);
    return result == Qundef ? ID2SYM(rb_intern("no_hook")) : rb_str_new(bytes, NUM2LONG(result));
}

static VALUE set_status(VALUE self, VALUE bits, VALUE pid) {
    rb_last_status_set(NUM2INT(bits), NUM2INT(pid));
    return rb_last_status_get();
}

void Init_buffers(void) {
    rb_define_global_function("over_digits", over_digits, 0);
    rb_define_global_function("digits_now", digits_now, 0);
    rb_define_global_function("lock", lock, 1);
    rb_define_global_function("try_unlock", try_unlock, 1);
    rb_define_global_function("contents", contents, 1);
    rb_define_global_function("fill", fill, 1);
    rb_define_global_function("read_through", read_through, 2);
    rb_define_global_function("set_status", set_status, 2);
}
