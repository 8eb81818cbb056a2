//! `Psych::Emitter`: events, written to an IO by libyaml.

use crate::memory::notice_growth;
use boule_vm::{
    Array, Builtin, Class, Encoding, Gc, Nilable, OutsideBytes, Result, Str, Trace, Value, Vm, class, method, record,
    sym,
};
use std::ffi::{CStr, CString, c_void};
use std::mem::MaybeUninit;
use std::ptr::{null, null_mut};
use unsafe_libyaml::{self as yaml, yaml_emitter_t, yaml_event_t};

class!(Psych::Emitter < Psych::Handler, allocator = allocate);

/// What libyaml's buffers take.
const EMITTER_BYTES: usize = 48 << 10;
/// The most memory that a scalar takes, per byte: its event, and its escapes in an output that doubles.
const SCALAR_COST: usize = 12;

/// Invariant: `raw` is initialised and writes to `output`, and neither leaves its box.
#[derive(Trace)]
struct Emitter {
    #[plain]
    raw: Box<MaybeUninit<yaml_emitter_t>>,
    #[expect(clippy::box_collection, reason = "libyaml holds the address of the Vec")]
    output: Box<Vec<u8>>,
    /// libyaml may not be used again after a failure.
    failure: Option<String>,
    indentation: i64,
    line_width: i64,
    canonical: bool,
    _held: OutsideBytes,
}
record!(mut Emitter as "Psych::Emitter");

impl Drop for Emitter {
    fn drop(&mut self) {
        // SAFETY: the type's invariant.
        unsafe { yaml::yaml_emitter_delete(self.raw.as_mut_ptr()) }
    }
}

unsafe fn collect_output(output: *mut c_void, bytes: *mut u8, count: u64) -> i32 {
    // SAFETY: libyaml passes the Vec that it was given, and its own buffer.
    unsafe { (*output.cast::<Vec<u8>>()).extend(std::slice::from_raw_parts(bytes, count as usize)) };
    1
}

fn allocate(vm: &Vm, class: Class) -> Value {
    let (mut raw, mut output) = (Box::new(MaybeUninit::uninit()), Box::new(Vec::new()));
    // SAFETY: it is initialised before its other uses.
    unsafe {
        let _always_succeeds = yaml::yaml_emitter_initialize(raw.as_mut_ptr());
        yaml::yaml_emitter_set_unicode(raw.as_mut_ptr(), true);
        yaml::yaml_emitter_set_output(raw.as_mut_ptr(), collect_output, (&raw mut *output).cast());
    }
    let _held = OutsideBytes::new(EMITTER_BYTES);
    notice_growth(vm);
    Gc::new(vm, class, Emitter { raw, output, failure: None, indentation: 2, line_width: 0, canonical: false, _held })
        .into()
}

fn configure(vm: &Vm, emitter: Gc<Emitter>, change: impl FnOnce(&mut Emitter)) {
    let emitter = emitter.edit(vm);
    change(emitter);
    // SAFETY: the type's invariant.
    unsafe {
        yaml::yaml_emitter_set_indent(emitter.raw.as_mut_ptr(), emitter.indentation as i32);
        yaml::yaml_emitter_set_width(emitter.raw.as_mut_ptr(), emitter.line_width as i32);
        yaml::yaml_emitter_set_canonical(emitter.raw.as_mut_ptr(), emitter.canonical);
    }
}

#[method(Psych::Emitter, "indentation=")]
fn set_indentation(vm: &Vm, emitter: Gc<Emitter>, level: i64) {
    configure(vm, emitter, |emitter| emitter.indentation = if (2..10).contains(&level) { level } else { 2 });
}

#[method(Psych::Emitter, "line_width=")]
fn set_line_width(vm: &Vm, emitter: Gc<Emitter>, width: i64) {
    configure(vm, emitter, |emitter| emitter.line_width = width.clamp(-1, i32::MAX.into()));
}

#[method(Psych::Emitter, "canonical=")]
fn set_canonical(vm: &Vm, emitter: Gc<Emitter>, canonical: Value) {
    configure(vm, emitter, |emitter| emitter.canonical = canonical == true.into());
}

#[method(Psych::Emitter, "indentation")]
fn indentation(vm: &Vm, emitter: Gc<Emitter>) -> i64 {
    emitter.view(vm).indentation
}

#[method(Psych::Emitter, "line_width")]
fn line_width(vm: &Vm, emitter: Gc<Emitter>) -> i64 {
    emitter.view(vm).line_width
}

#[method(Psych::Emitter, "canonical")]
fn canonical(vm: &Vm, emitter: Gc<Emitter>) -> bool {
    emitter.view(vm).canonical
}

/// `fill` initialises the event, and says whether it could.
fn emit(vm: &mut Vm, emitter: Gc<Emitter>, fill: impl FnOnce(*mut yaml_event_t) -> bool) -> Result<Gc<Emitter>> {
    let (state, mut event) = (emitter.edit(vm), MaybeUninit::uninit());
    if state.failure.is_none() {
        if !fill(event.as_mut_ptr()) {
            return Err(vm.error(Builtin::RuntimeError, "invalid UTF-8 in an event"));
        }
        // SAFETY: the type's invariant. The emitter takes the event over, and a failure leaves a static C string.
        unsafe {
            if !yaml::yaml_emitter_emit(state.raw.as_mut_ptr(), event.as_mut_ptr()).ok {
                let problem =
                    state.raw.assume_init_ref().problem.as_ref().map(|text| CStr::from_ptr((&raw const *text).cast()));
                state.failure = Some(problem.unwrap_or(c"cannot emit").to_string_lossy().into_owned());
            }
        }
    }
    if let Some(problem) = &state.failure {
        return Err(vm.error(Builtin::RuntimeError, problem));
    }
    if !state.output.is_empty() {
        let text = Str::try_from_bytes(vm, &with_wide_escapes(std::mem::take(&mut *state.output)), Encoding::UTF_8)?;
        vm.send(vm.field(emitter.into(), sym!("@__io")), sym!("write"), &[text.into()])?;
    }
    Ok(emitter)
}

/// For the first byte of a character in UTF-8.
fn is_beyond_first_plane(byte: &u8) -> bool {
    *byte >= 0xf0
}

/// libyaml 0.2.5 escapes the characters beyond the first plane, in double quotes; its port does not.
fn with_wide_escapes(output: Vec<u8>) -> Vec<u8> {
    let Some(text) = output.iter().any(is_beyond_first_plane).then(|| str::from_utf8(&output).ok()).flatten() else {
        return output;
    };
    let escaped = |char: char| if char > '\u{ffff}' { format!("\\U{:08X}", u32::from(char)) } else { char.into() };
    text.chars().map(escaped).collect::<String>().into()
}

fn utf8(vm: &mut Vm, value: Value) -> Result<Vec<u8>> {
    let mut text = value.as_string().ok_or_else(|| vm.wrong_type(value, "String"))?;
    if !text.is_ascii() && ![Encoding::UTF_8, Encoding::BINARY].contains(&text.encoding()) {
        let encoded = vm.send(value, sym!("encode"), &[vm.value("UTF-8")])?;
        text = vm.convert(encoded)?;
    }
    vm.check_native_room(SCALAR_COST * text.len()).map(|()| text.bytes(vm).to_vec())
}

/// An anchor, a tag or the like, which may be nil.
struct Name(Option<CString>);

impl boule_vm::FromValue for Name {
    fn from_value(vm: &mut Vm, value: Value) -> Result<Self> {
        let Some(value) = value.non_nil() else { return Ok(Self(None)) };
        let name = CString::new(utf8(vm, value)?);
        name.map(|name| Self(Some(name))).map_err(|_| vm.error(Builtin::ArgumentError, "string contains null byte"))
    }
}

impl Name {
    fn pointer(&self) -> *const u8 {
        self.0.as_ref().map_or(null(), |name| name.as_ptr().cast())
    }
}

/// The choice that a number stands for, or the first, which lets libyaml choose.
fn choose<T: Copy>(choices: &[T], number: i64) -> T {
    *choices.get(number as usize).unwrap_or(&choices[0])
}

#[method(Psych::Emitter, "start_stream")]
fn start_stream(vm: &mut Vm, emitter: Gc<Emitter>, encoding: Value) -> Result<Gc<Emitter>> {
    let number = encoding.as_fixnum().ok_or_else(|| vm.wrong_type(encoding, "Integer"))?;
    let encoding = choose(
        &[yaml::YAML_ANY_ENCODING, yaml::YAML_UTF8_ENCODING, yaml::YAML_UTF16LE_ENCODING, yaml::YAML_UTF16BE_ENCODING],
        number,
    );
    // SAFETY: `emit` passes room for an event.
    emit(vm, emitter, |event| unsafe { yaml::yaml_stream_start_event_initialize(event, encoding).ok })
}

#[method(Psych::Emitter, "start_document")]
fn start_document(
    vm: &mut Vm,
    emitter: Gc<Emitter>,
    version: Value,
    tags: Nilable<Array>,
    implicit: bool,
) -> Result<Gc<Emitter>> {
    let version = version.as_array().ok_or_else(|| vm.wrong_type(version, "Array"))?;
    let numbers = (!version.is_empty())
        .then(|| Ok((vm.convert::<i64>(version.at(0))?, vm.convert::<i64>(version.at(1))?)))
        .transpose()?;
    let mut names = Vec::new();
    for pair in tags.0.into_iter().flat_map(Array::iter) {
        let pair = pair.as_array().ok_or_else(|| vm.wrong_type(pair, "Array"))?;
        if pair.len() < 2 {
            return Err(vm.error(Builtin::RuntimeError, "tag tuple must be of length 2"));
        }
        let (handle, prefix): (Str, Str) = (vm.convert(pair.at(0))?, vm.convert(pair.at(1))?);
        names.push((vm.convert::<Name>(handle.into())?, vm.convert::<Name>(prefix.into())?));
    }
    // SAFETY: both kinds of directive are plain data. libyaml copies them and the names, which are not null.
    emit(vm, emitter, |event| unsafe {
        let mut version = numbers.map(|(major, minor)| {
            let mut version: yaml::yaml_version_directive_t = std::mem::zeroed();
            (version.major, version.minor) = (major as i32, minor as i32);
            version
        });
        let directive = |(handle, prefix): &(Name, Name)| {
            let mut directive: yaml::yaml_tag_directive_t = std::mem::zeroed();
            (directive.handle, directive.prefix) = (handle.pointer().cast_mut(), prefix.pointer().cast_mut());
            directive
        };
        let mut directives: Vec<_> = names.iter().map(directive).collect();
        let (version, tags) = (version.as_mut().map_or(null_mut(), std::ptr::from_mut), directives.as_mut_ptr_range());
        yaml::yaml_document_start_event_initialize(event, version, tags.start, tags.end, implicit).ok
    })
}

#[method(Psych::Emitter, "end_document")]
fn end_document(vm: &mut Vm, emitter: Gc<Emitter>, implicit: bool) -> Result<Gc<Emitter>> {
    // SAFETY: `emit` passes room for an event.
    emit(vm, emitter, |event| unsafe { yaml::yaml_document_end_event_initialize(event, implicit).ok })
}

#[method(Psych::Emitter, "scalar")]
#[expect(clippy::too_many_arguments, reason = "they are the Ruby method's")]
fn scalar(
    vm: &mut Vm,
    emitter: Gc<Emitter>,
    value: Value,
    anchor: Name,
    tag: Name,
    plain: bool,
    quoted: bool,
    style: i64,
) -> Result<Gc<Emitter>> {
    use yaml::yaml_scalar_style_t::*;
    let styles = [
        YAML_ANY_SCALAR_STYLE,
        YAML_PLAIN_SCALAR_STYLE,
        YAML_SINGLE_QUOTED_SCALAR_STYLE,
        YAML_DOUBLE_QUOTED_SCALAR_STYLE,
        YAML_LITERAL_SCALAR_STYLE,
        YAML_FOLDED_SCALAR_STYLE,
    ];
    let text = utf8(vm, value)?;
    let style =
        if text.iter().any(is_beyond_first_plane) { YAML_DOUBLE_QUOTED_SCALAR_STYLE } else { choose(&styles, style) };
    let length = i32::try_from(text.len()).map_err(|_| vm.error(Builtin::RangeError, "scalar is too long"))?;
    // SAFETY: `emit` passes room for an event, which copies the text and the names.
    emit(vm, emitter, |event| unsafe {
        yaml::yaml_scalar_event_initialize(
            event,
            anchor.pointer(),
            tag.pointer(),
            text.as_ptr(),
            length,
            plain,
            quoted,
            style,
        )
        .ok
    })
}

#[method(Psych::Emitter, "alias")]
fn alias(vm: &mut Vm, emitter: Gc<Emitter>, anchor: Str) -> Result<Gc<Emitter>> {
    let anchor: Name = vm.convert(anchor.into())?;
    // SAFETY: `emit` passes room for an event, which copies the name. That is not null.
    emit(vm, emitter, |event| unsafe { yaml::yaml_alias_event_initialize(event, anchor.pointer()).ok })
}

macro_rules! starts {
    ($($name:literal $initialize:ident [$($style:ident)+];)*) => {$(const _: () = {
        #[method(Psych::Emitter, $name)]
        fn start(
            vm: &mut Vm,
            emitter: Gc<Emitter>,
            anchor: Name,
            tag: Name,
            implicit: bool,
            style: i64,
        ) -> Result<Gc<Emitter>> {
            let style = choose(&[$(yaml::$style),+], style);
            // SAFETY: `emit` passes room for an event, which copies the names.
            emit(vm, emitter, |event| unsafe {
                yaml::$initialize(event, anchor.pointer(), tag.pointer(), implicit, style).ok
            })
        }
    };)*};
}

starts! {
    "start_sequence" yaml_sequence_start_event_initialize
        [YAML_ANY_SEQUENCE_STYLE YAML_BLOCK_SEQUENCE_STYLE YAML_FLOW_SEQUENCE_STYLE];
    "start_mapping" yaml_mapping_start_event_initialize
        [YAML_ANY_MAPPING_STYLE YAML_BLOCK_MAPPING_STYLE YAML_FLOW_MAPPING_STYLE];
}

macro_rules! ends {
    ($($name:literal $initialize:ident;)*) => {$(const _: () = {
        #[method(Psych::Emitter, $name)]
        fn end(vm: &mut Vm, emitter: Gc<Emitter>) -> Result<Gc<Emitter>> {
            // SAFETY: `emit` passes room for an event.
            emit(vm, emitter, |event| unsafe { yaml::$initialize(event).ok })
        }
    };)*};
}

ends! {
    "end_sequence" yaml_sequence_end_event_initialize;
    "end_mapping" yaml_mapping_end_event_initialize;
    "end_stream" yaml_stream_end_event_initialize;
}
