/* What profilers and debuggers use. */
#include <ruby.h>
#include <ruby/debug.h>
#include <signal.h>
#include <sys/time.h>

static VALUE profile(VALUE self, VALUE limit) {
    VALUE frames[32], result = rb_ary_new();
    int lines[32], count = rb_profile_frames(0, NUM2INT(limit), frames, lines);
    for (int index = 0; index < count; index++) {
        VALUE frame = frames[index];
        rb_ary_push(result, rb_ary_new_from_args(4, rb_profile_frame_full_label(frame), rb_profile_frame_path(frame),
                                                 rb_profile_frame_first_lineno(frame), INT2NUM(lines[index])));
    }
    return result;
}

static VALUE samples;
static rb_postponed_job_handle_t sampling;

static void take_sample(void *unused) {
    VALUE frame;
    if (rb_profile_frames(0, 1, &frame, NULL)) rb_ary_push(samples, rb_profile_frame_full_label(frame));
}

static VALUE state_key;

/* It asks what profilers ask, which may be in the middle of a collection. */
static void on_timer(int signal) {
    if (rb_during_gc() && !SYMBOL_P(rb_gc_latest_gc_info(state_key))) abort();
    rb_postponed_job_trigger(sampling);
}

static VALUE sample_every(VALUE self, VALUE microseconds) {
    struct sigaction action = {.sa_handler = on_timer, .sa_flags = SA_RESTART};
    struct itimerval timer = {{0, NUM2INT(microseconds)}, {0, NUM2INT(microseconds)}};
    state_key = ID2SYM(rb_intern("state"));
    rb_gc_latest_gc_info(state_key); /* The first call allocates in CRuby. */
    if (sigaction(SIGPROF, &action, NULL) || setitimer(ITIMER_PROF, &timer, NULL)) rb_sys_fail("timer");
    return samples;
}

static VALUE interrupted;
static rb_postponed_job_handle_t recording;

static void record_interrupted(void *unused) {
    if (interrupted) rb_ary_push(samples, rb_profile_frame_full_label(interrupted));
}

/* A signal during a collection leaves alone the sample that waits to be recorded. */
static void on_timer_at_once(int signal) {
    if (rb_during_gc()) return;
    if (!rb_profile_frames(0, 1, &interrupted, NULL)) interrupted = 0;
    rb_postponed_job_trigger(recording);
}

/* Asks for the frame in the handler itself. */
static VALUE sample_at_once_every(VALUE self, VALUE microseconds) {
    struct sigaction action = {.sa_handler = on_timer_at_once, .sa_flags = SA_RESTART};
    struct itimerval timer = {{0, NUM2INT(microseconds)}, {0, NUM2INT(microseconds)}};
    recording = rb_postponed_job_preregister(0, record_interrupted, NULL);
    if (sigaction(SIGPROF, &action, NULL) || setitimer(ITIMER_PROF, &timer, NULL)) rb_sys_fail("timer");
    return samples;
}

/* The job runs later, and once however often it was asked for. */
static VALUE request_twice(VALUE self) {
    rb_postponed_job_trigger(sampling);
    rb_postponed_job_trigger(sampling);
    return LONG2NUM(RARRAY_LEN(samples));
}

static void record_event(VALUE tracepoint, void *log) {
    rb_trace_arg_t *event = rb_tracearg_from_tracepoint(tracepoint);
    VALUE entry = rb_ary_new_from_args(3, rb_tracearg_event(event), rb_tracearg_method_id(event), rb_tracearg_lineno(event));
    if (rb_tracearg_event_flag(event) == RUBY_EVENT_RETURN) rb_ary_push(entry, rb_tracearg_return_value(event));
    if (rb_tracearg_event_flag(event) == RUBY_EVENT_RAISE) rb_ary_push(entry, rb_tracearg_raised_exception(event));
    rb_ary_push((VALUE)log, entry);
}

static VALUE traced(VALUE self) {
    VALUE log = rb_ary_new();
    rb_event_flag_t events = RUBY_EVENT_LINE | RUBY_EVENT_CALL | RUBY_EVENT_RETURN | RUBY_EVENT_RAISE;
    VALUE tracepoint = rb_tracepoint_new(Qnil, events, record_event, (void *)log);
    rb_tracepoint_enable(tracepoint);
    rb_ensure(rb_yield, Qnil, rb_tracepoint_disable, tracepoint);
    return log;
}

static void record_call(rb_event_flag_t event, VALUE log, VALUE receiver, ID name, VALUE class) {
    rb_ary_push(log, receiver);
}

static VALUE receivers(VALUE self) {
    VALUE log = rb_ary_new();
    rb_add_event_hook(record_call, RUBY_EVENT_CALL, log);
    rb_yield(Qnil);
    rb_remove_event_hook(record_call);
    return log;
}

static VALUE list_frames(const rb_debug_inspector_t *inspector, void *unused) {
    VALUE locations = rb_debug_inspector_backtrace_locations(inspector), result = rb_ary_new();
    for (long index = 0; index < RARRAY_LEN(locations); index++) {
        rb_ary_push(result, rb_ary_new_from_args(5, RARRAY_AREF(locations, index),
                                                 rb_debug_inspector_frame_self_get(inspector, index),
                                                 rb_debug_inspector_frame_class_get(inspector, index),
                                                 rb_debug_inspector_frame_binding_get(inspector, index),
                                                 rb_debug_inspector_frame_iseq_get(inspector, index)));
    }
    return result;
}

static VALUE inspect_frames(VALUE self) { return rb_debug_inspector_open(list_frames, NULL); }

static struct { VALUE klass; int line, top_line; } births[100];
static int birth_count;

/* It may not allocate. */
static void record_birth(VALUE tracepoint, void *unused) {
    rb_trace_arg_t *event = rb_tracearg_from_tracepoint(tracepoint);
    VALUE object = rb_tracearg_object(event), frames[2];
    int lines[2] = {0, 0};
    if (birth_count == 100 || !RB_TYPE_P(object, T_OBJECT)) return;
    rb_profile_frames(0, 2, frames, lines);
    births[birth_count].klass = RBASIC_CLASS(object);
    births[birth_count].line = NUM2INT(rb_tracearg_lineno(event));
    births[birth_count++].top_line = lines[0] ? lines[0] : lines[1];
}

static VALUE objects_made(VALUE self) {
    VALUE tracepoint = rb_tracepoint_new(Qnil, RUBY_INTERNAL_EVENT_NEWOBJ, record_birth, NULL), list = rb_ary_new();
    birth_count = 0;
    rb_tracepoint_enable(tracepoint);
    rb_ensure(rb_yield, Qnil, rb_tracepoint_disable, tracepoint);
    for (int index = 0; index < birth_count; index++) {
        rb_ary_push(list, rb_ary_new_from_args(3, births[index].klass, INT2NUM(births[index].line), INT2NUM(births[index].top_line)));
    }
    return list;
}

void Init_tools(void) {
    rb_define_global_function("objects_made", objects_made, 0);
    rb_gc_register_mark_object(samples = rb_ary_new());
    sampling = rb_postponed_job_preregister(0, take_sample, NULL);
    rb_define_global_const("SAMPLES", samples);
    rb_define_global_function("profile", profile, 1);
    rb_define_global_function("sample_every", sample_every, 1);
    rb_define_global_function("sample_at_once_every", sample_at_once_every, 1);
    rb_define_global_function("request_twice", request_twice, 0);
    rb_define_global_function("traced", traced, 0);
    rb_define_global_function("receivers", receivers, 0);
    rb_define_global_function("inspect_frames", inspect_frames, 0);
}
