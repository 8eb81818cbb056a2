//! Regexp: making one, and asking about it.

mod found;
mod literal;
mod match_data;
mod matching;
mod pattern;
mod programs;
mod source;
mod timeout;

pub use found::{Hit, Match};
pub use literal::check_literals;
pub use matching::index_in;
pub use pattern::Pattern;

use super::encoding;
use super::string::{TextOfString, frozen};
use boule_text::characters::Text;
use boule_text::regexp::{EXTENDED, GroupName, IGNORECASE, MULTILINE, Syntax, Warnings};
use boule_vm::Builtin::{self, ArgumentError, RegexpError, TypeError};
use boule_vm::{
    Arguments, Block, Class, Encoding, Gc, Hash, Keywords, NIL, Result, Str, Trace, Unwind, Validity, Value, Vm, class,
    method, record, setup, state, sym,
};
use programs::Programs;
use rustc_hash::FxHashMap;
use std::sync::Arc;

const FIXEDENCODING: i64 = 16;
const NOENCODING: i64 = 32;

class!(Regexp < Object, allocator = allocate);
class!(Regexp::TimeoutError < RegexpError);
setup!(|vm| {
    let names = ["IGNORECASE", "EXTENDED", "MULTILINE", "FIXEDENCODING", "NOENCODING"];
    for (name, bit) in names.into_iter().zip([IGNORECASE, EXTENDED, MULTILINE, FIXEDENCODING, NOENCODING]) {
        vm.define_constant(vm.class(Builtin::Regexp), name, Value::small(bit));
    }
    Ok(())
});

/// It never changes once it has a source.
#[derive(Clone, Default, Trace)]
pub struct Regexp {
    /// Frozen, and in the Regexp's encoding.
    source: Option<Str>,
    options: i64,
    group_count: usize,
    #[plain]
    names: Arc<[GroupName]>,
    timeout: Option<f64>,
    #[plain]
    programs: Arc<Programs>,
}
record!(mut Regexp as "Regexp", Frozen);

/// Patterns that were compiled lately and gave no warning, by their source, its encoding and their options. An
/// interpolated literal is often the same each time.
#[derive(Default, Trace)]
struct Recent(FxHashMap<(u64, usize, i64), Regexp>);
record!(mut Recent as "recent regexps");
state!(Recent, Realm);

const MOST_RECENT: usize = 256;
/// Among the options of a recent pattern: it gave none in verbose mode.
const VERBOSE: i64 = 64;

fn allocate(vm: &Vm, class: Class) -> Value {
    Gc::new(vm, class, Regexp::default()).into()
}

/// Parses for subjects in an encoding, no deeper than the machine stack allows.
fn parse(
    vm: &Vm,
    source: Text<'_>,
    options: i64,
    encoding: Encoding,
    warnings: &mut Warnings,
) -> std::result::Result<Syntax, String> {
    const BYTES_PER_LEVEL: usize = if cfg!(debug_assertions) { 8192 } else { 2048 };
    let room = (&raw const options).addr().saturating_sub(vm.machine_stack_limit());
    boule_text::regexp::parse(source, options, encoding, (room / BYTES_PER_LEVEL).clamp(8, 4096), warnings)
}

/// A valid pattern, with the encoding that it is tied to, if any.
fn analyze(
    vm: &Vm,
    source: Str,
    options: i64,
    warnings: &mut Warnings,
) -> std::result::Result<(Syntax, Option<Encoding>), String> {
    let (given, is_bytes) = (source.encoding(), options & NOENCODING != 0);
    if given.is_dummy() {
        return Err("can't make regexp with dummy encoding".into());
    }
    if is_bytes && given != Encoding::BINARY && !source.is_ascii() {
        return Err("/.../n has a non escaped non ASCII character in non ASCII-8BIT script".into());
    }
    if source.validity() == Validity::Broken {
        return Err("invalid multibyte character".into());
    }
    let own = if is_bytes { Encoding::BINARY } else { given };
    let mut parse_in = |encoding| parse(vm, Text::of(vm, source), options, encoding, warnings);
    // An escape can make an ASCII source Unicode, which has more properties, or binary, in which any byte is valid.
    let syntax = match parse_in(if own == Encoding::US_ASCII { Encoding::BINARY } else { own }) {
        Err(error) if own != Encoding::UTF_8 && source.is_ascii() => {
            let as_unicode = parse_in(Encoding::UTF_8).ok();
            as_unicode.filter(|syntax| syntax.has_unicode || own == Encoding::US_ASCII).ok_or(error)
        }
        parsed => parsed,
    }?;
    let has_own_characters = syntax.has_high_bytes || !source.is_ascii();
    let fixed = match () {
        () if syntax.has_unicode && own != Encoding::UTF_8 && has_own_characters => {
            return Err(format!("UTF-8 mixed within {} source", own.name()));
        }
        () if syntax.has_unicode && own != Encoding::UTF_8 && options & (FIXEDENCODING | NOENCODING) != 0 => {
            return Err("incompatible character encoding".into());
        }
        () if syntax.has_unicode => Some(Encoding::UTF_8),
        () if syntax.has_high_bytes && own == Encoding::US_ASCII => Some(Encoding::BINARY),
        () if syntax.has_property && own != Encoding::US_ASCII => Some(own),
        () => (has_own_characters || options & FIXEDENCODING != 0).then_some(own),
    };
    Ok((syntax, fixed))
}

fn explain(vm: &Vm, problem: &str, source: Str, options: i64) -> String {
    format!("{problem}: {}", source::literal(vm, source, options & !NOENCODING).text(vm))
}

fn refusal(vm: &Vm, problem: &str, source: Str, options: i64) -> Unwind {
    vm.error(RegexpError, explain(vm, problem, source, options))
}

impl Regexp {
    pub fn new(vm: &Vm, source: Str, options: i64) -> Result<Gc<Self>> {
        Ok(Gc::new(vm, vm.class(Builtin::Regexp), Self::compile(vm, source, options)?))
    }

    pub fn compile(vm: &Vm, source: Str, options: i64) -> Result<Self> {
        Self::compile_noting(vm, source, options, &mut Warnings::default())
            .map_err(|problem| refusal(vm, &problem, source, options))
    }

    fn compile_noting(
        vm: &Vm,
        source: Str,
        options: i64,
        warnings: &mut Warnings,
    ) -> std::result::Result<Self, String> {
        let options = options & (IGNORECASE | EXTENDED | MULTILINE | FIXEDENCODING | NOENCODING);
        let (recent, mode) = (vm.state::<Recent>(), if warnings.is_verbose { VERBOSE } else { 0 });
        let key = (vm.hash_bytes(source.bytes(vm)), source.encoding().index(), options | mode);
        let is_same = |known: &&Self| known.source.is_some_and(|known| known.bytes(vm) == source.bytes(vm));
        if let Some(known) = recent.view(vm).0.get(&key).filter(is_same) {
            return Ok(known.clone());
        }
        let (syntax, fixed) = analyze(vm, source, options, warnings)?;
        let regexp = Self {
            source: Some(frozen(Str::from_bytes(vm, source.bytes(vm), fixed.unwrap_or(Encoding::US_ASCII)))),
            options: options | if fixed.is_some() { FIXEDENCODING } else { 0 },
            group_count: syntax.group_count,
            names: syntax.names.into(),
            ..Self::default()
        };
        if warnings.texts.is_empty() {
            let recent = &mut recent.edit(vm).0;
            if recent.len() == MOST_RECENT {
                recent.clear();
            }
            recent.insert(key, regexp.clone());
        }
        Ok(regexp)
    }

    fn compile_and_warn(vm: &mut Vm, source: Str, options: i64) -> Result<Self> {
        let mut warnings = Warnings { is_verbose: vm.is_verbose(), texts: Vec::new() };
        let compiled = Self::compile_noting(vm, source, options, &mut warnings);
        for text in warnings.texts {
            vm.warn(format!("{text}: {}", source::on_one_line(vm, source)))?;
        }
        compiled.map_err(|problem| refusal(vm, &problem, source, options))
    }

    pub fn is_initialized(&self) -> bool {
        self.source.is_some()
    }

    #[inline]
    fn source(&self, vm: &Vm) -> Result<Str> {
        self.source.ok_or_else(|| vm.error(TypeError, "uninitialized Regexp"))
    }

    pub fn source_and_options(&self, vm: &Vm) -> Result<(Str, i64)> {
        Ok((self.source(vm)?, self.options))
    }

    #[inline]
    pub fn encoding(&self) -> Encoding {
        self.source.map_or(Encoding::BINARY, Str::encoding)
    }

    pub fn group_names(&self) -> Arc<[GroupName]> {
        self.names.clone()
    }

    pub fn name_strings(&self, vm: &Vm) -> Vec<Str> {
        self.names.iter().map(|(name, _)| Str::from_bytes(vm, name, self.encoding())).collect()
    }
}

#[method(Regexp, "__literal", singleton)]
fn literal(vm: &mut Vm, _: Value, source: Str, options: i64) -> Result<Gc<Regexp>> {
    let compiled = Regexp::compile_and_warn(vm, source, options)?;
    let regexp = Gc::new(vm, vm.class(Builtin::Regexp), compiled);
    regexp.value().freeze();
    Ok(regexp)
}

#[method(Regexp, "compile", singleton)]
fn compile(vm: &mut Vm, class: Class, arguments: Arguments<'_>) -> Result<Value> {
    let regexp = allocate(vm, class);
    vm.send_with(regexp, sym!("initialize"), arguments, Block::NONE)?;
    Ok(regexp)
}

fn parse_options(vm: &mut Vm, options: Value) -> Result<i64> {
    let Some(letters) = vm.try_to_string(options)? else {
        if options.is_truthy() && !options.is_fixnum() && options != true.into() && vm.is_verbose() {
            let shown = vm.inspect_text(options)?;
            vm.warn(format!("expected true or false as ignorecase: {shown}"))?;
        }
        return Ok(options.as_fixnum().unwrap_or(options.is_truthy().into()));
    };
    let bit = |letter: &u8| b"ixm".iter().position(|known| known == letter).map(|position| 1 << position);
    let bits = letters.bytes(vm).iter().try_fold(0, |bits, letter| Some(bits | bit(letter)?));
    bits.ok_or_else(|| vm.error(ArgumentError, format!("unknown regexp option: {}", letters.text(vm))))
}

/// What the arguments of `new` describe.
fn from_arguments(vm: &mut Vm, source: Value, options: Option<Value>, keywords: Keywords<'_>) -> Result<Regexp> {
    let [seconds] = keywords.take(vm, [sym!("timeout")])?;
    let timeout = timeout::parse(vm, seconds.unwrap_or(NIL))?;
    let regexp = match source.as_record::<Regexp>() {
        Some(other) => {
            if options.is_some_and(|options| !options.is_nil()) {
                vm.warn("flags ignored")?;
            }
            Regexp::compile(vm, other.view(vm).source(vm)?, other.view(vm).options)?
        }
        None => {
            let (options, source) = (parse_options(vm, options.unwrap_or(NIL))?, vm.convert(source)?);
            Regexp::compile_and_warn(vm, source, options)?
        }
    };
    Ok(Regexp { timeout, ..regexp })
}

fn fill(vm: &Vm, regexp: Gc<Regexp>, contents: Regexp) -> Result<Gc<Regexp>> {
    if regexp.view(vm).is_initialized() {
        return Err(vm.error(TypeError, "already initialized regexp"));
    }
    *regexp.edit(vm) = contents;
    Ok(regexp)
}

#[method(Regexp, "initialize", private, mutates)]
fn initialize(
    vm: &mut Vm,
    regexp: Gc<Regexp>,
    source: Value,
    options: Option<Value>,
    keywords: Keywords<'_>,
) -> Result<Gc<Regexp>> {
    let contents = from_arguments(vm, source, options, keywords)?;
    fill(vm, regexp, contents)
}

#[method(Regexp, "initialize_copy", private)]
fn initialize_copy(vm: &Vm, regexp: Gc<Regexp>, original: Gc<Regexp>) -> Result<Gc<Regexp>> {
    if regexp == original {
        return Ok(regexp);
    }
    vm.check_frozen(regexp.into())?;
    original.view(vm).source(vm)?;
    fill(vm, regexp, original.view(vm).clone())
}

#[method(Regexp, "linear_time?", singleton)]
fn is_linear(vm: &mut Vm, _: Value, source: Value, options: Option<Value>, keywords: Keywords<'_>) -> Result<bool> {
    let regexp = from_arguments(vm, source, options, keywords)?;
    Ok(regexp.syntax(vm, regexp.main_encoding())?.is_linear())
}

#[method(Regexp, "try_convert", singleton)]
fn try_convert(vm: &mut Vm, _: Value, value: Value) -> Result<Option<Gc<Regexp>>> {
    vm.try_convert(value, "Regexp", sym!("to_regexp"), Value::as_record)
}

#[method(Regexp, "source")]
fn source(vm: &Vm, regexp: Gc<Regexp>) -> Result<Str> {
    regexp.view(vm).source(vm)
}

#[method(Regexp, "options")]
fn options(vm: &Vm, regexp: Gc<Regexp>) -> Result<i64> {
    regexp.view(vm).source(vm).map(|_| regexp.view(vm).options)
}

#[method(Regexp, "casefold?")]
fn is_casefold(vm: &Vm, regexp: Gc<Regexp>) -> Result<bool> {
    Ok(options(vm, regexp)? & IGNORECASE != 0)
}

#[method(Regexp, "fixed_encoding?")]
fn is_fixed_encoding(vm: &Vm, regexp: Gc<Regexp>) -> bool {
    regexp.view(vm).options & FIXEDENCODING != 0
}

#[method(Regexp, "encoding")]
fn encoding(vm: &Vm, regexp: Gc<Regexp>) -> Value {
    encoding::object(vm, regexp.view(vm).encoding())
}

#[method(Regexp, "names")]
fn names(vm: &Vm, regexp: Gc<Regexp>) -> Result<Vec<Str>> {
    regexp.view(vm).source(vm).map(|_| regexp.view(vm).name_strings(vm))
}

#[method(Regexp, "named_captures")]
fn named_captures(vm: &mut Vm, regexp: Gc<Regexp>) -> Result<Hash> {
    let (captures, encoding) = (Hash::new(vm), regexp.view(vm).source(vm)?.encoding());
    for (name, numbers) in regexp.view(vm).names.clone().iter() {
        let (name, numbers) = (Str::from_bytes(vm, name, encoding), vm.value(numbers.clone()));
        captures.insert(vm, name.into(), numbers)?;
    }
    Ok(captures)
}

#[method(Regexp, "==", "eql?")]
fn equal(vm: &Vm, regexp: Gc<Regexp>, other: Value) -> Result<bool> {
    let Some(other) = other.as_record::<Regexp>() else { return Ok(false) };
    let same_options = (regexp.view(vm).options ^ other.view(vm).options) & !NOENCODING == 0
        && regexp.view(vm).encoding() == other.view(vm).encoding();
    Ok(regexp == other || source(vm, regexp)?.equals(source(vm, other)?) && same_options)
}

#[method(Regexp, "hash")]
fn hash(vm: &Vm, regexp: Gc<Regexp>) -> Result<i64> {
    Ok((vm.hash_bytes(source(vm, regexp)?.bytes(vm)) as i64 >> 2) ^ (regexp.view(vm).options & !NOENCODING))
}
