//! Regexp: construction and matching.

mod engine;
mod linear;
mod match_data;
mod source;
mod timeout;
mod translate;

pub(crate) use match_data::Match;

use crate::string::{Text, frozen};
use boule_vm::Builtin::{self, ArgumentError, EncodingCompatibilityError, RegexpError, TypeError};
use boule_vm::{
    Array, Block, Class, Encoding, FromValue, Gc, Hash, Keywords, NIL, Nilable, Result, Str, Validity, Value, Vm,
    class, method, record, setup, sym,
};
use engine::Program;

const IGNORECASE: i64 = 1;
const EXTENDED: i64 = 2;
const MULTILINE: i64 = 4;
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

#[derive(Default)]
pub(crate) struct Regexp {
    /// Frozen, and in the Regexp's encoding. Absent, like the program, until it is initialised.
    source: Option<Str>,
    options: i64,
    program: Option<Box<Program>>,
}
record!(Regexp as "Regexp": source);

fn allocate(vm: &Vm, class: Class) -> Value {
    Gc::new(vm, class, Regexp::default()).into()
}

impl Regexp {
    pub fn new(vm: &Vm, source: Str, options: i64) -> Result<Gc<Self>> {
        Ok(Gc::new(vm, vm.class(Builtin::Regexp), Self::compile(vm, source, options)?))
    }

    pub fn compile(vm: &Vm, source: Str, options: i64) -> Result<Self> {
        let mut options = options & (IGNORECASE | EXTENDED | MULTILINE | FIXEDENCODING | NOENCODING);
        let shown = options;
        let fail = |message: &str| {
            vm.error(RegexpError, format!("{message}: {}", source::literal(vm, source, shown).text(vm)))
        };
        if source.validity() == Validity::Broken {
            return Err(fail("invalid multibyte character"));
        }
        let translation = translate::translate(source.bytes(vm), options & EXTENDED != 0).map_err(fail)?;
        let is_bytes = options & NOENCODING != 0 || source.encoding() == Encoding::US_ASCII;
        let fixed = match () {
            () if translation.has_unicode => Some(Encoding::UTF_8),
            () if translation.has_high_bytes && is_bytes => Some(Encoding::BINARY),
            () if translation.has_high_bytes || translation.has_property && !is_bytes => Some(source.encoding()),
            () => (!source.is_ascii() || options & FIXEDENCODING != 0).then_some(source.encoding()),
        };
        options |= if fixed.is_some() { FIXEDENCODING } else { 0 };
        let is_unicode = fixed.is_none_or(|encoding| encoding == Encoding::UTF_8);
        let program = Program::new(translation.pattern, options, is_unicode).map_err(|message| fail(&message))?;
        let source = Str::from_bytes(vm, source.bytes(vm), fixed.unwrap_or(Encoding::US_ASCII));
        Ok(Self { source: Some(frozen(source)), options, program: Some(Box::new(program)) })
    }

    fn parts(&self, vm: &Vm) -> Result<(Str, &Program)> {
        self.source.zip(self.program.as_deref()).ok_or_else(|| vm.error(TypeError, "uninitialized Regexp"))
    }

    pub fn source_and_options(&self, vm: &Vm) -> Result<(Str, i64)> {
        Ok((self.parts(vm)?.0, self.options))
    }

    pub fn encoding(&self) -> Encoding {
        self.source.map_or(Encoding::BINARY, Str::encoding)
    }

    /// Each name of a group, with the numbers that it stands for.
    fn names(&self) -> &[(Vec<u8>, Vec<usize>)] {
        self.program.as_ref().map_or(&[], |program| &program.names)
    }

    fn name_strings(&self, vm: &Vm) -> Vec<Str> {
        self.names().iter().map(|(name, _)| Str::from_bytes(vm, name, self.encoding())).collect()
    }

    fn program_for(&self, vm: &Vm, subject: Str) -> Result<&Program> {
        let (source, program) = self.parts(vm)?;
        let (ours, theirs) = (source.encoding(), subject.encoding());
        match subject.validity() {
            Validity::Broken => Err(vm.error(ArgumentError, format!("invalid byte sequence in {}", theirs.name()))),
            Validity::Valid if ours != theirs && self.options & FIXEDENCODING != 0 => {
                let (ours, theirs) = (ours.display_name(), theirs.display_name());
                let message = format!("incompatible encoding regexp match ({ours} regexp with {theirs} string)");
                Err(vm.error(EncodingCompatibilityError, message))
            }
            _ => Ok(program),
        }
    }

    /// The first match that starts between two byte offsets, trying `from` first.
    pub fn search(regexp: Gc<Self>, vm: &Vm, subject: Str, from: usize, last: usize) -> Result<Option<Gc<Match>>> {
        let offsets = regexp.program_for(vm, subject)?.captures(vm, subject, from, last)?;
        Ok(offsets.map(|offsets| Match::new(vm, regexp.into(), subject, offsets)))
    }

    pub fn is_match(&self, vm: &Vm, subject: Str, start: i64) -> Result<bool> {
        let Some(from) = Text::of(vm, subject).offset_of(start) else { return Ok(false) };
        self.program_for(vm, subject)?.is_match(vm, subject, from)
    }
}

/// What String's methods search for.
#[derive(Clone, Copy)]
pub(crate) enum Pattern {
    Regexp(Gc<Regexp>),
    Literal(Str),
}

impl FromValue for Pattern {
    fn from_value(vm: &mut Vm, value: Value) -> Result<Self> {
        Self::try_coerce(vm, value)?.ok_or_else(|| vm.wrong_type(value, "Regexp"))
    }
}

impl Pattern {
    pub fn try_coerce(vm: &mut Vm, value: Value) -> Result<Option<Self>> {
        value
            .as_record()
            .map_or_else(|| Ok(vm.try_to_string(value)?.map(Self::Literal)), |regexp| Ok(Some(Self::Regexp(regexp))))
    }

    /// Fails as a String parameter would.
    pub fn coerce(vm: &mut Vm, value: Value) -> Result<Self> {
        value.as_record().map_or_else(|| vm.convert(value).map(Self::Literal), |regexp| Ok(Self::Regexp(regexp)))
    }

    pub fn value(self) -> Value {
        match self {
            Self::Regexp(regexp) => regexp.into(),
            Self::Literal(string) => string.into(),
        }
    }

    /// The first match at or after a byte offset, which may be past the end.
    pub fn search(self, vm: &Vm, subject: Str, from: usize) -> Result<Option<Gc<Match>>> {
        match self {
            _ if from > subject.len() => Ok(None),
            Self::Regexp(regexp) => Regexp::search(regexp, vm, subject, from, subject.len()),
            Self::Literal(needle) => {
                subject.joint_encoding(vm, needle)?;
                Ok(Text::of(vm, subject).find(needle.bytes(vm), from).map(|start| {
                    let offsets = [start, start + needle.len()].map(|offset| Value::small(offset as i64));
                    Match::new(vm, NIL, subject, Array::from_slice(vm, &offsets))
                }))
            }
        }
    }

    /// Searches, and sets `$~`.
    pub fn search_and_record(self, vm: &mut Vm, subject: Str, from: usize) -> Result<Option<Gc<Match>>> {
        let found = self.search(vm, subject, from)?;
        vm.set_last_match(vm.value(found));
        Ok(found)
    }
}

/// What a Regexp is matched against: a String or a Symbol.
struct Subject(Str);

impl FromValue for Subject {
    fn from_value(vm: &mut Vm, value: Value) -> Result<Self> {
        value.as_symbol().map(|symbol| crate::symbol::to_s(vm, symbol)).map_or_else(|| vm.convert(value), Ok).map(Self)
    }
}

#[method(Regexp, "__literal", singleton)]
fn literal(vm: &Vm, _: Value, source: Str, options: i64) -> Result<Gc<Regexp>> {
    Regexp::new(vm, source, options).inspect(|regexp| regexp.value().freeze())
}

#[method(Regexp, "compile", singleton)]
fn compile(vm: &mut Vm, class: Class, arguments: boule_vm::Arguments<'_>) -> Result<Value> {
    let regexp = allocate(vm, class);
    vm.send_with(regexp, sym!("initialize"), arguments, Block::NONE)?;
    Ok(regexp)
}

fn parse_options(vm: &mut Vm, options: Value) -> Result<i64> {
    let Some(letters) = options.as_string() else {
        return Ok(options.as_fixnum().unwrap_or(options.is_truthy().into()));
    };
    let bit = |letter: &u8| b"ixm".iter().position(|known| known == letter).map(|position| 1 << position);
    let bits = letters.bytes(vm).iter().try_fold(0, |bits, letter| Some(bits | bit(letter)?));
    bits.ok_or_else(|| vm.error(ArgumentError, format!("unknown regexp option: {}", letters.text(vm))))
}

#[method(Regexp, "initialize", private, mutates)]
fn initialize(
    vm: &mut Vm,
    regexp: Gc<Regexp>,
    source: Value,
    options: Option<Value>,
    keywords: Keywords<'_>,
) -> Result<Gc<Regexp>> {
    let [seconds] = keywords.take(vm, [sym!("timeout")])?;
    let seconds = timeout::parse(vm, seconds.unwrap_or(NIL))?;
    let (source, options) = match source.as_record::<Regexp>() {
        Some(other) => {
            if options.is_some_and(|options| !options.is_nil()) {
                vm.warn("flags ignored")?;
            }
            (other.parts(vm)?.0, other.options)
        }
        None => (vm.convert(source)?, parse_options(vm, options.unwrap_or(NIL))?),
    };
    fill(vm, regexp, source, options, seconds)
}

fn fill(vm: &Vm, regexp: Gc<Regexp>, source: Str, options: i64, timeout: Option<f64>) -> Result<Gc<Regexp>> {
    if regexp.source.is_some() {
        return Err(vm.error(TypeError, "already initialized regexp"));
    }
    *regexp.edit(vm) = Regexp::compile(vm, source, options)?;
    regexp.edit(vm).program.iter_mut().for_each(|program| program.timeout = timeout);
    Ok(regexp)
}

#[method(Regexp, "initialize_copy", private, mutates)]
fn initialize_copy(vm: &mut Vm, regexp: Gc<Regexp>, original: Gc<Regexp>) -> Result<Gc<Regexp>> {
    let (source, program) = original.parts(vm)?;
    fill(vm, regexp, source, original.options, program.timeout)
}

#[method(Regexp, "try_convert", singleton)]
fn try_convert(vm: &mut Vm, _: Value, value: Value) -> Result<Option<Gc<Regexp>>> {
    vm.try_convert(value, "Regexp", sym!("to_regexp"), Value::as_record)
}

#[method(Regexp, "last_match", singleton, frame)]
fn last_match(vm: &mut Vm, _: Value, group: Option<Value>) -> Result<Value> {
    match (vm.last_match(), group) {
        (found, Some(group)) if !found.is_nil() => vm.send(found, sym!("[]"), &[group]),
        (found, _) => Ok(found),
    }
}

/// Matches from a character index, and sets `$~`.
fn match_from(vm: &mut Vm, regexp: Gc<Regexp>, subject: Option<Subject>, start: i64) -> Result<Option<Gc<Match>>> {
    let from = |subject: Str| Text::of(vm, subject).offset_of(start).or((start > 0).then_some(subject.len()));
    match subject.and_then(|Subject(subject)| Some((subject, from(subject)?))) {
        Some((subject, from)) => Pattern::Regexp(regexp).search_and_record(vm, subject, from),
        None => {
            vm.set_last_match(NIL);
            Ok(None)
        }
    }
}

#[method(Regexp, "=~")]
fn match_index(vm: &mut Vm, regexp: Gc<Regexp>, subject: Nilable<Subject>) -> Result<Option<usize>> {
    let Some(Subject(subject)) = subject.0 else { return match_from(vm, regexp, None, 0).map(|_| None) };
    index_in(vm, regexp, subject)
}

/// `=~`
pub(crate) fn index_in(vm: &mut Vm, regexp: Gc<Regexp>, subject: Str) -> Result<Option<usize>> {
    let Some(found) = Pattern::Regexp(regexp).search_and_record(vm, subject, 0)? else { return Ok(None) };
    let program = regexp.parts(vm)?.1;
    let attempt = if program.moves_start { program.first_attempt(vm, subject)? } else { None };
    Ok(Some(found.character_index(vm, attempt.unwrap_or(found.whole().start))))
}

#[method(Regexp, "~", frame)]
fn match_last_line(vm: &mut Vm, regexp: Gc<Regexp>) -> Result<Option<usize>> {
    let line = vm.last_line().as_string().map(Subject);
    match_index(vm, regexp, Nilable(line))
}

#[method(Regexp, "===")]
fn case_equal(vm: &mut Vm, regexp: Gc<Regexp>, value: Value) -> Result<bool> {
    let subject = if value.is_symbol() { Some(vm.convert(value)?) } else { vm.try_to_string(value)?.map(Subject) };
    Ok(match_from(vm, regexp, subject, 0)?.is_some())
}

#[method(Regexp, "match")]
fn match_data(
    vm: &mut Vm,
    regexp: Gc<Regexp>,
    subject: Nilable<Subject>,
    start: Option<i64>,
    block: Block,
) -> Result<Value> {
    match match_from(vm, regexp, subject.0, start.unwrap_or(0))? {
        Some(found) if block.is_given() => vm.call_block(block, &[found.into()]),
        found => Ok(vm.value(found)),
    }
}

#[method(Regexp, "match?")]
fn matches(vm: &Vm, regexp: Gc<Regexp>, subject: Nilable<Subject>, start: Option<i64>) -> Result<bool> {
    subject.0.map_or(Ok(false), |Subject(subject)| regexp.is_match(vm, subject, start.unwrap_or(0)))
}

#[method(Regexp, "source")]
fn source(vm: &Vm, regexp: Gc<Regexp>) -> Result<Str> {
    Ok(regexp.parts(vm)?.0)
}

#[method(Regexp, "options")]
fn options(vm: &Vm, regexp: Gc<Regexp>) -> Result<i64> {
    regexp.parts(vm).map(|_| regexp.options)
}

#[method(Regexp, "casefold?")]
fn is_casefold(vm: &Vm, regexp: Gc<Regexp>) -> Result<bool> {
    Ok(options(vm, regexp)? & IGNORECASE != 0)
}

#[method(Regexp, "fixed_encoding?")]
fn is_fixed_encoding(_: &Vm, regexp: Gc<Regexp>) -> bool {
    regexp.options & FIXEDENCODING != 0
}

#[method(Regexp, "encoding")]
fn encoding(vm: &Vm, regexp: Gc<Regexp>) -> Value {
    crate::encoding::object(vm, regexp.encoding())
}

#[method(Regexp, "names")]
fn names(vm: &Vm, regexp: Gc<Regexp>) -> Vec<Str> {
    regexp.name_strings(vm)
}

#[method(Regexp, "named_captures")]
fn named_captures(vm: &mut Vm, regexp: Gc<Regexp>) -> Result<Hash> {
    let captures = Hash::new(vm);
    for (name, numbers) in regexp.names() {
        let (name, numbers) = (Str::from_bytes(vm, name, regexp.encoding()), vm.value(numbers.clone()));
        captures.insert(vm, name.into(), numbers)?;
    }
    Ok(captures)
}

#[method(Regexp, "==", "eql?")]
fn equal(vm: &Vm, regexp: Gc<Regexp>, other: Value) -> Result<bool> {
    let Some(other) = other.as_record::<Regexp>() else { return Ok(false) };
    let same_options = (regexp.options ^ other.options) & !NOENCODING == 0 && regexp.encoding() == other.encoding();
    Ok(same_options && source(vm, regexp)?.equals(source(vm, other)?))
}

#[method(Regexp, "hash")]
fn hash(vm: &Vm, regexp: Gc<Regexp>) -> Result<i64> {
    Ok((vm.hash_bytes(source(vm, regexp)?.bytes(vm)) as i64 >> 1) ^ (regexp.options & !NOENCODING))
}

/// For core Ruby code, which must leave its caller's `$~` alone.
#[method(Regexp, "__captures")]
fn captures(vm: &Vm, regexp: Gc<Regexp>, subject: Str) -> Result<Option<Array>> {
    Pattern::Regexp(regexp).search(vm, subject, 0)?.map(|found| found.groups(vm, 1)).transpose()
}
