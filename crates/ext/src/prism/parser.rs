//! Runs Prism's C parser, and copies out what it has found.

use ruby_prism_sys::*;
use std::ffi::{CStr, CString, c_char, c_int, c_void};

pub struct Options {
    pub file: Option<CString>,
    pub line: i32,
    pub encoding: Option<CString>,
    pub is_encoding_locked: bool,
    pub freezes_strings: Option<bool>,
    /// A bit for each command-line option that changes the tree.
    pub switches: u8,
    pub version: CString,
    pub is_main: bool,
    pub is_partial: bool,
    pub scopes: Vec<Scope>,
}

pub struct Scope {
    pub locals: Vec<Vec<u8>>,
    /// A bit for each anonymous parameter.
    pub forwarding: u8,
}

pub struct Token {
    pub kind: &'static [u8],
    pub start: usize,
    pub length: usize,
    pub state: usize,
}

pub struct Parsed {
    /// In the form of the Prism that Boule is built with.
    pub serialized: Vec<u8>,
    pub tokens: Vec<Token>,
    /// The type of each, by name, since the serialised form has only its number.
    pub errors: Vec<&'static [u8]>,
    pub warnings: Vec<&'static [u8]>,
}

#[repr(C)]
struct RawToken {
    kind: c_int,
    start: *const u8,
    end: *const u8,
}

type TokenCallback = unsafe extern "C" fn(*mut pm_parser_t, *const RawToken, *mut c_void);

// Public functions of the C library that its Rust bindings leave out.
unsafe extern "C" {
    fn pm_buffer_new() -> *mut c_void;
    fn pm_buffer_free(buffer: *mut c_void);
    fn pm_buffer_value(buffer: *const c_void) -> *const u8;
    fn pm_buffer_length(buffer: *const c_void) -> usize;
    fn pm_serialize(parser: *mut pm_parser_t, node: *mut pm_node_t, buffer: *mut c_void);
    fn pm_parser_lex_callback_set(parser: *mut pm_parser_t, callback: TokenCallback, data: *mut c_void);
    fn pm_parser_lex_state(parser: *const pm_parser_t) -> c_int;
    fn pm_token_type(kind: c_int) -> *const c_char;
}

unsafe extern "C" fn collect_token(parser: *mut pm_parser_t, token: *const RawToken, tokens: *mut c_void) {
    // SAFETY: the parser passes itself, a token in its source, and the Vec that `parse` gave it. Names are static.
    unsafe {
        let RawToken { kind, start, end } = *token;
        (*tokens.cast::<Vec<Token>>()).push(Token {
            kind: CStr::from_ptr(pm_token_type(kind)).to_bytes(),
            start: start.addr().saturating_sub(pm_parser_start(parser).addr()),
            length: end.addr().saturating_sub(start.addr()),
            state: pm_parser_lex_state(parser) as usize,
        });
    }
}

/// # Safety
/// `first` is null, or in a list of a living parser.
unsafe fn type_names(first: *const pm_diagnostic_t) -> Vec<&'static [u8]> {
    let (mut names, mut next) = (Vec::new(), first);
    while !next.is_null() {
        // SAFETY: the caller's promise. Names are static.
        unsafe {
            names.push(CStr::from_ptr(pm_diagnostic_type(next)).to_bytes());
            next = pm_diagnostic_next(next);
        }
    }
    names
}

impl Options {
    /// The result points into `self`, and is for the caller to free.
    fn to_raw(&self) -> *mut pm_options_t {
        // SAFETY: the options are new, and each index is below the count that its list was made with.
        unsafe {
            let raw = pm_options_new();
            self.file.iter().for_each(|file| pm_options_filepath_set(raw, file.as_ptr()));
            self.encoding.iter().for_each(|encoding| pm_options_encoding_set(raw, encoding.as_ptr()));
            self.freezes_strings.iter().for_each(|&freezes| pm_options_frozen_string_literal_set(raw, freezes));
            pm_options_line_set(raw, self.line);
            pm_options_encoding_locked_set(raw, self.is_encoding_locked);
            pm_options_command_line_set(raw, self.switches);
            pm_options_version_set(raw, self.version.as_ptr(), self.version.count_bytes());
            pm_options_main_script_set(raw, self.is_main);
            pm_options_partial_script_set(raw, self.is_partial);
            if !self.scopes.is_empty() && pm_options_scopes_init(raw, self.scopes.len()) {
                for (index, scope) in self.scopes.iter().enumerate() {
                    let raw = pm_options_scope_mut(raw, index);
                    pm_options_scope_init(raw, scope.locals.len());
                    pm_options_scope_forwarding_set(raw, scope.forwarding);
                    for (index, local) in scope.locals.iter().enumerate() {
                        pm_string_init(pm_options_scope_local_mut(raw, index), local.as_ptr(), local.len());
                    }
                }
            }
            raw
        }
    }
}

pub fn parse(source: &[u8], options: &Options, with_tokens: bool) -> Parsed {
    let (raw_options, mut tokens) = (options.to_raw(), Vec::new());
    // SAFETY: the source, options and tokens outlive the parser, and all that is kept is copied before it is freed.
    unsafe {
        let (arena, buffer) = (pm_arena_new(), pm_buffer_new());
        let parser = pm_parser_new(arena, source.as_ptr(), source.len(), raw_options);
        if with_tokens {
            pm_parser_lex_callback_set(parser, collect_token, (&raw mut tokens).cast());
        }
        pm_serialize(parser, pm_parse(parser), buffer);
        let parsed = Parsed {
            serialized: std::slice::from_raw_parts(pm_buffer_value(buffer), pm_buffer_length(buffer)).to_vec(),
            errors: type_names(pm_parser_errors_first(parser)),
            warnings: type_names(pm_parser_warnings_first(parser)),
            tokens,
        };
        pm_buffer_free(buffer);
        pm_parser_free(parser);
        pm_arena_free(arena);
        pm_options_free(raw_options);
        parsed
    }
}
