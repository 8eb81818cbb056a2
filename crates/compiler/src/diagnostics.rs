//! Errors, warnings and the source encoding, read through the parts of Prism's C API that its crate does not wrap.

use crate::Options;
use ruby_prism::{Node, ParseResult, ProgramNode};
use ruby_prism_sys::{self as sys, pm_error_level_t, pm_parser_t, pm_warning_level_t};
use std::ffi::{CStr, c_char, c_int, c_void};

/// Source that cannot be compiled.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SyntaxError {
    pub message: String,
    pub class: ErrorClass,
    /// Those that the parser gave on its way to the error.
    pub warnings: Vec<Warning>,
}

/// The exception that Ruby raises for a [`SyntaxError`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorClass {
    Syntax,
    /// A magic comment names an unknown encoding.
    Argument,
    /// The main script's `#!` line does not lead to any Ruby.
    Load,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Warning {
    pub line: i32,
    pub message: String,
    /// Shown only when `$VERBOSE` is true.
    pub verbose: bool,
}

impl SyntaxError {
    pub(crate) fn at(options: &Options, line: i32, message: &str) -> Self {
        Self { message: format!("{}:{line}: {message}", options.file), class: ErrorClass::Syntax, warnings: Vec::new() }
    }
}

impl std::fmt::Display for SyntaxError {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(&self.message)
    }
}

impl std::error::Error for SyntaxError {}

const PLAIN_FORMAT: c_int = 1;

unsafe extern "C" {
    fn pm_parser_encoding_name(parser: *const pm_parser_t) -> *const c_char;
    fn pm_errors_format(parser: *const pm_parser_t, buffer: *mut c_void, format: c_int) -> pm_error_level_t;
    fn pm_prettyprint(buffer: *mut c_void, parser: *const pm_parser_t, node: *const sys::pm_node_t);
    fn pm_buffer_new() -> *mut c_void;
    fn pm_buffer_value(buffer: *const c_void) -> *const u8;
    fn pm_buffer_length(buffer: *const c_void) -> usize;
    fn pm_buffer_free(buffer: *mut c_void);
}

/// What `write` gives, and the text that it has put in one of Prism's buffers.
fn written<T>(write: impl FnOnce(*mut c_void) -> T) -> (T, String) {
    // SAFETY: the buffer is copied before it is freed, and an empty one is not read.
    unsafe {
        let buffer = pm_buffer_new();
        let result = write(buffer);
        let bytes = match pm_buffer_length(buffer) {
            0 => &[],
            len => std::slice::from_raw_parts(pm_buffer_value(buffer), len),
        };
        let text = String::from_utf8_lossy(bytes).into_owned();
        pm_buffer_free(buffer);
        (result, text)
    }
}

/// Invariant: `parser` belongs to `parsed`, so it is alive.
pub(crate) struct Report<'a> {
    parsed: &'a ParseResult<'a>,
    parser: *const pm_parser_t,
}

impl<'a> Report<'a> {
    pub fn of(parsed: &'a ParseResult<'a>) -> Self {
        let Node::ProgramNode { parser, .. } = parsed.node() else { unreachable!("the root is a program") };
        Self { parsed, parser }
    }

    pub fn program(&self, first_line: i32) -> Result<ProgramNode<'a>, SyntaxError> {
        if self.parsed.is_success() {
            return Ok(self.parsed.node().as_program_node().expect("the root is a program"));
        }
        // SAFETY: the parser is alive and has an error.
        let (level, message) = written(|buffer| unsafe { pm_errors_format(self.parser, buffer, PLAIN_FORMAT) });
        let class = match level {
            pm_error_level_t::PM_ERROR_LEVEL_ARGUMENT => ErrorClass::Argument,
            pm_error_level_t::PM_ERROR_LEVEL_LOAD => ErrorClass::Load,
            _ => ErrorClass::Syntax,
        };
        Err(SyntaxError { message, class, warnings: self.warnings(first_line) })
    }

    pub fn tree(&self) -> String {
        let Node::ProgramNode { pointer, .. } = self.parsed.node() else { unreachable!("the root is a program") };
        // SAFETY: the parser and its tree are alive.
        written(|buffer| unsafe { pm_prettyprint(buffer, self.parser, pointer.cast()) }).1
    }

    pub fn encoding(&self) -> Option<String> {
        // SAFETY: the parser is alive, and the names of encodings are static C strings.
        let name = unsafe { CStr::from_ptr(pm_parser_encoding_name(self.parser)) };
        (name != c"UTF-8").then(|| name.to_string_lossy().into_owned())
    }

    pub fn warnings(&self, first_line: i32) -> Vec<Warning> {
        let mut warnings = Vec::new();
        // SAFETY: the parser is alive, and owns the null-terminated list of diagnostics and their messages.
        unsafe {
            let mut warning = sys::pm_parser_warnings_first(self.parser);
            while !warning.is_null() {
                let start = sys::pm_diagnostic_location(warning).start;
                let lines_before = self.parsed.line_offsets().partition_point(|&offset| offset <= start) - 1;
                warnings.push(Warning {
                    line: first_line.wrapping_add(lines_before as i32),
                    message: CStr::from_ptr(sys::pm_diagnostic_message(warning)).to_string_lossy().into_owned(),
                    verbose: sys::pm_diagnostic_warning_level(warning) == pm_warning_level_t::PM_WARNING_LEVEL_VERBOSE,
                });
                warning = sys::pm_diagnostic_next(warning);
            }
        }
        warnings
    }
}
