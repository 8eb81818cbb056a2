//! A conversion with its options: what it repairs, and the exceptions for what it does not.

use super::options::{INVALID_MASK, INVALID_REPLACE, Options, UNDEF_HEX_CHARREF, UNDEF_MASK, UNDEF_REPLACE};
use super::{Name, object};
use crate::strings::string;
use boule_text::conversion::pipeline::{Fault, Pipeline, Problem};
use boule_text::conversion::route;
use boule_text::conversion::step::{Decorator, Step};
use boule_vm::{Encoding, Result, Str, Unwind, Value, Vm, class, known_class, sym};

class!(Encoding::UndefinedConversionError < EncodingError);
class!(Encoding::InvalidByteSequenceError < EncodingError);
class!(Encoding::ConverterNotFoundError < EncodingError);

#[derive(Default)]
pub(super) struct Conversion {
    pub pipeline: Pipeline,
    pub flags: i64,
    /// In the pipeline's encoding for insertions. `None` is the default.
    custom_replacement: Option<Vec<u8>>,
}

pub(super) fn not_found(vm: &Vm, from: &Name, to: &Name, options: &Options) -> Unwind {
    let mut parts: Vec<String> = Vec::new();
    let ends: Vec<&str> = [from.text(), to.text()].into_iter().filter(|name| !name.is_empty()).collect();
    parts.extend((!ends.is_empty()).then(|| ends.join(" to ")));
    let mut decorators = options.decorators();
    decorators.sort_by_key(|&kind| (kind != Decorator::Universal, kind.name().starts_with("xml")));
    let names: Vec<&str> = decorators.iter().map(|kind| kind.name().trim_end_matches("_escape")).collect();
    parts.extend((!names.is_empty()).then(|| names.join(",")));
    let description = if parts.is_empty() { "no-conversion".into() } else { parts.join(" with ") };
    vm.error(known_class!(Encoding::ConverterNotFoundError), format!("code converter not found ({description})"))
}

/// The steps between two encodings. From an empty name, only the decorators, one of which the other may name.
pub(super) fn plan(vm: &Vm, from: &Name, to: &Name, options: &Options) -> Result<Vec<Step>> {
    let steps = match (from, to) {
        (Name::Known(from), Name::Known(to)) => route::between(*from, *to),
        _ if !from.text().is_empty() => None,
        _ if to.text().is_empty() => Some(Vec::new()),
        _ => Decorator::named(to.text()).map(|named| vec![Step::decorator(named)]),
    };
    let decorators = options.decorators();
    let newlines = decorators.iter().filter(|kind| kind.name().ends_with("newline")).count();
    let mut steps = steps.filter(|_| newlines <= 1).ok_or_else(|| not_found(vm, from, to, options))?;
    route::decorate(&mut steps, &decorators);
    Ok(steps)
}

/// How messages about undefined characters spell the ends of a step.
fn step_name(encoding: Encoding, is_target: bool) -> String {
    let name = encoding.name();
    let is_shouted = name.starts_with("mac") || name.starts_with("Windows-") && encoding.is_single_byte();
    if is_shouted && is_target { name.to_uppercase() } else { name.into() }
}

impl Conversion {
    pub fn new(vm: &Vm, from: &Name, to: &Name, options: &Options) -> Result<Self> {
        let pipeline = Pipeline::new(plan(vm, from, to, options)?);
        let mut conversion = Self { pipeline, flags: options.flags, custom_replacement: None };
        if let Some(replacement) = options.replacement {
            conversion.set_replacement(vm, replacement).ok_or_else(|| not_found(vm, from, to, options))?;
        }
        Ok(conversion)
    }

    /// A String's bytes in the form that the pipeline can insert, if they have one.
    pub fn insertable(&self, vm: &Vm, string: Str) -> Option<Vec<u8>> {
        let target = self.pipeline.destination().map_or(string.encoding(), |_| self.pipeline.insertion_encoding());
        Pipeline::convert(string.encoding(), target, string.bytes(vm))
    }

    pub fn set_replacement(&mut self, vm: &Vm, string: Str) -> Option<()> {
        self.custom_replacement = Some(self.insertable(vm, string)?);
        Some(())
    }

    pub fn replacement(&self) -> (&[u8], Encoding) {
        match (&self.custom_replacement, self.pipeline.insertion_encoding()) {
            (Some(bytes), encoding) => (bytes, encoding),
            (None, Encoding::UTF_8) => ("\u{fffd}".as_bytes(), Encoding::UTF_8),
            (None, _) => (b"?", Encoding::US_ASCII),
        }
    }

    fn repair(&mut self, fault: Fault) -> std::result::Result<(), Fault> {
        let substitute = match (fault.problem, self.flags & INVALID_MASK, self.flags & UNDEF_MASK) {
            (Problem::Undefined, _, UNDEF_HEX_CHARREF) => {
                let Some(text) = Pipeline::convert(fault.from, Encoding::UTF_8, &fault.bytes) else {
                    return Err(fault);
                };
                String::from_utf8_lossy(&text)
                    .chars()
                    .flat_map(|char| format!("&#x{:X};", char as u32).into_bytes())
                    .collect()
            }
            (Problem::Undefined, _, UNDEF_REPLACE) | (Problem::Invalid | Problem::Incomplete, INVALID_REPLACE, _) => {
                self.replacement().0.to_vec()
            }
            _ => return Err(fault),
        };
        self.pipeline.insert(&substitute);
        Ok(())
    }

    /// [`Pipeline::feed`] with repairs. It also finishes if this input is the last and has all been used.
    pub fn run(&mut self, input: &mut &[u8], limit: usize, is_last: bool) -> std::result::Result<(), Fault> {
        loop {
            let mut outcome = self.pipeline.feed(input, limit);
            if outcome.is_ok() && is_last && input.is_empty() && self.pipeline.output.len() <= limit {
                outcome = self.pipeline.finish();
            }
            match outcome {
                Ok(()) => return Ok(()),
                Err(fault) => self.repair(fault)?,
            }
        }
    }

    fn describe_undefined(&self, fault: &Fault, dumped: String) -> String {
        let shown = match (fault.from, std::str::from_utf8(&fault.bytes).ok().and_then(|text| text.chars().next())) {
            (Encoding::UTF_8, Some(char)) => format!("U+{:04X}", char as u32),
            _ => dumped,
        };
        let steps: Vec<&Step> = self.pipeline.steps.iter().filter(|step| step.as_decorator().is_none()).collect();
        let (from, to) = (fault.from, step_name(fault.to, true));
        if steps.len() == 1 && step_name(from, true) == from.name() && to == fault.to.name() {
            return format!("{shown} from {} to {}", from.name(), fault.to.name());
        }
        let path: String = steps.iter().map(|step| format!(" to {}", step_name(step.to, true))).collect();
        format!("{shown} to {to} in conversion from {}{path}", step_name(steps[0].from, false))
    }

    /// The exception for a fault, not yet raised.
    pub fn exception(&self, vm: &Vm, fault: &Fault) -> Value {
        let binary = |bytes| Str::from_bytes(vm, bytes, Encoding::BINARY);
        let dumped = |bytes| string::dump(vm, binary(bytes)).text(vm).into_owned();
        let (shown, source) = (dumped(&fault.bytes), fault.from.name());
        let (class, message) = match fault.problem {
            Problem::Undefined => ("Encoding::UndefinedConversionError", self.describe_undefined(fault, shown)),
            problem => (
                "Encoding::InvalidByteSequenceError",
                match &fault.read_again[..] {
                    _ if problem == Problem::Incomplete => format!("incomplete {shown} on {source}"),
                    [] => format!("{shown} on {source}"),
                    next => format!("{shown} followed by {} on {source}", dumped(next)),
                },
            ),
        };
        let exception = vm.new_exception(vm.class_named(class), message);
        let set = |name, value| vm.force_field(exception, name, value);
        set(sym!("@__source_encoding"), object(vm, fault.from));
        set(sym!("@__destination_encoding"), object(vm, fault.to));
        if fault.problem == Problem::Undefined {
            set(sym!("@__error_char"), Str::from_bytes(vm, &fault.bytes, fault.from).into());
        } else {
            set(sym!("@__error_bytes"), binary(&fault.bytes).into());
            set(
                sym!("@__readagain_bytes"),
                vm.value((!fault.read_again.is_empty()).then(|| binary(&fault.read_again))),
            );
            set(sym!("@__incomplete_input"), (fault.problem == Problem::Incomplete).into());
        }
        exception
    }
}
