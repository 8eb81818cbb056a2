//! Walks an object and writes its JSON.

use super::scalar::{push_escaped, push_float};
use super::state::State;
use crate::json_parser::string::is_plain;
use crate::memory::Snapshot;
use boule_core::formats::marshal::sink::{PIECE_BYTES, Sink};
use boule_vm::object::decimal;
use boule_vm::{
    Array, Builtin, Encoding, FALSE, Gc, Hash, NIL, Result, Str, TRUE, Unwind, Validity, Value, Vm, known_class, sym,
};

pub struct Writer {
    state: Gc<State>,
    output: Sink,
    depth: i64,
}

fn generator_error(vm: &mut Vm, message: &str, object: Value) -> Unwind {
    let made = vm.send(vm.class(known_class!(JSON::GeneratorError)).into(), sym!("new"), &[vm.value(message), object]);
    made.map_or_else(|unwind| unwind, |exception| vm.raise(exception))
}

fn not_allowed(vm: &mut Vm, object: Value, place: &str) -> Unwind {
    let shown = if object.as_float().is_some() { object } else { vm.real_class_of(object).into() };
    match vm.to_s(shown).map(|text| format!("{} not allowed {place}", text.text(vm))) {
        Ok(message) => generator_error(vm, &message, object),
        Err(unwind) => unwind,
    }
}

#[inline]
fn is_written_as_is(text: Str) -> bool {
    text.is_ascii() || text.encoding() == Encoding::UTF_8 && text.validity() != Validity::Broken
}

#[cold]
fn to_utf8(vm: &mut Vm, text: Str) -> Result<Str> {
    if [Encoding::UTF_8, Encoding::US_ASCII].contains(&text.encoding()) {
        return Err(generator_error(vm, "source sequence is illegal/malformed utf-8", text.into()));
    }
    if text.encoding() == Encoding::BINARY && str::from_utf8(text.bytes(vm)).is_ok() {
        vm.warn("JSON.generate: UTF-8 string passed as BINARY, this will raise an encoding error in json 3.0")?;
        return Ok(text);
    }
    match vm.send(text.into(), sym!("encode"), &[vm.value("UTF-8")]) {
        Ok(encoded) => vm.convert(encoded),
        Err(unwind) => {
            let error = vm.rescue(vm.class(known_class!(EncodingError))).ok_or(unwind)?;
            let message = vm.to_s(error)?.text(vm).into_owned();
            let unwind = generator_error(vm, &message, text.into());
            vm.rescue(vm.class(Builtin::Exception)).inspect(|&raised| vm.force_field(raised, sym!("@__cause"), error));
            Err(unwind)
        }
    }
}

impl Writer {
    pub fn new(vm: &Vm, state: Gc<State>, io: Option<Value>) -> Self {
        Self { state, output: Sink::new(io, Encoding::UTF_8), depth: state.view(vm).depth }
    }

    /// The text, or the IO that it has been written to.
    pub fn finish(mut self, vm: &mut Vm, write: impl FnOnce(&mut Self, &mut Vm) -> Result<()>) -> Result<Value> {
        let depth = self.depth;
        let written = write(&mut self, vm);
        self.state.edit(vm).depth = depth;
        written.and_then(|()| self.output.finish(vm))
    }

    #[inline]
    pub fn value(&mut self, vm: &mut Vm, object: Value) -> Result<()> {
        self.output.drain_if_full(vm)?;
        if let Some(text) =
            object.as_string().filter(|&text| object.is_exactly(Builtin::String) && is_written_as_is(text))
        {
            return self.string(vm, text);
        }
        if object.is_immediate() && !object.is_symbol() && object.as_float().is_none() {
            return self.built_in(vm, object);
        }
        self.converted_value(vm, object, self.state.view(vm).as_json.is_some())
    }

    fn as_json(&self, vm: &mut Vm, object: Value, is_key: bool) -> Result<Value> {
        self.state
            .view(vm)
            .as_json
            .map_or(Ok(object), |callback| vm.call_block(callback.into(), &[object, is_key.into()]))
    }

    /// `may_convert` says that `as_json` has yet to be tried on it.
    fn converted_value(&mut self, vm: &mut Vm, object: Value, may_convert: bool) -> Result<()> {
        use Builtin::{Array, Float, Hash, Integer, String};
        let is_built_in = object.is_immediate() && !object.is_symbol()
            || [String, Hash, Array, Float, Integer].into_iter().any(|class| object.is_exactly(class));
        let is_unwritable = || {
            object.as_float().is_some_and(|float| !float.is_finite() && !self.state.view(vm).allow_nan)
                || object.as_string().is_some_and(|text| !is_written_as_is(text))
        };
        if is_built_in && !(may_convert && self.state.view(vm).strict && is_unwritable()) {
            return self.built_in(vm, object);
        }
        let text = if vm.real_class_of(object) == vm.class(known_class!(JSON::Fragment)) {
            vm.send(object, sym!("json"), &[])?
        } else if self.state.view(vm).strict {
            return match object.as_symbol() {
                Some(name) => self.string(vm, Str::from_bytes(vm, name.bytes(), name.encoding())),
                None if may_convert => {
                    self.as_json(vm, object, false).and_then(|object| self.converted_value(vm, object, false))
                }
                None => Err(not_allowed(vm, object, "in JSON")),
            };
        } else if vm.responds_to(object, sym!("to_json"), false)? {
            self.state.edit(vm).depth = self.depth;
            vm.send(object, sym!("to_json"), &[self.state.into()])?
        } else {
            return vm.to_s(object).and_then(|text| self.string(vm, text));
        };
        let text = text.as_string().ok_or_else(|| vm.wrong_type(text, "String"))?;
        self.output.append(vm, text)
    }

    /// Writes it as its core class would, whatever its own class.
    pub fn built_in(&mut self, vm: &mut Vm, object: Value) -> Result<()> {
        match object {
            NIL => self.output.pending.extend(b"null"),
            TRUE => self.output.pending.extend(b"true"),
            FALSE => self.output.pending.extend(b"false"),
            _ if let Some(text) = object.as_string() => self.string(vm, text)?,
            _ if let Some(small) = object.as_fixnum() => {
                self.output.pending.extend(decimal(small, &mut Default::default()))
            }
            _ if let Some(hash) = object.as_hash() => self.hash(vm, hash)?,
            _ if let Some(array) = object.as_array() => self.array(vm, array)?,
            _ if object.is_integer() => {
                let digits = vm.send(object, sym!("to_s"), &[]).and_then(|digits| vm.convert(digits))?;
                self.output.append(vm, digits)?;
            }
            _ => match object.as_float() {
                Some(float) if float.is_finite() => push_float(&mut self.output.pending, float),
                Some(_) if self.state.view(vm).allow_nan => self.output.pending.extend(vm.to_s(object)?.bytes(vm)),
                _ => return Err(not_allowed(vm, object, "in JSON")),
            },
        }
        Ok(())
    }

    fn string(&mut self, vm: &mut Vm, text: Str) -> Result<()> {
        let text = if is_written_as_is(text) { text } else { to_utf8(vm, text)? };
        if text.len() < PIECE_BYTES {
            self.short_string(vm, text.bytes(vm));
            return Ok(());
        }
        self.long_string(vm, &Snapshot::of(vm, text))
    }

    #[inline]
    fn short_string(&mut self, vm: &Vm, text: &[u8]) {
        let (output, state) = (&mut self.output.pending, self.state.view(vm));
        output.push(b'"');
        if is_plain(text) && !state.ascii_only && !state.script_safe {
            output.extend_from_slice(text);
        } else {
            push_escaped(output, text, state);
        }
        output.push(b'"');
    }

    #[inline(never)]
    fn long_string(&mut self, vm: &mut Vm, text: &Snapshot) -> Result<()> {
        let mut rest = text.bytes(vm);
        self.output.pending.push(b'"');
        while !rest.is_empty() {
            let character_start = (PIECE_BYTES..rest.len()).find(|&at| !(0x80..0xc0).contains(&rest[at]));
            let piece;
            (piece, rest) = rest.split_at(character_start.unwrap_or(rest.len()));
            push_escaped(&mut self.output.pending, piece, self.state.view(vm));
            self.output.drain_if_full(vm)?;
        }
        self.output.pending.push(b'"');
        Ok(())
    }

    #[inline(always)]
    fn push(&mut self, vm: &mut Vm, text: Option<Str>) -> Result<()> {
        text.map_or(Ok(()), |text| self.output.append(vm, text))
    }

    #[inline(always)]
    fn new_line(&mut self, vm: &mut Vm, line_break: Option<Str>) -> Result<()> {
        self.push(vm, line_break)?;
        self.state.view(vm).indent.map_or(Ok(()), |indent| self.indent(vm, indent))
    }

    fn indent(&mut self, vm: &mut Vm, indent: Str) -> Result<()> {
        (0..self.depth).try_for_each(|_| self.output.append(vm, indent).and_then(|()| self.output.drain_if_full(vm)))
    }

    fn open(&mut self, vm: &Vm, opener: u8) -> Result<()> {
        if self.state.view(vm).max_nesting != 0 && self.depth >= self.state.view(vm).max_nesting {
            let hint = "Did you try to serialize objects with circular references?";
            let message = format!("nesting of {} is too deep. {hint}", self.depth);
            return Err(vm.error(known_class!(JSON::NestingError), message));
        }
        self.depth = self.depth.saturating_add(1);
        self.output.pending.push(opener);
        vm.check_machine_stack()
    }

    /// `line_break` is `None` for an empty collection.
    fn close(&mut self, vm: &mut Vm, closer: u8, line_break: Option<Str>) -> Result<()> {
        self.depth -= 1;
        if line_break.is_some() {
            self.new_line(vm, line_break)?;
        }
        self.output.pending.push(closer);
        Ok(())
    }

    #[inline(never)]
    fn array(&mut self, vm: &mut Vm, array: Array) -> Result<()> {
        self.open(vm, b'[')?;
        for (index, element) in array.iter().enumerate() {
            if index > 0 {
                self.output.pending.push(b',');
            }
            self.new_line(vm, self.state.view(vm).array_nl)?;
            self.value(vm, element)?;
        }
        self.close(vm, b']', self.state.view(vm).array_nl.filter(|_| !array.is_empty()))
    }

    #[inline(never)]
    fn hash(&mut self, vm: &mut Vm, hash: Hash) -> Result<()> {
        self.open(vm, b'{')?;
        let mut first_key_class = None;
        let mut checks_duplicates = self.state.view(vm).allow_duplicate_key != Some(true);
        for (index, (key, value)) in hash.iter().enumerate() {
            if *first_key_class.get_or_insert(key.class_id()) != key.class_id()
                && std::mem::take(&mut checks_duplicates)
            {
                let raises = self.state.view(vm).allow_duplicate_key.is_some();
                vm.send(
                    vm.class(known_class!(JSON)).into(),
                    sym!("on_mixed_keys_hash"),
                    &[hash.into(), raises.into()],
                )?;
            }
            if index > 0 {
                self.output.pending.push(b',');
            }
            self.new_line(vm, self.state.view(vm).object_nl)?;
            self.key(vm, key, self.state.view(vm).as_json.is_some())?;
            self.push(vm, self.state.view(vm).space_before)?;
            self.output.pending.push(b':');
            self.push(vm, self.state.view(vm).space)?;
            self.value(vm, value)?;
        }
        self.close(vm, b'}', self.state.view(vm).object_nl.filter(|_| !hash.is_empty()))
    }

    fn key(&mut self, vm: &mut Vm, key: Value, may_convert: bool) -> Result<()> {
        match (key.as_symbol(), key.as_string()) {
            (Some(name), _) if name.is_ascii() => {
                self.short_string(vm, name.bytes());
                Ok(())
            }
            (None, text) if self.state.view(vm).strict && may_convert && !text.is_some_and(is_written_as_is) => {
                self.as_json(vm, key, true).and_then(|key| self.key(vm, key, false))
            }
            (_, Some(text)) if key.is_exactly(Builtin::String) => self.string(vm, text),
            (None, None) if self.state.view(vm).strict => Err(not_allowed(vm, key, "as object key in JSON")),
            _ => {
                let text = vm.send(key, sym!("to_s"), &[])?;
                let text: Str = vm.convert(text)?;
                if text.value().is_exactly(Builtin::String) {
                    self.string(vm, text)
                } else {
                    self.value(vm, text.into())
                }
            }
        }
    }
}
