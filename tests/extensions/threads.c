/* Running without the lock. */
#include <errno.h>
#include <poll.h>
#include <ruby.h>
#include <ruby/thread.h>
#include <unistd.h>

struct wait {
    int input, wake[2];
    char byte;
};

static int unblockings;

static void *await_byte(void *data) {
    struct wait *wait = data;
    struct pollfd either[] = {{wait->input, POLLIN}, {wait->wake[0], POLLIN}};
    while (poll(either, 2, -1) < 0 && errno == EINTR) {}
    return either[0].revents && read(wait->input, &wait->byte, 1) == 1 ? wait : NULL;
}

static void unblock(void *data) {
    unblockings++;
    if (write(((struct wait *)data)->wake[1], "!", 1) < 0) abort();
}

static VALUE wait_unlocked(VALUE data) {
    struct wait *wait = rb_thread_call_without_gvl(await_byte, (void *)data, unblock, (void *)data);
    return wait ? rb_str_new(&wait->byte, 1) : ID2SYM(rb_intern("woken"));
}

static VALUE close_pipe(VALUE data) {
    struct wait *wait = (struct wait *)data;
    close(wait->wake[0]);
    close(wait->wake[1]);
    return Qnil;
}

static VALUE read_unlocked(VALUE self, VALUE descriptor) {
    struct wait wait = {NUM2INT(descriptor)};
    if (pipe(wait.wake)) rb_sys_fail("pipe");
    return rb_ensure(wait_unlocked, (VALUE)&wait, close_pipe, (VALUE)&wait);
}

static VALUE was_unblocked(VALUE self) {
    int count = unblockings;
    unblockings = 0;
    return count ? Qtrue : Qfalse;
}

static void *await_signal(void *unused) {
    poll(NULL, 0, -1);
    return NULL;
}

static VALUE pause_unlocked(VALUE self) {
    for (;;) rb_thread_call_without_gvl(await_signal, NULL, RUBY_UBF_IO, NULL);
    return Qnil;
}

struct calls {
    VALUE results;
    long count, index;
    int state;
};

static VALUE yield_index(VALUE data) {
    struct calls *calls = (struct calls *)data;
    return rb_ary_push(calls->results, rb_yield(LONG2NUM(calls->index)));
}

/* Nothing may be raised out of a function that has taken the lock back. */
static void *with_lock(void *data) {
    rb_protect(yield_index, (VALUE)data, &((struct calls *)data)->state);
    return NULL;
}

static void *without_lock(void *data) {
    struct calls *calls = data;
    for (; calls->index < calls->count && !calls->state; calls->index++) rb_thread_call_with_gvl(with_lock, calls);
    return NULL;
}

static VALUE call_back(VALUE self, VALUE count) {
    struct calls calls = {rb_ary_new(), NUM2LONG(count)};
    rb_thread_call_without_gvl(without_lock, &calls, NULL, NULL);
    if (calls.state) rb_jump_tag(calls.state);
    return calls.results;
}

static void *fail_to_close(void *unused) {
    close(-1);
    return NULL;
}

static VALUE fail_unlocked(VALUE self) {
    rb_thread_call_without_gvl(fail_to_close, NULL, NULL, NULL);
    rb_sys_fail("close");
}

static VALUE spin(VALUE self) {
    for (;;) rb_thread_check_ints();
    return Qnil;
}

static VALUE call(void *callable) { return rb_funcall((VALUE)callable, rb_intern("call"), 0); }
static VALUE start_thread(VALUE self, VALUE callable) { return rb_thread_create(call, (void *)callable); }

void Init_threads(void) {
    rb_define_global_function("read_unlocked", read_unlocked, 1);
    rb_define_global_function("unblocked?", was_unblocked, 0);
    rb_define_global_function("pause_unlocked", pause_unlocked, 0);
    rb_define_global_function("call_back", call_back, 1);
    rb_define_global_function("fail_unlocked", fail_unlocked, 0);
    rb_define_global_function("spin", spin, 0);
    rb_define_global_function("start_thread", start_thread, 1);
}
