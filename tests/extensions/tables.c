/* st_table, keyed by numbers and by C strings. */
#include <ruby.h>
#include <ruby/util.h>

static int append_pair(st_data_t key, st_data_t value, st_data_t list) {
    rb_ary_push(list, rb_assoc_new(LONG2NUM(key), LONG2NUM(value)));
    return ST_CONTINUE;
}

static int keep_multiples(st_data_t key, st_data_t value, st_data_t step) { return key % step ? ST_DELETE : ST_CONTINUE; }

/* The squares of the multiples of `step`, but for 0, which is deleted and goes in again last. */
static VALUE squares(VALUE self, VALUE count, VALUE step) {
    st_table *table = st_init_numtable();
    st_data_t key = 0, value;
    for (long number = 0; number < NUM2LONG(count); number++) st_insert(table, number, number * number);
    st_foreach(table, keep_multiples, NUM2LONG(step));
    if (st_delete(table, &key, &value)) st_insert(table, key, value);

    st_table *copy = st_copy(table);
    st_free_table(table);
    VALUE list = rb_ary_new();
    st_foreach(copy, append_pair, list);
    rb_ary_push(list, SIZET2NUM(copy->num_entries));
    rb_ary_push(list, st_lookup(copy, 1, &value) ? Qtrue : Qfalse);
    st_free_table(copy);
    return list;
}

static int count_word(st_data_t *key, st_data_t *count, st_data_t unused, int exists) {
    if (!exists) *key = (st_data_t)ruby_strdup((char *)*key);
    *count = exists ? *count + 1 : 1;
    return ST_CONTINUE;
}

static VALUE tally_ignoring_case(VALUE self, VALUE words) {
    st_table *table = st_init_strcasetable();
    for (long index = 0; index < RARRAY_LEN(words); index++) {
        VALUE word = RARRAY_AREF(words, index);
        st_update(table, (st_data_t)StringValueCStr(word), count_word, 0);
    }
    VALUE tally = rb_hash_new();
    for (st_data_t word, count; st_shift(table, &word, &count); xfree((char *)word)) {
        rb_hash_aset(tally, rb_str_new_cstr((char *)word), LONG2NUM(count));
    }
    st_free_table(table);
    return tally;
}

static int compare_last_digits(st_data_t left, st_data_t right) { return left % 10 != right % 10; }
static st_index_t parity(st_data_t key) { return key % 2; }
static const struct st_hash_type by_last_digit = {compare_last_digits, parity};

static VALUE first_and_last_by_digit(VALUE self, VALUE numbers) {
    st_table *table = st_init_table(&by_last_digit);
    for (long index = 0; index < RARRAY_LEN(numbers); index++) {
        st_data_t number = NUM2LONG(RARRAY_AREF(numbers, index));
        st_insert(table, number, number);
    }
    VALUE list = rb_ary_new();
    st_foreach(table, append_pair, list);
    st_free_table(table);
    return list;
}

static int delete_if_block_agrees(VALUE key, VALUE value, VALUE unused) {
    return RTEST(rb_yield(value)) ? ST_DELETE : ST_CONTINUE;
}

static VALUE prune(VALUE self, VALUE hash) {
    rb_hash_foreach(hash, delete_if_block_agrees, Qnil);
    return hash;
}

void Init_tables(void) {
    rb_define_global_function("squares", squares, 2);
    rb_define_global_function("tally_ignoring_case", tally_ignoring_case, 1);
    rb_define_global_function("first_and_last_by_digit", first_and_last_by_digit, 1);
    rb_define_global_function("prune", prune, 1);
}
