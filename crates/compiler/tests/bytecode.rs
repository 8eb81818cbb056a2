//! Snapshots of the bytecode for the body of one method.

use boule_compiler::{Options, compile};

#[track_caller]
fn check(source: &str, expected: &str) {
    let unit = compile(source.as_bytes(), &Options::default()).unwrap().unit;
    unit.validate().unwrap();
    let listing = unit.children[0].unit().disassemble();
    let expected: Vec<_> = expected.trim().lines().map(str::trim).collect();
    assert_eq!(listing.lines().skip(1).collect::<Vec<_>>(), expected);
}

#[test]
fn operators_read_locals_in_place() {
    check(
        "def f(n) = n < 2 ? n : f(n - 1) + 1",
        "
        locals r1=n
        0000 less_int r2, r1, 2
        0001 jump_unless r2, 0003
        0002 return r1
        0003 sub_int r3, r1, 1
        0004 send r2, r2, r0, f(_)
        0005 add_int r3, r2, 1
        0006 return r3
        ",
    );
}

#[test]
fn a_loop_has_one_backward_jump() {
    check(
        "def f(a, i) = while i < 9 do next if a[i]; a[i] = i += 1 end",
        "
        locals r1=a r2=i
        0000 less_int r3, r2, 9
        0001 jump_unless r3, 0009
        0002 index r3, r1, r2
        0003 jump_if r3, 0008
        0004 move r3, r1
        0005 move r4, r2
        0006 add_int r2, r2, 1
        0007 set_index r3, r4, r2, .[]=(_ _)
        0008 loop 0000
        0009 load_nil r3
        0010 return r3
        ",
    );
}

#[test]
fn a_local_is_copied_before_a_later_operand_changes_it() {
    check(
        "def f(a) = a + (a = 2)",
        "
        locals r1=a
        0000 move r2, r1
        0001 load_int r1, 2
        0002 add r3, r2, r1
        0003 return r3
        ",
    );
}

#[test]
fn a_swap_makes_no_array() {
    check(
        "def f(a, b) = (a, b = b, a; a)",
        "
        locals r1=a r2=b
        0000 move r3, r2
        0001 move r2, r1
        0002 move r1, r3
        0003 return r1
        ",
    );
}

#[test]
fn an_inline_ensure_is_outside_its_handler() {
    check(
        "def f(a) = begin; return 1 if a; g; ensure; h; end",
        "
        locals r1=a
        0000 jump_unless r1, 0004
        0001 load_int r4, 1
        0002 send r5, r5, r0, h()
        0003 return r4
        0004 send r2, r4, r0, g()
        0005 send r4, r4, r0, h()
        0006 return r2
        0007 send r4, r4, r0, h()
        0008 rethrow r3
        ensure 0000...0002 -> 0007 r3
        ensure 0004...0005 -> 0007 r3
        rescuing 0007...0008 r3
        ",
    );
}

#[test]
fn a_block_parameter_is_passed_on_without_a_proc() {
    check(
        "def f(&b) = g { h(&b) }",
        "
        locals r1=b
        0000 send r2, r2, r0, g(&child=0)
        0001 return r2
        == block f :1 (2 registers)
        0000 send r1, r1, r0, h(&given=1)
        0001 return r1
        ",
    );
}

#[test]
fn an_assigned_block_parameter_is_loaded_first() {
    check(
        "def f(&b) = (g(&b); b = nil)",
        "
        locals r1=b
        0000 load_block r1, depth=0
        0001 send r2, r2, r0, g(&r1)
        0002 load_nil r1
        0003 return r1
        ",
    );
}

#[test]
fn new_and_forwarding_have_their_own_instructions() {
    check(
        "def f(...) = [A.new(a: 1), g(...), super]",
        "
        locals r1=...
        0000 get_constant r3, A
        0001 load_int r4, 1
        0002 opt_new r3, r3, r3, .new(a:)
        0003 sendforward r4, r4, r0, g(&inherited)
        0004 invokesuperforward r5, r5, super(&inherited)
        0005 new_array r2, r3, count=3
        0006 return r2
        ",
    );
}

#[test]
fn literal_whens_become_a_switch() {
    check(
        "def f(a) = case a when 1 then 2 when :b then 3 end",
        "
        locals r1=a
        0000 switch r1, 1 -> 0011, :b -> 0013, else 0009
        0001 load_int r2, 1
        0002 move r3, r1
        0003 send r2, r2, r2, ===(_)
        0004 jump_if r2, 0011
        0005 load_literal r2, :b
        0006 move r3, r1
        0007 send r2, r2, r2, ===(_)
        0008 jump_if r2, 0013
        0009 load_nil r2
        0010 return r2
        0011 load_int r2, 2
        0012 return r2
        0013 load_int r2, 3
        0014 return r2
        ",
    );
}
