//! The options of `String#encode` and `Encoding::Converter`.

use crate::strings::string;
use boule_text::conversion::step::Decorator;
use boule_vm::Builtin::ArgumentError;
use boule_vm::{Hash, Keywords, Result, Str, Symbol, Trace, Validity, Value, Vm, sym};

pub(super) const INVALID_MASK: i64 = 0xf;
pub(super) const INVALID_REPLACE: i64 = 0x2;
pub(super) const UNDEF_MASK: i64 = 0xf0;
pub(super) const UNDEF_REPLACE: i64 = 0x20;
pub(super) const UNDEF_HEX_CHARREF: i64 = 0x30;

#[derive(Clone, Copy, Default, Trace)]
pub struct Options {
    /// As the constants of `Encoding::Converter` give them.
    pub(super) flags: i64,
    pub(super) replacement: Option<Str>,
    pub(super) fallback: Option<Value>,
}

impl Options {
    pub fn from_keywords(vm: &mut Vm, keywords: Keywords<'_>) -> Result<Self> {
        if keywords.is_empty() { Ok(Self::default()) } else { Self::parse(vm, |vm, name| keywords.get(vm, name)) }
    }

    pub fn from_hash(vm: &mut Vm, hash: Hash) -> Result<Self> {
        Self::parse(vm, |_, name| hash.get_immediate(name))
    }

    /// Replaces whatever cannot be converted.
    pub fn replacing() -> Self {
        Self { flags: INVALID_REPLACE | UNDEF_REPLACE, ..Self::default() }
    }

    fn parse(vm: &mut Vm, get: impl Fn(&Vm, Symbol) -> Option<Value>) -> Result<Self> {
        let given = |vm: &Vm, name| get(vm, name).and_then(Value::non_nil);
        let mut options = Self::default();
        for (name, bit, what) in
            [(sym!("invalid"), INVALID_REPLACE, "invalid"), (sym!("undef"), UNDEF_REPLACE, "undefined")]
        {
            match given(vm, name) {
                None => {}
                Some(value) if value == sym!("replace").into() => options.flags |= bit,
                Some(_) => return Err(vm.error(ArgumentError, format!("unknown value for {what} character option"))),
            }
        }
        let choice = |vm: &Vm, name: Symbol, choices: &[(&str, i64)]| {
            let Some(value) = given(vm, name) else { return Ok(None) };
            let chosen = choices.iter().find(|choice| value.as_symbol().is_some_and(|given| given.text() == choice.0));
            chosen.map(|choice| Some(choice.1)).ok_or_else(|| {
                let shown = value.as_symbol().map(|given| format!(": {given}")).unwrap_or_default();
                vm.error(ArgumentError, format!("unexpected value for {name} option{shown}"))
            })
        };
        let attribute = Decorator::XmlAttributeContent.bit() | Decorator::XmlAttributeQuote.bit();
        if let Some(bits) = choice(vm, sym!("xml"), &[("text", Decorator::XmlText.bit()), ("attr", attribute)])? {
            options.flags |= bits | UNDEF_HEX_CHARREF;
        }
        let newlines = [
            ("universal", Decorator::Universal),
            ("crlf", Decorator::CrLf),
            ("cr", Decorator::Cr),
            ("lf", Decorator::Lf),
        ];
        let newline = choice(vm, sym!("newline"), &newlines.map(|(name, kind)| (name, kind.bit())))?;
        let is_overruled = |(_, kind): &(&str, Decorator)| given(vm, Symbol::new(kind.name())).is_some();
        if newline.is_some() && newlines.iter().any(is_overruled) && vm.is_verbose() {
            vm.warn(":newline option precedes other newline options")?;
        }
        options.flags |= newline.unwrap_or_else(|| {
            let is_chosen = |kind: &Decorator| given(vm, Symbol::new(kind.name())).is_some_and(Value::is_truthy);
            newlines.iter().map(|newline| newline.1).filter(is_chosen).map(Decorator::bit).sum()
        });
        if let Some(replacement) = given(vm, sym!("replace")) {
            options.replacement = Some(valid_replacement(vm, replacement)?);
            if options.flags & (INVALID_MASK | UNDEF_MASK) == 0 {
                options.flags |= UNDEF_REPLACE;
            }
        }
        if let Some(fallback) = given(vm, sym!("fallback")) {
            let table = vm.try_to_hash(fallback)?.map(Value::from);
            options.fallback = if vm.responds_to(fallback, sym!("[]"), false)? { Some(fallback) } else { table };
        }
        Ok(options)
    }

    pub(super) fn decorators(&self) -> Vec<Decorator> {
        Decorator::ALL.iter().filter(|entry| self.flags & entry.2 != 0).map(|entry| entry.0).collect()
    }
}

pub(super) fn valid_replacement(vm: &mut Vm, value: Value) -> Result<Str> {
    let string: Str = vm.convert(value)?;
    if string.validity() == Validity::Broken {
        let (shown, encoding) = (string::dump(vm, string).text(vm), string.encoding().display_name());
        return Err(vm.error(ArgumentError, format!("replacement string is broken: {shown} as {encoding}")));
    }
    Ok(string::snapshot(vm, string))
}
