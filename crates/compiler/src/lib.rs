//! Compiles Ruby source to bytecode, in one walk of Prism's tree. Knows no runtime.
//!
//! Every expression is compiled towards a [`registers::Dest`]. A destination that is a local is written
//! only by the last instruction on each path, so the expression can still read the old value.

/// Matches a node by its `as_*` conversions.
macro_rules! match_node {
    ($node:ident { $($cast:ident($binding:pat) => $body:expr,)* _ => $otherwise:expr $(,)? }) => {
        $(if let Some($binding) = $node.$cast() { $body } else)* { $otherwise }
    };
}

mod arguments;
mod assignment;
mod block_argument;
mod call;
mod collection;
mod condition;
mod coverage;
mod defined;
mod definition;
mod diagnostics;
mod effects;
mod emit;
mod exception;
mod expression;
mod jump;
mod literal;
mod node_id;
mod parameters;
mod pattern;
mod place;
mod places;
mod precompile;
mod regexp_delimiter;
mod registers;
mod scope;
mod shareable;
mod statement;
mod string;

use boule_bytecode::{SharedUnit, Unit, UnitKind};
use ruby_prism::{CommandLineFlag, ScopeForwardingFlag};
use scope::{Compiler, Scope};
use std::sync::Arc;

pub use coverage::{Choice, Probe, Probing, Span};
pub use diagnostics::{ErrorClass, SyntaxError, Warning};
pub use precompile::precompile;

#[derive(Clone, Debug)]
pub struct Options {
    pub file: String,
    pub first_line: i32,
    /// What backtraces call the outermost unit.
    pub label: String,
    /// The source encoding unless a magic comment names another. `None` is UTF-8.
    pub encoding: Option<String>,
    pub is_main_script: bool,
    /// Those of the command line's letters `aelnpx` that were given: they change what the main script means.
    pub switches: String,
    pub is_core: bool,
    /// Holds unless a magic comment says otherwise. With neither, literals are chilled.
    pub frozen_string_literal: Option<bool>,
    /// Frozen and chilled String literals remember where they are written.
    pub places_literals: bool,
    /// Becomes [`boule_bytecode::Source::script`].
    pub script: Option<Arc<[u8]>>,
    /// For `eval`, the enclosing units, innermost first.
    pub scopes: Vec<SharedUnit>,
    /// The lowest safe address of the machine stack, or 0 if that is not known.
    pub stack_limit: usize,
    pub probing: Option<Probing>,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            file: String::new(),
            first_line: 1,
            label: "<main>".into(),
            encoding: None,
            is_main_script: false,
            switches: String::new(),
            is_core: false,
            frozen_string_literal: None,
            places_literals: false,
            script: None,
            scopes: Vec::new(),
            stack_limit: 0,
            probing: None,
        }
    }
}

#[derive(Debug)]
pub struct RegexpLiteral {
    pub source: boule_bytecode::Text,
    pub options: u32,
    pub line: i32,
    /// It is only the text between two interpolations.
    pub is_part: bool,
}

#[derive(Debug)]
pub struct Compiled {
    /// For the caller to check: only the runtime knows which are valid.
    pub regexps: Vec<RegexpLiteral>,
    pub unit: SharedUnit,
    /// The bytes that `unit` was loaded from.
    pub image: Vec<u8>,
    /// Where the text after `__END__` starts.
    pub data_offset: Option<usize>,
    pub warnings: Vec<Warning>,
    /// By their numbers.
    pub probes: Vec<Probe>,
}

/// Prism limits nesting by count, not by stack. This is enough for it to reach that limit.
const PARSER_STACK: usize = 16 << 20;
const PARSER_STACK_PER_BYTE: usize = 1 << 10;
/// Kept free for the calls made between two checks of the depth.
const STACK_MARGIN: usize = 64 << 10;
const ASSUMED_STACK: usize = 512 << 10;

/// What is left of the machine stack, if that is enough to parse `source` on.
pub fn stack_to_parse(source: &[u8], stack_limit: usize) -> Option<usize> {
    let available = match stack_limit {
        0 => ASSUMED_STACK,
        limit => stack_address().saturating_sub(limit),
    };
    let needed = source.len().saturating_mul(PARSER_STACK_PER_BYTE).min(PARSER_STACK) + 4 * STACK_MARGIN;
    (available >= needed).then_some(available)
}

/// Runs `work` on a machine stack that is enough for any source.
pub fn on_large_stack<T: Send>(work: impl FnOnce() -> T + Send) -> std::io::Result<T> {
    std::thread::scope(|threads| {
        let thread = std::thread::Builder::new().stack_size(2 * PARSER_STACK).spawn_scoped(threads, work)?;
        Ok(thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    })
}

pub fn compile(source: &[u8], options: &Options) -> Result<Compiled, SyntaxError> {
    if let Some(available) = stack_to_parse(source, options.stack_limit) {
        let compiled = compile_within(source, options, available);
        if !compiled.as_ref().is_err_and(|error| error.message.ends_with(scope::TOO_DEEP)) {
            return compiled;
        }
    }
    on_large_stack(|| compile_within(source, options, 2 * PARSER_STACK - STACK_MARGIN))
        .map_err(|error| SyntaxError::at(options, options.first_line, &format!("no stack to parse on: {error}")))?
}

/// Prism's picture of the source's tree. Only if it `tolerates_errors` does source that is not Ruby have one.
pub fn describe_tree(source: &[u8], options: &Options, tolerates_errors: bool) -> Result<String, SyntaxError> {
    on_large_stack(|| {
        let parse_options = parse_options(options);
        let parsed = ruby_prism::parse_with_options(source, &parse_options);
        let report = diagnostics::Report::of(&parsed);
        if !tolerates_errors {
            report.program(options.first_line)?;
        }
        Ok(report.tree())
    })
    .map_err(|error| SyntaxError::at(options, options.first_line, &format!("no stack to parse on: {error}")))?
}

fn stack_address() -> usize {
    let marker = 0u8;
    std::hint::black_box(&raw const marker).addr()
}

fn compile_within(source: &[u8], options: &Options, stack: usize) -> Result<Compiled, SyntaxError> {
    let parse_options = parse_options(options);
    let stack_limit = stack_address().saturating_sub(stack) + STACK_MARGIN;
    let parsed = ruby_prism::parse_with_options(source, &parse_options);
    let unescaped = parsed.is_failure().then(|| regexp_delimiter::unescaped(source, &parsed, stack_limit)).flatten();
    let source = unescaped.as_deref().unwrap_or(source);
    let parsed = if unescaped.is_some() { ruby_prism::parse_with_options(source, &parse_options) } else { parsed };
    let amended =
        parsed.is_failure().then(|| block_argument::parenthesised(source, &parse_options, stack_limit)).flatten();
    let added = amended.as_ref().map_or(0, |amended| amended.len() - source.len());
    let parsed = amended.as_ref().map_or(parsed, |amended| ruby_prism::parse_with_options(amended, &parse_options));
    let report = diagnostics::Report::of(&parsed);
    let program = report.program(options.first_line)?;
    let mut compiler = Compiler::new(options, report.encoding(), stack_limit);
    let outermost = compiler.program(&program)?;
    let image = compiler.assembler.finish(outermost, &options.file, compiler.encoding.as_deref(), options.is_core);
    let data_offset = parsed.data_loc().map(|data| {
        let marker = data.as_slice().iter().position(|&byte| byte == b'\n');
        marker.map_or(source.len(), |newline| data.start() as usize - added + newline + 1)
    });
    let warnings = [report.warnings(options.first_line), compiler.warnings].concat();
    Ok(Compiled {
        regexps: compiler.regexps,
        unit: SharedUnit::load(&image, options.script.clone()),
        image,
        data_offset,
        warnings,
        probes: compiler.probes,
    })
}

fn parse_options(options: &Options) -> ruby_prism::ParseOptions {
    use CommandLineFlag::{A, E, L, N, P, X};
    let switches = "aelnpx".chars().zip([A, E, L, N, P, X]).filter(|&(letter, _)| options.switches.contains(letter));
    let mut parse = ruby_prism::Options::default()
        .version(ruby_prism::Version::CRuby4_0)
        .filepath(&options.file.replace('\0', ""))
        .line(options.first_line)
        .main_script(options.is_main_script)
        .command_line(switches.map(|(_, flag)| flag).collect())
        .frozen_string_literal(options.frozen_string_literal);
    if let Some(encoding) = &options.encoding {
        parse = parse.encoding(encoding);
    }
    if !options.scopes.is_empty() {
        // The last scope receives the variables that the evaluated code declares.
        let enclosing = options.scopes.iter().rev().map(|unit| parser_scope(unit));
        parse = parse.scopes(enclosing.chain([ruby_prism::Scope::default()]).collect());
    }
    parse.build()
}

fn parser_scope(unit: &Unit) -> ruby_prism::Scope {
    let names = || unit.locals.iter().map(|&name| unit.name(name));
    let forwarding = names().filter(|_| unit.kind == UnitKind::Method).filter_map(|name| match name.bytes {
        Scope::REST => Some(ScopeForwardingFlag::Positionals),
        Scope::KEYWORD_REST => Some(ScopeForwardingFlag::Keywords),
        Scope::BLOCK => Some(ScopeForwardingFlag::Block),
        Scope::FORWARDING => Some(ScopeForwardingFlag::All),
        _ => None,
    });
    let visible = names().filter(|name| !name.hidden).map(|name| name.bytes.to_vec());
    ruby_prism::Scope::default().locals(visible.collect()).forwarding(forwarding.collect())
}
