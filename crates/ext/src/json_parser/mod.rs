//! The json library's parser: its options, and its entry points.

mod error;
mod number;
mod reader;
pub mod string;

use crate::memory::Snapshot;
use boule_vm::{Class, Encoding, Gc, Hash, Result, Str, Symbol, Trace, Value, Vm, class, method, module, record, sym};

library!("json/ext/parser.so", needs "json/common");
module!(JSON::Ext);
class!(JSON::Ext::Parser < Object);
class!(JSON::Ext::ParserConfig < Object, allocator = allocate);

#[derive(Clone, Copy, Trace)]
struct Config {
    /// Zero for no limit.
    max_nesting: i64,
    allow_nan: bool,
    allow_trailing_comma: bool,
    allow_control_characters: bool,
    /// `None` allows them with a warning.
    allow_duplicate_key: Option<bool>,
    symbolize_names: bool,
    freeze: bool,
    on_load: Option<Value>,
    /// What makes a number with a fraction from its text, and by which method.
    decimal: Option<(Value, Symbol)>,
}
record!(mut Config as "JSON::Ext::ParserConfig", Frozen);

impl Config {
    const DEFAULT: Self = Self {
        max_nesting: 100,
        allow_nan: false,
        allow_trailing_comma: false,
        allow_control_characters: false,
        allow_duplicate_key: None,
        symbolize_names: false,
        freeze: false,
        on_load: None,
        decimal: None,
    };

    fn from_options(vm: &mut Vm, options: Value) -> Result<Self> {
        let mut config = Self::DEFAULT;
        let Some(options) = options.non_nil() else { return Ok(config) };
        let options: Hash = options.as_hash().ok_or_else(|| vm.wrong_type(options, "Hash"))?;
        for (key, value) in options.iter() {
            let given = value.is_truthy().then_some(value);
            match key.as_symbol().map_or(&[][..], Symbol::bytes) {
                b"max_nesting" => config.max_nesting = given.map_or(Ok(0), |limit| vm.convert(limit))?,
                b"allow_nan" => config.allow_nan = given.is_some(),
                b"allow_trailing_comma" => config.allow_trailing_comma = given.is_some(),
                b"allow_control_characters" => config.allow_control_characters = given.is_some(),
                b"allow_duplicate_key" => config.allow_duplicate_key = Some(given.is_some()),
                b"symbolize_names" => config.symbolize_names = given.is_some(),
                b"freeze" => config.freeze = given.is_some(),
                b"on_load" => config.on_load = given,
                b"decimal_class" => config.decimal = given.map_or(Ok(None), |class| decimal_maker(vm, class))?,
                _ => {}
            }
        }
        Ok(config)
    }
}

/// A class without `try_convert` or `new` has a function of its name, as `BigDecimal` has.
fn decimal_maker(vm: &mut Vm, class: Value) -> Result<Option<(Value, Symbol)>> {
    for name in [sym!("try_convert"), sym!("new")] {
        if vm.responds_to(class, name, false)? {
            return Ok(Some((class, name)));
        }
    }
    let Some(path) = class.as_class().map(|class| class.display_name(vm)) else { return Ok(None) };
    let (outer, name) = path.rsplit_once("::").unwrap_or(("Kernel", &path));
    Ok(vm.find_class(outer).map(|outer| (outer.into(), Symbol::new(name))))
}

fn allocate(vm: &Vm, class: Class) -> Value {
    Gc::new(vm, class, Config::DEFAULT).into()
}

#[method(JSON::Ext::ParserConfig, "initialize", private, returns_self, mutates)]
fn initialize(vm: &mut Vm, config: Gc<Config>, options: Value) -> Result<()> {
    let chosen = Config::from_options(vm, options)?;
    *config.edit(vm) = chosen;
    Ok(())
}

fn parse_with(vm: &mut Vm, config: Config, mut source: Str) -> Result<Value> {
    if !source.is_ascii() && ![Encoding::UTF_8, Encoding::BINARY].contains(&source.encoding()) {
        let encoded = vm.send(source.into(), sym!("encode"), &[vm.value("UTF-8")])?;
        source = vm.convert(encoded)?;
    }
    let text = Snapshot::of(vm, source);
    reader::Reader::new(vm, text.bytes(vm), config).document(vm)
}

#[method(JSON::Ext::ParserConfig, "parse")]
fn parse(vm: &mut Vm, config: Gc<Config>, source: Str) -> Result<Value> {
    parse_with(vm, *config.view(vm), source)
}

#[method(JSON::Ext::Parser, "parse", singleton)]
fn parse_once(vm: &mut Vm, _: Value, source: Str, options: Option<Value>) -> Result<Value> {
    let config = Config::from_options(vm, options.unwrap_or_default())?;
    parse_with(vm, config, source)
}
