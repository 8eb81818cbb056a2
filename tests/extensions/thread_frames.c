/* What a sampler on another thread uses. */
#include <ruby.h>
#include <ruby/debug.h>

static VALUE thread_labels(VALUE self, VALUE thread) {
    VALUE frames[32], labels = rb_ary_new();
    int count = rb_profile_thread_frames(thread, 0, 32, frames, NULL);
    for (int index = 0; index < count; index++) rb_ary_push(labels, rb_profile_frame_full_label(frames[index]));
    return labels;
}

void Init_thread_frames(void) { rb_define_global_function("thread_labels", thread_labels, 1); }
