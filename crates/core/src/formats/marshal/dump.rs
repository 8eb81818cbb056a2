//! `Marshal.dump`.

use super::sink::Sink;
use super::{VERSION, hidden_fields};
use crate::protocol::arguments::to_int;
use crate::strings::regexp::Regexp;
use boule_text::number::float;
use boule_vm::Builtin::{self, ArgumentError, TypeError};
use boule_vm::class::Allocator;
use boule_vm::{
    Array, Class, Encoding, FALSE, Hash, NIL, Result, Str, Symbol, TRUE, Value, Vm, known_class, method, sym,
};
use dashu_int::IBig;
use dashu_int::ops::UnsignedAbs;

struct Dumper {
    output: Sink,
    /// The number of each Symbol written so far.
    symbols: Hash,
    /// By encoding, the one String that names it, so that later uses are links.
    encoding_names: Array,
    /// The number of each object written so far, by identity, or false while what its `_dump` gave is written.
    objects: Hash,
    object_count: i64,
    /// Negative for no limit.
    depth_left: i64,
}

/// Names and values, one after the other.
type Fields = Array;

fn float_text(number: f64) -> String {
    if !number.is_finite() {
        return number.to_string().to_lowercase();
    }
    if number.fract() != 0.0 {
        let text = float::float_text(number);
        let Some((mantissa, exponent)) = text.split_once("e-") else { return text };
        return format!("{}e-{}", mantissa.trim_end_matches(".0"), exponent.trim_start_matches('0'));
    }
    let scientific = format!("{number:e}");
    let (mantissa, exponent) = scientific.split_once('e').unwrap_or_default();
    let digits = mantissa.bytes().filter(u8::is_ascii_digit).count() as i32;
    if (-4..digits).contains(&exponent.parse().unwrap_or(0)) { number.to_string() } else { scientific }
}

impl Dumper {
    fn integer(&mut self, number: i64) {
        match number {
            -123..=122 => self.output.pending.push((number + 5 * number.signum()) as u8),
            _ => {
                let len = (1..4).find(|len| matches!(number >> (8 * len), 0 | -1)).unwrap_or(4);
                self.output.pending.push((len * number.signum()) as u8);
                self.output.pending.extend(&number.to_le_bytes()[..len as usize]);
            }
        }
    }

    fn tagged(&mut self, tag: u8, number: usize) {
        self.output.pending.push(tag);
        self.integer(number as i64);
    }

    fn bytes(&mut self, bytes: &[u8]) {
        self.integer(bytes.len() as i64);
        self.output.pending.extend(bytes);
    }

    fn string(&mut self, vm: &mut Vm, string: Str) -> Result<()> {
        if i32::try_from(string.len()).is_err() {
            return Err(vm.error(ArgumentError, "long too big to dump"));
        }
        self.integer(string.len() as i64);
        self.output.append(vm, string)
    }

    fn symbol(&mut self, vm: &mut Vm, symbol: Symbol) -> Result<()> {
        if let Some(number) = self.symbols.get_immediate(symbol).and_then(Value::as_fixnum) {
            self.tagged(b';', number as usize);
            return Ok(());
        }
        self.symbols.insert(vm, symbol.into(), Value::small(self.symbols.len() as i64))?;
        self.name(vm, b':', symbol)
    }

    fn name(&mut self, vm: &mut Vm, tag: u8, name: Symbol) -> Result<()> {
        let spell = |this: &mut Self, _: &mut Vm| {
            this.output.pending.push(tag);
            this.bytes(name.bytes());
            Ok(())
        };
        if name.encoding() == Encoding::US_ASCII {
            return spell(self, vm);
        }
        let fields = self.encoding_fields(vm, name.encoding())?;
        self.with_fields(vm, fields, spell)
    }

    fn encoding_fields(&self, vm: &Vm, encoding: Encoding) -> Result<Fields> {
        Ok(match encoding {
            Encoding::BINARY => Array::new(vm),
            Encoding::UTF_8 | Encoding::US_ASCII => {
                Array::from_slice(vm, &[sym!("E").into(), (encoding == Encoding::UTF_8).into()])
            }
            _ => {
                let known = self.encoding_names.get(encoding.index()).and_then(Value::non_nil);
                let name =
                    known.unwrap_or_else(|| Str::from_bytes(vm, encoding.name().as_bytes(), Encoding::BINARY).into());
                self.encoding_names.resize(vm, Encoding::COUNT)?;
                self.encoding_names.set(vm, encoding.index(), name)?;
                Array::from_slice(vm, &[sym!("encoding").into(), name])
            }
        })
    }

    fn fields(&mut self, vm: &mut Vm, fields: Fields) -> Result<()> {
        self.integer(fields.len() as i64 / 2);
        fields.iter().try_for_each(|item| self.value(vm, item))
    }

    fn with_fields(
        &mut self,
        vm: &mut Vm,
        fields: Fields,
        body: impl FnOnce(&mut Self, &mut Vm) -> Result<()>,
    ) -> Result<()> {
        if fields.is_empty() {
            return body(self, vm);
        }
        self.output.pending.push(b'I');
        body(self, vm)?;
        self.integer(fields.len() as i64 / 2);
        // An encoding is no level of nesting.
        let has_encoding = [sym!("E"), sym!("encoding")].map(Value::from).contains(&fields.at(0));
        fields.iter().enumerate().try_for_each(|(index, item)| {
            let depth_left = self.depth_left;
            self.depth_left = if has_encoding && index < 2 { -1 } else { depth_left };
            self.value(vm, item).map(|()| self.depth_left = depth_left)
        })
    }

    fn class_name(&mut self, vm: &mut Vm, tag: u8, class: Class) -> Result<()> {
        self.output.pending.push(tag);
        let name = permanent_name(vm, class)?;
        self.symbol(vm, name)
    }

    fn extensions(&mut self, vm: &mut Vm, value: Value) -> Result<()> {
        let Some(singleton) = vm.existing_singleton_class(value) else { return Ok(()) };
        if !singleton.own_definitions().is_empty() || !vm.fields(singleton.into()).is_empty() {
            return Err(vm.error(TypeError, "singleton can't be dumped"));
        }
        let (class, is_prepended_to) = (vm.real_class_of(value), singleton.ancestors().next() != Some(singleton));
        let inherited: Vec<Class> = class.ancestors().collect();
        // The class stands for the singleton's own place, after the modules that are prepended to it.
        let own = singleton.ancestors().filter(|module| !inherited.contains(module));
        let own =
            own.filter_map(|module| if module == singleton { is_prepended_to.then_some(class) } else { Some(module) });
        Vec::from_iter(own).into_iter().try_for_each(|module| match module.name() {
            Some(_) => self.class_name(vm, b'e', module),
            None => Err(vm.error(TypeError, format!("can't dump anonymous class {}", module.display_name(vm)))),
        })
    }

    /// Writes a String, Regexp, Array or Hash, which may be of a subclass.
    fn builtin(
        &mut self,
        vm: &mut Vm,
        value: Value,
        base: Builtin,
        fields: Fields,
        body: impl FnOnce(&mut Self, &mut Vm) -> Result<()>,
    ) -> Result<()> {
        self.with_fields(vm, with_visible_fields(vm, fields, value)?, |this, vm| {
            this.extensions(vm, value)?;
            if vm.real_class_of(value) != vm.class(base) {
                this.class_name(vm, b'C', vm.real_class_of(value))?;
            }
            body(this, vm)
        })
    }

    fn remember(&mut self, vm: &mut Vm, value: Value) -> Result<()> {
        self.object_count += 1;
        self.objects.insert(vm, value, Value::small(self.object_count - 1))
    }

    fn value(&mut self, vm: &mut Vm, value: Value) -> Result<()> {
        if self.depth_left == 0 {
            return Err(vm.error(ArgumentError, "exceed depth limit"));
        }
        self.output.drain_if_full(vm)?;
        match (value, value.as_fixnum(), value.as_symbol()) {
            (NIL, ..) => self.output.pending.push(b'0'),
            (TRUE, ..) => self.output.pending.push(b'T'),
            (FALSE, ..) => self.output.pending.push(b'F'),
            (_, Some(number @ -0x4000_0000..0x4000_0000), _) => self.tagged(b'i', number as usize),
            (_, Some(number), _) => {
                self.object_count += 1;
                self.big_integer(number.into());
            }
            (_, _, Some(symbol)) => self.symbol(vm, symbol)?,
            _ if let Some(number) = self.objects.get(vm, value)?.and_then(Value::as_fixnum) => {
                self.tagged(b'@', number as usize)
            }
            _ => {
                vm.check_machine_stack()?;
                self.depth_left -= 1;
                self.object(vm, value)?;
                self.depth_left += 1;
            }
        }
        Ok(())
    }

    fn big_integer(&mut self, number: IBig) {
        self.output.pending.push(b'l');
        let sign = if number < IBig::ZERO { b'-' } else { b'+' };
        let bytes = number.unsigned_abs().to_le_bytes();
        self.tagged(sign, bytes.len().div_ceil(2));
        self.output.pending.extend(bytes.iter().chain((bytes.len() % 2 == 1).then_some(&0)));
    }

    /// What `_dump` gives. The object is numbered after the fields of its String.
    fn self_described(&mut self, vm: &mut Vm, value: Value) -> Result<()> {
        if self.objects.get(vm, value)?.is_some() {
            return Err(vm.error(Builtin::RuntimeError, "can't dump recursive object using _dump()"));
        }
        self.objects.insert(vm, value, FALSE)?;
        let data = vm.send(value, sym!("_dump"), &[vm.integer(self.depth_left.max(-1))])?;
        let string = data.as_string().ok_or_else(|| vm.error(TypeError, "_dump() must return string"))?;
        let fields = self.encoding_fields(vm, string.encoding())?;
        self.with_fields(vm, with_visible_fields(vm, fields, data)?, |this, vm| {
            this.class_name(vm, b'u', vm.real_class_of(value))?;
            this.string(vm, string)
        })?;
        self.remember(vm, value)
    }

    fn hash(&mut self, vm: &mut Vm, hash: Hash) -> Result<()> {
        if hash.has_default_proc() {
            return Err(vm.error(TypeError, "can't dump hash with default proc"));
        }
        let flag = [sym!("K").into(), TRUE];
        let fields = Array::from_slice(vm, if hash.is_ruby2_keywords() { &flag } else { &[] });
        self.builtin(vm, hash.into(), Builtin::Hash, fields, |this, vm| {
            if hash.is_by_identity() {
                this.class_name(vm, b'C', vm.class(Builtin::Hash))?;
            }
            let (default, pairs) = (hash.default().non_nil(), Array::new(vm));
            hash.iter().try_for_each(|(key, value)| pairs.extend(vm, &[key, value]))?;
            this.output.pending.push(if default.is_some() { b'}' } else { b'{' });
            this.fields(vm, pairs)?;
            default.map_or(Ok(()), |default| this.value(vm, default))
        })
    }

    fn object(&mut self, vm: &mut Vm, value: Value) -> Result<()> {
        let class = vm.real_class_of(value);
        let has_own_form = vm.responds_to(value, sym!("marshal_dump"), true)?;
        if !has_own_form && vm.responds_to(value, sym!("_dump"), true)? {
            return self.self_described(vm, value);
        }
        self.remember(vm, value)?;
        if has_own_form {
            let form = vm.send(value, sym!("marshal_dump"), &[])?;
            if vm.real_class_of(form) == class {
                let message = format!("{}#marshal_dump returned same class instance", class.display_name(vm));
                return Err(vm.error(Builtin::RuntimeError, message));
            }
            self.class_name(vm, b'U', class)?;
            self.value(vm, form)?;
        } else if let Some(number) = value.as_float() {
            self.output.pending.push(b'f');
            self.bytes(float_text(number).as_bytes());
        } else if let Some(number) = value.as_big_integer() {
            self.big_integer(number);
        } else if let Some(module) = value.as_class() {
            let name = permanent_name(vm, module)?;
            self.name(vm, if module.is_module() { b'm' } else { b'c' }, name)?;
        } else if let Some(string) = value.as_string() {
            self.builtin(vm, value, Builtin::String, self.encoding_fields(vm, string.encoding())?, |this, vm| {
                this.output.pending.push(b'"');
                this.string(vm, string)
            })?;
        } else if let Some(regexp) = value.as_record::<Regexp>() {
            let (source, options) = regexp.view(vm).source_and_options(vm)?;
            self.builtin(vm, value, Builtin::Regexp, self.encoding_fields(vm, source.encoding())?, |this, vm| {
                this.output.pending.push(b'/');
                this.string(vm, source)?;
                this.output.pending.push(options as u8);
                Ok(())
            })?;
        } else if let Some(array) = value.as_array() {
            self.builtin(vm, value, Builtin::Array, Array::new(vm), |this, vm| {
                let len = array.len();
                this.tagged(b'[', len);
                array.iter().try_for_each(|item| match this.value(vm, item)? {
                    () if array.len() == len => Ok(()),
                    () => Err(vm.error(Builtin::RuntimeError, "array modified during dump")),
                })
            })?;
        } else if let Some(hash) = value.as_hash() {
            self.hash(vm, hash)?;
        } else {
            self.instance(vm, value, class)?;
        }
        Ok(())
    }

    fn native_data(&mut self, vm: &mut Vm, value: Value, class: Class) -> Result<()> {
        let data = vm.try_send(value, sym!("_dump_data"), &[])?;
        let data = data.ok_or_else(|| {
            vm.error(TypeError, format!("no _dump_data is defined for class {}", class.display_name(vm)))
        })?;
        self.with_fields(vm, with_visible_fields(vm, Array::new(vm), value)?, |this, vm| {
            this.extensions(vm, value)?;
            this.class_name(vm, b'd', class)?;
            this.value(vm, data)
        })
    }

    fn instance(&mut self, vm: &mut Vm, value: Value, class: Class) -> Result<()> {
        let own = Array::new(vm);
        if let Some(members) = class.members.get() {
            members
                .names
                .iter()
                .zip(members.fields)
                .try_for_each(|(&name, &field)| own.extend(vm, &[name.into(), vm.field(value, field)]))?;
            return self.with_fields(vm, with_visible_fields(vm, Array::new(vm), value)?, |this, vm| {
                this.extensions(vm, value)?;
                this.class_name(vm, b'S', class)?;
                this.fields(vm, own)
            });
        }
        let hidden = hidden_fields(vm, class);
        let has_other_state = vm.fields(value).iter().any(|(name, _)| name.is_hidden());
        if vm.is_a(value, vm.class(known_class!(IO))) {
            return Err(vm.error(TypeError, format!("can't dump {}", class.display_name(vm))));
        } else if class.inherits(vm.class(Builtin::MatchData)) {
            return Err(vm.error(TypeError, "can't dump MatchData"));
        } else if class.inherits(vm.class(Builtin::Exception)) {
            exception_fields(vm, value, &hidden, own)?;
        } else if !hidden.is_empty() {
            hidden.iter().try_for_each(|&(field, name)| own.extend(vm, &[name.into(), vm.field(value, field)]))?;
        } else if class.inherits(vm.class(known_class!(Set))) {
            let table = vm.send(value, sym!("__marshalled_table"), &[])?;
            own.extend(vm, &[sym!("@hash").into(), table])?;
        } else if has_other_state || !matches!(class.allocator.get(), Allocator::Instance) {
            return self.native_data(vm, value, class);
        }
        self.extensions(vm, value)?;
        self.class_name(vm, b'o', class)?;
        self.fields(vm, with_visible_fields(vm, own, value)?)
    }
}

fn exception_fields(vm: &mut Vm, exception: Value, hidden: &[(Symbol, Symbol)], fields: Fields) -> Result<()> {
    let backtrace = vm.send(exception, sym!("backtrace"), &[])?;
    let keeps_receiver = vm.is_a(exception, vm.class(Builtin::KeyError));
    for &(field, name) in hidden {
        let content = match name.bytes() {
            b"mesg" => Some(vm.field(exception, field)),
            b"bt" => Some(backtrace),
            b"bt_locations" => vm.send(exception, sym!("backtrace_locations"), &[])?.non_nil().map(|_| backtrace),
            b"receiver" if !keeps_receiver => None,
            _ => vm.field(exception, field).non_nil(),
        };
        content.map(|content| fields.extend(vm, &[name.into(), content])).transpose()?;
    }
    Ok(())
}

fn with_visible_fields(vm: &Vm, fields: Fields, value: Value) -> Result<Fields> {
    let mut visible = vm.fields(value).into_iter().filter(|(name, _)| !name.is_hidden());
    visible.try_for_each(|(name, value)| fields.extend(vm, &[name.into(), value])).map(|()| fields)
}

fn permanent_name(vm: &Vm, class: Class) -> Result<Symbol> {
    if class.attached().is_some() {
        return Err(vm.error(TypeError, "singleton class can't be dumped"));
    }
    let kind = if class.is_module() { "module" } else { "class" };
    let name = class.permanent_name();
    name.ok_or_else(|| vm.error(TypeError, format!("can't dump anonymous {kind} {}", class.display_name(vm))))
}

#[method(Marshal, "dump", module_function)]
fn dump(vm: &mut Vm, _: Value, value: Value, second: Option<Value>, third: Option<Value>) -> Result<Value> {
    let (target, limit) =
        if third.is_none() && second.is_some_and(Value::is_fixnum) { (None, second) } else { (second, third) };
    if let Some(target) = target
        && !vm.responds_to(target, sym!("write"), false)?
    {
        return Err(vm.error(TypeError, "instance of IO needed"));
    }
    let depth_left = limit.and_then(Value::non_nil).map_or(Ok(-1), |limit| to_int(vm, limit))?.into();
    let objects = Hash::new(vm);
    objects.rehash(vm, true)?;
    let mut dumper = Dumper {
        output: Sink::new(target, Encoding::BINARY),
        symbols: Hash::with_capacity(vm, 8)?,
        encoding_names: Array::new(vm),
        objects,
        object_count: 0,
        depth_left,
    };
    target.map(|target| vm.try_send(target, sym!("binmode"), &[])).transpose()?;
    dumper.output.pending.extend(VERSION);
    dumper.value(vm, value)?;
    dumper.output.finish(vm)
}
