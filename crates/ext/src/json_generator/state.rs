//! `JSON::State`: the generator's options.

use boule_vm::{Class, Gc, Proc, Result, Str, Symbol, Trace, Value, Vm, class, method, record, sym};

class!(JSON::Ext::Generator::State < Object, allocator = allocate);

#[derive(Clone, Copy, Trace)]
pub struct State {
    /// These five are frozen, and `None` when empty.
    pub indent: Option<Str>,
    pub space: Option<Str>,
    pub space_before: Option<Str>,
    pub object_nl: Option<Str>,
    pub array_nl: Option<Str>,
    pub as_json: Option<Proc>,
    /// Zero for no limit.
    pub max_nesting: i64,
    pub depth: i64,
    pub buffer_initial_length: i64,
    /// `None` allows them with a warning.
    pub allow_duplicate_key: Option<bool>,
    pub allow_nan: bool,
    pub ascii_only: bool,
    pub script_safe: bool,
    pub strict: bool,
}
record!(mut State as "JSON::Ext::Generator::State", Frozen);

impl State {
    pub const DEFAULT: Self = Self {
        indent: None,
        space: None,
        space_before: None,
        object_nl: None,
        array_nl: None,
        as_json: None,
        max_nesting: 100,
        depth: 0,
        buffer_initial_length: 1024,
        allow_duplicate_key: None,
        allow_nan: false,
        ascii_only: false,
        script_safe: false,
        strict: false,
    };
}

fn allocate(vm: &Vm, class: Class) -> Value {
    Gc::new(vm, class, State::DEFAULT).into()
}

fn read_text(vm: &mut Vm, value: Value) -> Result<Option<Str>> {
    if !value.is_truthy() {
        return Ok(None);
    }
    let text = value.as_string().ok_or_else(|| vm.wrong_type(value, "String"))?;
    Ok((!text.is_empty()).then(|| vm.interned_string(text.bytes(vm), text.encoding())))
}

fn show_text(vm: &Vm, text: Option<Str>) -> Value {
    text.unwrap_or_else(|| vm.interned_string(b"", boule_vm::Encoding::UTF_8)).into()
}

fn read_count(vm: &mut Vm, value: Value) -> Result<i64> {
    if value.is_truthy() { vm.convert(value) } else { Ok(0) }
}

fn read_flag(_: &mut Vm, value: Value) -> Result<bool> {
    Ok(value.is_truthy())
}

fn read_callback(vm: &mut Vm, value: Value) -> Result<Option<Proc>> {
    value.is_truthy().then(|| vm.convert_by(value, "Proc", sym!("to_proc"), Value::as_proc)).transpose()
}

fn show_callback(_: &Vm, callback: Option<Proc>) -> Value {
    callback.map_or(false.into(), Value::from)
}

/// Each option: its field, its readers, its writers, and how a value goes in and comes out.
macro_rules! options {
    ($($field:ident: [$($reader:literal),+] [$($writer:literal),+] $read:ident $show:expr;)*) => {
        $(const _: () = {
            #[method(JSON::Ext::Generator::State, $($reader),+)]
            fn get(vm: &Vm, state: Gc<State>) -> Value {
                $show(vm, state.view(vm).$field)
            }

            #[method(JSON::Ext::Generator::State, $($writer),+, mutates)]
            fn set(vm: &mut Vm, state: Gc<State>, value: Value) -> Result<()> {
                set_option(vm, state, stringify!($field).as_bytes(), value)
            }
        };)*

        fn set_option(vm: &mut Vm, state: Gc<State>, name: &[u8], value: Value) -> Result<()> {
            if name == b"buffer_initial_length" && value.as_fixnum().is_none_or(|length| length <= 0) {
                return Ok(());
            }
            $(if [$($writer),+].iter().any(|writer| writer.as_bytes().strip_suffix(b"=") == Some(name)) {
                let converted = $read(vm, value)?;
                state.edit(vm).$field = converted;
            })*
            Ok(())
        }
    };
}

options! {
    indent: ["indent"] ["indent="] read_text show_text;
    space: ["space"] ["space="] read_text show_text;
    space_before: ["space_before"] ["space_before="] read_text show_text;
    object_nl: ["object_nl"] ["object_nl="] read_text show_text;
    array_nl: ["array_nl"] ["array_nl="] read_text show_text;
    as_json: ["as_json"] ["as_json="] read_callback show_callback;
    max_nesting: ["max_nesting"] ["max_nesting="] read_count Vm::value;
    depth: ["depth"] ["depth="] read_count Vm::value;
    buffer_initial_length: ["buffer_initial_length"] ["buffer_initial_length="] read_count Vm::value;
    allow_nan: ["allow_nan?"] ["allow_nan="] read_flag Vm::value;
    ascii_only: ["ascii_only?"] ["ascii_only="] read_flag Vm::value;
    script_safe: ["script_safe", "script_safe?", "escape_slash", "escape_slash?"]
        ["script_safe=", "escape_slash="] read_flag Vm::value;
    strict: ["strict", "strict?"] ["strict="] read_flag Vm::value;
}

#[method(JSON::Ext::Generator::State, "_configure", private, mutates)]
pub fn configure(vm: &mut Vm, state: Gc<State>, options: Value) -> Result<Gc<State>> {
    if !options.is_truthy() {
        return Ok(state);
    }
    for (key, value) in options.as_hash().ok_or_else(|| vm.wrong_type(options, "Hash"))?.iter() {
        match key.as_symbol().map_or(&[][..], Symbol::bytes) {
            b"allow_duplicate_key" => state.edit(vm).allow_duplicate_key = Some(value.is_truthy()),
            name => set_option(vm, state, name, value)?,
        }
    }
    Ok(state)
}

#[method(JSON::Ext::Generator::State, "initialize_copy", private, mutates)]
fn initialize_copy(vm: &Vm, state: Gc<State>, original: Gc<State>) -> Gc<State> {
    let copy = *original.view(vm);
    *state.edit(vm) = copy;
    state
}

#[method(JSON::Ext::Generator::State, "allow_duplicate_key?", private)]
fn allows_duplicate_key(vm: &Vm, state: Gc<State>) -> Option<bool> {
    state.view(vm).allow_duplicate_key
}

#[method(JSON::Ext::Generator::State, "check_circular?")]
fn checks_circular(vm: &Vm, state: Gc<State>) -> bool {
    state.view(vm).max_nesting != 0
}
