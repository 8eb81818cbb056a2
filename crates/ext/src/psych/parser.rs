//! `Psych::Parser`: libyaml's events, sent to a handler.

use boule_vm::{Array, Builtin, Encoding, NIL, Result, Str, Symbol, Unwind, Value, Vm, class, method, setup, sym};
use std::ffi::CStr;
use std::mem::MaybeUninit;
use unsafe_libyaml::{self as yaml, yaml_event_t, yaml_event_type_t as Kind, yaml_mark_t, yaml_parser_t};

class!(Psych::Parser < Object);
setup!(|vm| {
    for (number, name) in (0..).zip(["ANY", "UTF8", "UTF16LE", "UTF16BE"]) {
        vm.define_constant(vm.class_named("Psych::Parser"), name, Value::small(number));
    }
    Ok(())
});

/// Invariant: `raw` is initialised, stays in its box, and reads `_text`.
struct Parser {
    raw: Box<MaybeUninit<yaml_parser_t>>,
    _text: Vec<u8>,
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
    fn new(text: Vec<u8>, encoding: yaml::yaml_encoding_t) -> Self {
        let mut raw = Box::new(MaybeUninit::uninit());
        // SAFETY: it is initialised before its other uses, which cannot fail, and the text lives as long as it does.
        unsafe {
            let _always_succeeds = yaml::yaml_parser_initialize(raw.as_mut_ptr());
            yaml::yaml_parser_set_encoding(raw.as_mut_ptr(), encoding);
            yaml::yaml_parser_set_input_string(raw.as_mut_ptr(), text.as_ptr(), text.len() as u64);
        }
        Self { raw, _text: text }
    }

    fn next(&mut self) -> Option<Event> {
        let mut event = MaybeUninit::uninit();
        // SAFETY: the type's invariant. A success fills the event.
        unsafe {
            yaml::yaml_parser_parse(self.raw.as_mut_ptr(), event.as_mut_ptr()).ok.then(|| Event(event.assume_init()))
        }
    }

    fn syntax_error(&self, vm: &mut Vm, path: Value) -> Unwind {
        // SAFETY: the type's invariant. Its messages are static C strings.
        let (raw, [problem, context]) = unsafe {
            let raw = self.raw.assume_init_ref();
            (raw, [raw.problem, raw.context].map(|text| optional_text(vm, text.cast())))
        };
        let [line, column, offset] =
            [raw.context_mark.line + 1, raw.context_mark.column + 1, raw.problem_offset].map(|number| vm.value(number));
        let class = vm.class_named("Psych::SyntaxError").into();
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
                    let value = Str::from_bytes(vm, bytes, Encoding::UTF_8).into();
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

#[method(Psych::Parser, "__parse_text")]
fn parse_text(
    vm: &mut Vm,
    owner: Value,
    handler: Value,
    text: Str,
    encoding: i64,
    path: Value,
    internal: Value,
) -> Result<Value> {
    let encodings =
        [yaml::YAML_ANY_ENCODING, yaml::YAML_UTF8_ENCODING, yaml::YAML_UTF16LE_ENCODING, yaml::YAML_UTF16BE_ENCODING];
    let encoding =
        encodings.get(encoding as usize).ok_or_else(|| vm.error(Builtin::ArgumentError, "unknown encoding"))?;
    let mut parser = Parser::new(text.bytes(vm).to_vec(), *encoding);
    let mark = Array::from_slice(vm, &[Value::small(0); 3]);
    vm.force_field(owner, sym!("@__mark"), mark.into());
    loop {
        let Some(event) = parser.next() else { return Err(parser.syntax_error(vm, path)) };
        let (start, end): (yaml_mark_t, yaml_mark_t) = (event.0.start_mark, event.0.end_mark);
        let number = |number: u64| Value::small(number as i64);
        mark.splice(vm, 0..mark.len(), &[end.index, end.line, end.column].map(number))?;
        vm.send(handler, sym!("event_location"), &[start.line, start.column, end.line, end.column].map(number))?;
        let (name, mut arguments, count) = event.message(vm)?;
        for argument in arguments.iter_mut().filter(|argument| internal.is_truthy() && argument.as_string().is_some()) {
            *argument = vm.send(owner, sym!("__export"), &[*argument, internal])?;
        }
        vm.send(handler, name, &arguments[..count])?;
        if event.0.type_ == Kind::YAML_STREAM_END_EVENT {
            return Ok(owner);
        }
    }
}
