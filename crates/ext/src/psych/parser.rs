//! `Psych::Parser`: libyaml's events, sent to a handler.

use super::input::Input;
use crate::memory::notice_growth;
use boule_core::strings::encoding;
use boule_vm::{
    Array, Builtin, Encoding, Gc, NIL, OutsideBytes, Result, Str, Symbol, Trace, Unwind, Value, Vm, class, known_class,
    method, record, setup, sym,
};
use std::ffi::CStr;
use std::mem::MaybeUninit;
use unsafe_libyaml::{self as yaml, yaml_event_t, yaml_event_type_t as Kind, yaml_mark_t, yaml_parser_t};

class!(Psych::Parser < Object);
setup!(|vm| {
    for (number, name) in (0..).zip(["ANY", "UTF8", "UTF16LE", "UTF16BE"]) {
        vm.define_constant(vm.class(known_class!(Psych::Parser)), name, Value::small(number));
    }
    Ok(())
});

/// What libyaml's buffers take.
const PARSER_BYTES: usize = 64 << 10;

/// Invariant: `raw` is initialised, and stays in its box.
struct Parser {
    raw: Box<MaybeUninit<yaml_parser_t>>,
    _held: OutsideBytes,
}

/// Frees a parser whose fiber is never resumed.
#[derive(Trace)]
struct Keeper(#[plain] Option<Parser>);
record!(mut Keeper as "YAML parser");

/// How a `yaml_parser_t` starts. The port keeps C's layout, but has made the mark private.
#[repr(C)]
struct ParserHead {
    error: yaml::yaml_error_type_t,
    problem: [u64; 2],
    problem_value: i32,
    problem_mark: yaml_mark_t,
    context: usize,
    context_mark: yaml_mark_t,
    input: [usize; 5],
    is_at_end: bool,
    buffer: [usize; 4],
    unread: u64,
    raw_buffer: [usize; 4],
    encoding: yaml::yaml_encoding_t,
    offset: u64,
    mark: yaml_mark_t,
}

struct Event(yaml_event_t);

impl Drop for Parser {
    fn drop(&mut self) {
        // SAFETY: the type's invariant.
        unsafe { yaml::yaml_parser_delete(self.raw.as_mut_ptr()) }
    }
}

impl Drop for Event {
    fn drop(&mut self) {
        // SAFETY: the parser filled it, and nothing else frees it.
        unsafe { yaml::yaml_event_delete(&mut self.0) }
    }
}

/// # Safety
/// `text` is null or a C string.
unsafe fn optional_text(vm: &Vm, text: *const u8) -> Value {
    // SAFETY: the caller's promise.
    let bytes = (!text.is_null()).then(|| unsafe { CStr::from_ptr(text.cast()) }.to_bytes());
    vm.value(bytes.map(|bytes| Str::from_bytes(vm, bytes, Encoding::UTF_8)))
}

impl Parser {
    fn new(input: *mut Input, encoding: yaml::yaml_encoding_t) -> Self {
        let mut raw = Box::new(MaybeUninit::uninit());
        // SAFETY: it is initialised before its other uses, which cannot fail, and only keep the pointer.
        unsafe {
            let _always_succeeds = yaml::yaml_parser_initialize(raw.as_mut_ptr());
            yaml::yaml_parser_set_encoding(raw.as_mut_ptr(), encoding);
            yaml::yaml_parser_set_input(raw.as_mut_ptr(), Input::supply, input.cast());
        }
        Self { raw, _held: OutsideBytes::new(PARSER_BYTES) }
    }

    /// # Safety
    /// `input` is alive, and is the one that the parser was made with.
    unsafe fn next(&mut self, vm: &mut Vm, input: *mut Input) -> Result<Option<Event>> {
        let mut event = MaybeUninit::uninit();
        // SAFETY: the type's invariant, and the caller's promise. A success fills the event.
        unsafe {
            Input::supplying(input, vm, || {
                let succeeded = yaml::yaml_parser_parse(self.raw.as_mut_ptr(), event.as_mut_ptr()).ok;
                succeeded.then(|| Event(event.assume_init()))
            })
        }
    }

    /// How far it has read: the index of the character, its line and its column. The port's index counts bytes.
    fn mark(&self, input: &mut Input) -> [u64; 3] {
        // SAFETY: the type's invariant, and that is how it starts in the one version that Cargo.toml allows.
        let ParserHead { mark, encoding, .. } = unsafe { &*self.raw.as_ptr().cast() };
        let characters = input.characters_before(mark.index);
        [if *encoding == yaml::YAML_UTF8_ENCODING { characters } else { mark.index }, mark.line, mark.column]
    }

    fn syntax_error(&self, vm: &mut Vm, path: Value) -> Unwind {
        // SAFETY: the type's invariant. Its messages are static C strings.
        let (raw, [problem, context]) = unsafe {
            let raw = self.raw.assume_init_ref();
            (raw, [raw.problem, raw.context].map(|text| optional_text(vm, text.cast())))
        };
        let [line, column, offset] =
            [raw.context_mark.line + 1, raw.context_mark.column + 1, raw.problem_offset].map(|number| vm.value(number));
        let class = vm.class(known_class!(Psych::SyntaxError)).into();
        let made = vm.send(class, sym!("new"), &[path, line, column, offset, problem, context]);
        made.map_or_else(|unwind| unwind, |exception| vm.raise(exception))
    }
}

impl Event {
    /// The handler's method, its arguments, and how many of those there are.
    fn message(&self, vm: &Vm) -> Result<(Symbol, [Value; 6], usize)> {
        let call = |name, given: &[Value]| {
            Ok((name, std::array::from_fn(|index| *given.get(index).unwrap_or(&NIL)), given.len()))
        };
        let (data, number) = (&self.0.data, |number: u32| Value::small(number.into()));
        // SAFETY: each arm reads the member of the union that its kind names, whose pointers the event owns.
        unsafe {
            let text = |text: *mut u8| optional_text(vm, text);
            match self.0.type_ {
                Kind::YAML_STREAM_START_EVENT => {
                    call(sym!("start_stream"), &[number(data.stream_start.encoding as u32)])
                }
                Kind::YAML_DOCUMENT_START_EVENT => {
                    let (start, tags) = (data.document_start, Array::new(vm));
                    let version =
                        start.version_directive.as_ref().map_or(vec![], |version| vec![version.major, version.minor]);
                    let mut directive = start.tag_directives.start;
                    while directive != start.tag_directives.end {
                        tags.push(vm, vm.value([text((*directive).handle), text((*directive).prefix)]))?;
                        directive = directive.add(1);
                    }
                    call(sym!("start_document"), &[vm.value(version), tags.into(), start.implicit.into()])
                }
                Kind::YAML_DOCUMENT_END_EVENT => call(sym!("end_document"), &[data.document_end.implicit.into()]),
                Kind::YAML_ALIAS_EVENT => call(sym!("alias"), &[text(data.alias.anchor)]),
                Kind::YAML_SCALAR_EVENT => {
                    let scalar = data.scalar;
                    let bytes = std::slice::from_raw_parts(scalar.value, scalar.length as usize);
                    let (plain, quoted) = (scalar.plain_implicit.into(), scalar.quoted_implicit.into());
                    let value = Str::try_from_bytes(vm, bytes, Encoding::UTF_8)?.into();
                    call(
                        sym!("scalar"),
                        &[value, text(scalar.anchor), text(scalar.tag), plain, quoted, number(scalar.style as u32)],
                    )
                }
                Kind::YAML_SEQUENCE_START_EVENT => {
                    let start = data.sequence_start;
                    call(
                        sym!("start_sequence"),
                        &[text(start.anchor), text(start.tag), start.implicit.into(), number(start.style as u32)],
                    )
                }
                Kind::YAML_MAPPING_START_EVENT => {
                    let start = data.mapping_start;
                    call(
                        sym!("start_mapping"),
                        &[text(start.anchor), text(start.tag), start.implicit.into(), number(start.style as u32)],
                    )
                }
                Kind::YAML_SEQUENCE_END_EVENT => call(sym!("end_sequence"), &[]),
                Kind::YAML_MAPPING_END_EVENT => call(sym!("end_mapping"), &[]),
                Kind::YAML_STREAM_END_EVENT => call(sym!("end_stream"), &[]),
                _ => call(sym!("empty"), &[]),
            }
        }
    }
}

/// `source` is a String, or anything with `read`.
#[method(Psych::Parser, "__parse_source")]
fn parse_source(vm: &mut Vm, owner: Value, handler: Value, source: Value, encoding: i64, path: Value) -> Result<Value> {
    let encodings =
        [yaml::YAML_ANY_ENCODING, yaml::YAML_UTF8_ENCODING, yaml::YAML_UTF16LE_ENCODING, yaml::YAML_UTF16BE_ENCODING];
    let encoding =
        encodings.get(encoding as usize).ok_or_else(|| vm.error(Builtin::ArgumentError, "unknown encoding"))?;
    let (mut input, keeper) = (Input::new(vm, source), Gc::internal(vm, Keeper(None)));
    let input = &raw mut input;
    let parser = &raw mut *keeper.edit(vm).0.insert(Parser::new(input, *encoding));
    notice_growth(vm);
    // SAFETY: records never move, and this frame keeps both that one and the input alive. Nothing else uses them.
    let result = unsafe { send_events(vm, &mut *parser, input, owner, handler, path) };
    keeper.edit(vm).0 = None;
    result.map(|()| owner)
}

/// # Safety
/// `input` is alive, and is the one that the parser was made with.
unsafe fn send_events(
    vm: &mut Vm,
    parser: &mut Parser,
    input: *mut Input,
    owner: Value,
    handler: Value,
    path: Value,
) -> Result<()> {
    let internal = encoding::default_internal(vm).map(|internal| encoding::object(vm, internal));
    let (mark, number) = (Array::from_slice(vm, &[Value::small(0); 3]), |number: u64| Value::small(number as i64));
    vm.force_field(owner, sym!("@__mark"), mark.into());
    loop {
        // SAFETY: the caller's promise.
        let (event, place) = unsafe { (parser.next(vm, input)?, parser.mark(&mut *input)) };
        for (index, place) in place.into_iter().enumerate() {
            mark.set(vm, index, number(if event.is_some() { place } else { 0 }))?;
        }
        let Some(event) = event else { return Err(parser.syntax_error(vm, path)) };
        let (start, end) = (event.0.start_mark, event.0.end_mark);
        let is_last = event.0.type_ == Kind::YAML_STREAM_END_EVENT;
        let (name, mut arguments, count) = event.message(vm)?;
        drop(event);
        vm.send(handler, sym!("event_location"), &[start.line, start.column, end.line, end.column].map(number))?;
        if let Some(internal) = internal {
            for argument in arguments.iter_mut().filter(|argument| argument.as_string().is_some()) {
                *argument = vm.send(owner, sym!("__export"), &[*argument, internal])?;
            }
        }
        vm.send(handler, name, &arguments[..count])?;
        if is_last {
            return Ok(());
        }
    }
}
