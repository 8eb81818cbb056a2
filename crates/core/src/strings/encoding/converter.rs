//! Encoding::Converter.

use super::conversion::{Conversion, plan};
use super::options::{self, Options, valid_replacement};
use super::{Name, look_up, object, transcode};
use boule_text::conversion::pipeline::{Fault, Pipeline, Problem};
use boule_text::conversion::route;
use boule_text::conversion::step::{Decorator, Step};
use boule_vm::Builtin::{ArgumentError, TypeError};
use boule_vm::{
    Array, Class, Encoding, Gc, Keywords, NIL, Nilable, Rest, Result, Str, Symbol, Trace, Value, Vm, class,
    known_class, method, record, setup, sym,
};

const PARTIAL_INPUT: i64 = 0x2_0000;
const AFTER_OUTPUT: i64 = 0x4_0000;

class!(Encoding::Converter < Object, allocator = allocate);
setup!(|vm| {
    let constants = [
        ("INVALID_MASK", options::INVALID_MASK),
        ("INVALID_REPLACE", options::INVALID_REPLACE),
        ("UNDEF_MASK", options::UNDEF_MASK),
        ("UNDEF_REPLACE", options::UNDEF_REPLACE),
        ("UNDEF_HEX_CHARREF", options::UNDEF_HEX_CHARREF),
        ("PARTIAL_INPUT", PARTIAL_INPUT),
        ("AFTER_OUTPUT", AFTER_OUTPUT),
        ("UNIVERSAL_NEWLINE_DECORATOR", Decorator::Universal.bit()),
        ("LF_NEWLINE_DECORATOR", Decorator::Lf.bit()),
        ("CRLF_NEWLINE_DECORATOR", Decorator::CrLf.bit()),
        ("CR_NEWLINE_DECORATOR", Decorator::Cr.bit()),
        ("XML_TEXT_DECORATOR", Decorator::XmlText.bit()),
        ("XML_ATTR_CONTENT_DECORATOR", Decorator::XmlAttributeContent.bit()),
        ("XML_ATTR_QUOTE_DECORATOR", Decorator::XmlAttributeQuote.bit()),
    ];
    for (name, bits) in constants {
        vm.define_constant(vm.class(known_class!(Encoding::Converter)), name, Value::small(bits));
    }
    Ok(())
});

/// Why the last conversion stopped.
#[derive(Clone, Default)]
enum Status {
    #[default]
    SourceEmpty,
    DestinationFull,
    AfterOutput,
    Finished,
    Faulty(Fault),
}

impl Status {
    fn name(&self) -> Symbol {
        match self {
            Self::SourceEmpty => sym!("source_buffer_empty"),
            Self::DestinationFull => sym!("destination_buffer_full"),
            Self::AfterOutput => sym!("after_output"),
            Self::Finished => sym!("finished"),
            Self::Faulty(fault) => match fault.problem {
                Problem::Invalid => sym!("invalid_byte_sequence"),
                Problem::Incomplete => sym!("incomplete_input"),
                Problem::Undefined => sym!("undefined_conversion"),
            },
        }
    }
}

#[derive(Default, Trace)]
struct Converter {
    #[plain]
    conversion: Conversion,
    is_initialized: bool,
    #[plain]
    status: Status,
    /// A fault that is reported once the output before it has been taken.
    #[plain]
    waiting: Option<Fault>,
}
record!(mut Converter as "Encoding::Converter");

fn allocate(vm: &Vm, class: Class) -> Value {
    Gc::new(vm, class, Converter::default()).into()
}

impl Converter {
    fn ready(&self, vm: &Vm) -> Result<&Conversion> {
        self.is_initialized
            .then_some(&self.conversion)
            .ok_or_else(|| vm.error(TypeError, "uninitialized encoding converter"))
    }

    /// Appends at most `limit` bytes to `destination`.
    fn run(&mut self, vm: &Vm, input: &mut &[u8], destination: Str, limit: usize, flags: i64) -> Result<()> {
        self.ready(vm)?;
        let stops_early = flags & AFTER_OUTPUT != 0;
        if self.waiting.is_none() {
            let is_last = flags & PARTIAL_INPUT == 0;
            // A conversion reads on until it has too much output, but plain copying takes only what fits.
            let reach = limit.saturating_sub(self.conversion.pipeline.steps.is_empty().into());
            self.waiting = self.conversion.run(input, if stops_early { 0 } else { reach }, is_last).err();
        }
        let pipeline = &mut self.conversion.pipeline;
        let len = pipeline.output.len().min(limit);
        destination.append(vm, pipeline.output.drain(..len).as_slice())?;
        destination.set_encoding(pipeline.destination().unwrap_or(destination.encoding()));
        self.status = match () {
            () if !pipeline.output.is_empty() => Status::DestinationFull,
            () if let Some(fault) = self.waiting.take() => Status::Faulty(fault),
            () if stops_early && len > 0 => Status::AfterOutput,
            () if !input.is_empty() => Status::DestinationFull,
            () if flags & PARTIAL_INPUT == 0 => Status::Finished,
            () => Status::SourceEmpty,
        };
        Ok(())
    }

    fn last_error(&self, vm: &Vm) -> Option<Value> {
        if let Status::Faulty(fault) = &self.status { Some(self.conversion.exception(vm, fault)) } else { None }
    }

    fn run_or_raise(&mut self, vm: &Vm, mut input: &[u8], flags: i64) -> Result<Str> {
        let converted = Str::from_bytes(vm, b"", Encoding::BINARY);
        self.run(vm, &mut input, converted, usize::MAX, flags)?;
        self.last_error(vm).map_or(Ok(converted), |error| Err(vm.raise(error)))
    }
}

fn arguments(vm: &mut Vm, given: &[Value], keywords: Keywords<'_>) -> Result<(Name, Name, Options)> {
    vm.check_arity(given.len() + usize::from(given.len() == 3 && !keywords.is_empty()), 2, 3)?;
    let options = match given.get(2).and_then(|options| options.non_nil()) {
        None => Options::from_keywords(vm, keywords)?,

        Some(flags) => Options { flags: vm.convert(flags)?, ..Options::default() },
    };
    Ok((look_up(vm, given[0])?, look_up(vm, given[1])?, options))
}

fn steps_from_value(vm: &mut Vm, item: Value) -> Result<Vec<Step>> {
    if let Some(pair) = vm.try_to_array(item)? {
        if pair.len() != 2 {
            return Err(vm.error(ArgumentError, "not a 2-element array"));
        }
        let (from, to) = (look_up(vm, pair.at(0))?, look_up(vm, pair.at(1))?);
        let steps =
            if let (Name::Known(from), Name::Known(to)) = (&from, &to) { route::between(*from, *to) } else { None };
        let refusal = || format!("adding conversion failed: {} to {}", from.text(), to.text());
        return steps.ok_or_else(|| vm.error(ArgumentError, refusal()));
    }
    let name = vm.convert::<Str>(item)?.text(vm);
    let named = Decorator::named(&name).map(|named| vec![Step::decorator(named)]);
    named.ok_or_else(|| vm.error(ArgumentError, format!("decoration failed: {name}")))
}

#[method(Encoding::Converter, "initialize", private, returns_self)]
fn initialize(vm: &mut Vm, converter: Gc<Converter>, given: Rest<'_>, keywords: Keywords<'_>) -> Result<()> {
    if converter.view(vm).is_initialized {
        return Err(vm.error(TypeError, "already initialized"));
    }
    let conversion = if let [path] = *given
        && let Some(path) = vm.try_to_array(path)?
    {
        let (mut conversion, mut steps) = (Conversion::default(), Vec::new());
        path.iter().try_for_each(|item| steps_from_value(vm, item).map(|more| steps.extend(more)))?;
        conversion.pipeline = Pipeline::new(steps);
        conversion
    } else {
        let (from, to, options) = arguments(vm, &given, keywords)?;
        Conversion::new(vm, &from, &to, &options)?
    };
    *converter.edit(vm) = Converter { conversion, is_initialized: true, ..Converter::default() };
    Ok(())
}

fn describe_path(vm: &Vm, steps: &[Step]) -> Vec<Value> {
    let describe = |step: &Step| match step.as_decorator() {
        Some(decorator) => vm.value(decorator.name()),
        None => vm.value([object(vm, step.from), object(vm, step.to)]),
    };
    steps.iter().map(describe).collect()
}

#[method(Encoding::Converter, "search_convpath", singleton)]
fn search_path(vm: &mut Vm, _: Value, given: Rest<'_>, keywords: Keywords<'_>) -> Result<Vec<Value>> {
    let (from, to, options) = arguments(vm, &given, keywords)?;
    Ok(describe_path(vm, &plan(vm, &from, &to, &options)?))
}

#[method(Encoding::Converter, "asciicompat_encoding", singleton)]
fn ascii_compatible_form(vm: &mut Vm, _: Value, name: Value) -> Result<Option<Value>> {
    let Name::Known(encoding) = look_up(vm, name)? else { return Ok(None) };
    Ok(route::ascii_compatible_form(encoding).map(|form| object(vm, form)))
}

#[method(Encoding::Converter, "convpath")]
fn path(vm: &Vm, converter: Gc<Converter>) -> Result<Vec<Value>> {
    Ok(describe_path(vm, &converter.view(vm).ready(vm)?.pipeline.steps))
}

#[method(Encoding::Converter, "source_encoding")]
fn source_encoding(vm: &Vm, converter: Gc<Converter>) -> Result<Option<Value>> {
    Ok(converter.view(vm).ready(vm)?.pipeline.source().map(|encoding| object(vm, encoding)))
}

#[method(Encoding::Converter, "destination_encoding")]
fn destination_encoding(vm: &Vm, converter: Gc<Converter>) -> Result<Option<Value>> {
    Ok(converter.view(vm).ready(vm)?.pipeline.destination().map(|encoding| object(vm, encoding)))
}

#[method(Encoding::Converter, "inspect")]
fn inspect(vm: &Vm, converter: Gc<Converter>) -> String {
    let pipeline = &converter.view(vm).conversion.pipeline;
    let description = match pipeline.source().zip(pipeline.destination()) {
        _ if !converter.view(vm).is_initialized => "uninitialized".into(),
        Some((from, to)) => format!("{} to {}", from.name(), to.name()),
        None => pipeline.decorators().map(Decorator::name).collect::<Vec<_>>().join(","),
    };
    format!("#<{}: {description}>", vm.class_name_of(converter.into()))
}

#[method(Encoding::Converter, "==")]
fn equal(vm: &Vm, converter: Gc<Converter>, other: Value) -> Result<Option<bool>> {
    let Some(other) = other.as_record::<Converter>() else { return Ok(None) };
    let (ours, theirs) = (converter.view(vm).ready(vm)?, &other.view(vm).conversion);
    let path = |steps: &[Step]| steps.iter().map(|step| (step.from, step.to, step.as_decorator())).collect::<Vec<_>>();
    let is_alike = ours.flags == theirs.flags && ours.replacement().0 == theirs.replacement().0;
    Ok(Some(is_alike && path(&ours.pipeline.steps) == path(&theirs.pipeline.steps)))
}

#[method(Encoding::Converter, "primitive_convert")]
fn primitive_convert(vm: &mut Vm, converter: Gc<Converter>, given: Rest<'_>, keywords: Keywords<'_>) -> Result<Symbol> {
    vm.check_arity(given.len(), 2, 5)?;
    let argument = |index: usize| given.get(index).copied().unwrap_or(NIL);
    let (Nilable::<i64>(offset), Nilable::<i64>(limit)) = (vm.convert(argument(2))?, vm.convert(argument(3))?);
    let options = argument(4).as_hash();
    let chosen = |vm: &Vm, name, bit| {
        let value = options.map_or_else(|| keywords.get(vm, name), |options| options.get_immediate(name));
        if value.is_some_and(Value::is_truthy) { bit } else { 0 }
    };
    let flags = match argument(4).non_nil().filter(|_| options.is_none()) {
        Some(flags) => vm.convert(flags)?,
        None => chosen(vm, sym!("partial_input"), PARTIAL_INPUT) | chosen(vm, sym!("after_output"), AFTER_OUTPUT),
    };
    let (destination, Nilable::<Str>(source)): (Str, _) = (vm.convert(argument(1))?, vm.convert(argument(0))?);
    vm.check_frozen(destination.into())?;
    match (offset.unwrap_or(destination.len() as i64), limit.unwrap_or(0)) {
        (..0, _) => return Err(vm.error(ArgumentError, "negative output_byteoffset")),
        (offset, _) if offset as usize > destination.len() => {
            return Err(vm.error(ArgumentError, "output_byteoffset too big"));
        }
        (_, ..0) => return Err(vm.error(ArgumentError, "negative output_bytesize")),
        (offset, _) => destination.truncate(offset as usize),
    }
    let bytes = source.map(|source| source.bytes(vm).to_vec()).unwrap_or_default();
    let mut input = &bytes[..];
    converter.edit(vm).run(vm, &mut input, destination, limit.map_or(usize::MAX, |limit| limit as usize), flags)?;
    if let Some(source) = source.filter(|_| input.len() < bytes.len()) {
        vm.check_frozen(source.into())?;
        source.splice(vm, 0..bytes.len() - input.len(), b"")?;
    }
    Ok(converter.view(vm).status.name())
}

#[method(Encoding::Converter, "convert")]
fn convert(vm: &Vm, converter: Gc<Converter>, source: Str) -> Result<Str> {
    if matches!(converter.view(vm).status, Status::Finished) {
        return Err(vm.error(ArgumentError, "converter already finished"));
    }
    converter.edit(vm).run_or_raise(vm, source.bytes(vm), PARTIAL_INPUT)
}

#[method(Encoding::Converter, "finish")]
fn finish(vm: &Vm, converter: Gc<Converter>) -> Result<Str> {
    converter.edit(vm).run_or_raise(vm, b"", 0)
}

#[method(Encoding::Converter, "last_error")]
fn last_error(vm: &Vm, converter: Gc<Converter>) -> Option<Value> {
    converter.view(vm).last_error(vm)
}

#[method(Encoding::Converter, "primitive_errinfo")]
fn error_details(vm: &Vm, converter: Gc<Converter>) -> Array {
    let mut details = [converter.view(vm).status.name().into(), NIL, NIL, NIL, NIL];
    if let Status::Faulty(fault) = &converter.view(vm).status {
        let parts = [fault.from.name().as_bytes(), fault.to.name().as_bytes(), &fault.bytes, &fault.read_again];
        details[1..].copy_from_slice(&parts.map(|bytes| Str::from_bytes(vm, bytes, Encoding::BINARY).into()));
    }
    Array::from_slice(vm, &details)
}

#[method(Encoding::Converter, "insert_output")]
fn insert_output(vm: &mut Vm, converter: Gc<Converter>, string: Str) -> Result<()> {
    let encoding = converter.view(vm).ready(vm)?.pipeline.insertion_encoding();
    let converted = transcode(vm, string, encoding)?;
    converter.edit(vm).conversion.pipeline.insert(converted.bytes(vm));
    Ok(())
}

#[method(Encoding::Converter, "putback")]
fn put_back(vm: &Vm, converter: Gc<Converter>, most: Option<Nilable<i64>>) -> Result<Str> {
    let encoding = converter.view(vm).ready(vm)?.pipeline.source().unwrap_or(Encoding::BINARY);
    let most = most.and_then(|most| most.0).map_or(usize::MAX, |most| most.max(0) as usize);
    let most = if matches!(converter.view(vm).status, Status::Faulty(_)) { most } else { 0 };
    Ok(Str::from_bytes(vm, &converter.edit(vm).conversion.pipeline.put_back(most), encoding))
}

#[method(Encoding::Converter, "replacement")]
fn replacement(vm: &Vm, converter: Gc<Converter>) -> Result<Str> {
    let (bytes, encoding) = converter.view(vm).ready(vm)?.replacement();
    Ok(Str::from_bytes(vm, bytes, encoding))
}

#[method(Encoding::Converter, "replacement=")]
fn set_replacement(vm: &mut Vm, converter: Gc<Converter>, value: Value) -> Result<Value> {
    let string = valid_replacement(vm, value)?;
    converter.view(vm).ready(vm)?;
    converter
        .edit(vm)
        .conversion
        .set_replacement(vm, string)
        .map(|()| value)
        .ok_or_else(|| vm.error(known_class!(Encoding::UndefinedConversionError), "replacement character setup failed"))
}
