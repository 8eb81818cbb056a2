//! What `compile` reports besides instructions, and how it treats `eval` and deep source.

use boule_compiler::{ErrorClass, Options, compile};

fn options() -> Options {
    Options { file: "f.rb".into(), ..Options::default() }
}

fn eval_in(method: &str, code: &str) -> Result<String, String> {
    let script = compile(method.as_bytes(), &options()).unwrap().unit;
    let scopes = vec![script.children[0].unit().clone()];
    let unit = compile(code.as_bytes(), &Options { scopes, ..options() }).map_err(|error| error.message)?.unit;
    unit.validate().unwrap();
    Ok(unit.disassemble())
}

#[test]
fn a_syntax_error_shows_its_line() {
    let error = compile(b"x = 1 1", &options()).unwrap_err();
    let expected =
        "f.rb:1: syntax error found\n> 1 | x = 1 1\n    |       ^ unexpected integer, expecting end-of-input\n";
    assert_eq!(error.message, expected);
}

#[test]
fn an_unknown_encoding_is_an_argument_error() {
    assert_eq!(compile(b"# encoding: none\n", &options()).unwrap_err().class, ErrorClass::Argument);
}

#[test]
fn data_starts_after_the_end_marker() {
    assert_eq!(compile(b"1\n__END__\ndata", &options()).unwrap().data_offset, Some(10));
}

#[test]
fn warnings_have_a_line_and_a_level() {
    let warnings = compile(b"\nif (a = 1) then a end", &options()).unwrap().warnings;
    assert_eq!((warnings[0].line, warnings[0].verbose), (2, false));
}

#[test]
fn deep_source_is_an_error() {
    for source in ["1".to_owned() + &"+1".repeat(500_000), "!".repeat(20_000) + "a"] {
        assert_eq!(compile(source.as_bytes(), &options()).unwrap_err().class, ErrorClass::Syntax);
    }
}

#[test]
fn eval_reaches_the_variables_of_its_binding() {
    let listing = eval_in("def f(a, b) end", "c = b").unwrap();
    assert!(listing.contains("locals r1=c\n0000 get_outer r1, r2, depth=1"), "{listing}");
}

#[test]
fn eval_forwards_anonymous_parameters() {
    assert!(eval_in("def f(*, **, &) end", "g(*, **, &)").unwrap().contains("g(* ** &given=1)"));
    assert!(eval_in("def f(...) end", "g(...)").unwrap().contains("sendforward"));
    assert!(eval_in("def f(a, k: 1) end", "super").unwrap().contains("super(_ k: &inherited)"));
}

#[test]
fn eval_cannot_break_out() {
    assert!(eval_in("def f; end", "break").unwrap_err().contains("break"));
}
