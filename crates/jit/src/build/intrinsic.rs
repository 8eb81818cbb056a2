//! Native methods that are done in place. Each has checked all that it needs before it has any effect.

use super::activation::BlockValue;
use super::call::Call;
use super::state::{Type, Val};
use super::{Builder, Flow};
use crate::ir::{Cond, FloatFunction, Op};
use boule_vm::class::{Entry, Intrinsic, Members};
use boule_vm::code::ExitReason;
use boule_vm::compiled::runtime;
use boule_vm::object::Layout;
use boule_vm::value::Kind;
use boule_vm::{Builtin, Gc, Hash, NIL, UNDEF, Value, sym};

impl Builder<'_> {
    pub fn logical_not(&mut self, value: Val) -> Val {
        let truthy = self.truthy(value);
        self.negate(truthy).into()
    }

    /// `None`, with nothing emitted, if the call has no fast form.
    pub fn intrinsic(&mut self, entry: Gc<Entry>, call: &Call) -> Flow<Option<Val>> {
        use Intrinsic::*;
        let intrinsic = entry.intrinsic();
        match intrinsic {
            StructInitialize | DataInitialize => return self.initialize_members(entry, call),
            HashInitialize => return Ok(self.initialize_hash(call)),
            None => return Ok(Option::None),
            _ if call.shape.has_keywords()
                || call.block != BlockValue::None && matches!(intrinsic, ArrayMax | ArrayMin) =>
            {
                return Ok(Option::None);
            }
            _ => {}
        }
        let class = entry.class;
        Ok(Some(match (intrinsic, &call.values[..]) {
            (EmptyInitialize, [_]) => Val::Const(NIL),
            (Identical, &[left, right]) => self.identical(left, right).into(),
            (Not, &[value]) => self.logical_not(value),
            (IsNil, &[value]) => self.identical(value, Val::Const(NIL)).into(),
            (IsFixnum, &[value]) => match self.type_of(value) {
                Type::Any => {
                    let word = self.tagged(value);
                    self.has_bits(word, 1, 1).into()
                }
                known => Val::Const((known == Type::Fixnum).into()),
            },
            (ClassOf, &[value]) if let Some(id) = self.known_class(value) => {
                Val::Const(self.vm.class_with_id(id).real().into())
            }
            (IsA, &[value, Val::Const(module)]) | (ModuleCaseEqual, &[Val::Const(module), value]) => {
                return Ok(self.is_a(value, module));
            }
            (IsA, &[value, module]) | (ModuleCaseEqual, &[module, value]) if self.failures() == 0 => {
                let arguments = [self.tagged(value), self.tagged(module)];
                let answer = self.call_runtime(runtime::is_a as _, &arguments);
                self.require_with(Cond::NotEqual, answer, UNDEF.bits(), ExitReason::Type)?;
                self.compare_with(Cond::NotEqual, answer, 0).into()
            }
            (ClassOf, &[value]) => {
                let word = self.tagged(value);
                let class = self.call_runtime(runtime::real_class_of as _, &[word]);
                self.typed(class, Type::Heap)
            }
            (BlockGiven, [_]) => self.has_block(),
            (Freeze, &[value])
                if let Some((header, _)) =
                    self.virtual_object(value).filter(|(header, _)| header.is(Kind::Instance)) =>
            {
                self.change_layout(value, Layout::of(header), Layout::of(header).frozen());
                value
            }
            (NotEqual, &[_, _]) if class.id != Builtin::Integer as u32 && class.id != Builtin::Float as u32 => {
                let equal = self.depend_on(self.vm.find_instance_method(class, sym!("==")));
                let result = if matches!(equal.intrinsic(), Identical | StringEqual) {
                    self.intrinsic(equal, call)?
                } else {
                    Option::None
                };
                return Ok(result.map(|equal| self.logical_not(equal)));
            }
            (Sqrt, &[_, argument]) => self.math_function(FloatFunction::Sqrt, argument)?,
            (Sin, &[_, argument]) => self.math_function(FloatFunction::Sin, argument)?,
            (Cos, &[_, argument]) => self.math_function(FloatFunction::Cos, argument)?,

            (ArrayLength | StringByteSize, &[receiver]) => self.length_of(self.lent(receiver)),
            (ArrayIsEmpty | StringIsEmpty, &[array]) => {
                let length = self.length_of(array);
                self.identical(length, Val::Const(Value::small(0))).into()
            }
            (ArrayAt, &[array, index]) => self.array_at(array, index)?,
            (ArrayFirst, &[array]) => self.array_at(array, Val::Const(Value::small(0)))?,
            (ArrayLast, &[array]) => self.array_at(array, Val::Const(Value::small(-1)))?,
            (StringItself, &[string]) if class.id == Builtin::String as u32 => string,
            (RespondsTo, &[_, Val::Const(name)]) if let Some(name) = name.as_symbol() => {
                return Ok(self.responds_to(class, name));
            }
            (ArrayStore, &[array, index, value]) => self.array_store(array, index, value)?,
            (ArrayPush, &[array, value]) => self.array_push(array, value)?,
            (ArrayMax, &[array]) => return self.extreme_of(array, Cond::Greater, call.window),
            (ArrayMin, &[array]) => return self.extreme_of(array, Cond::Less, call.window),
            (HashAt, &[hash, key]) if class.id == Builtin::Hash as u32 && self.keeps_native(class, sym!("default")) => {
                self.hash_at(hash, key)?
            }
            (StringThaw, &[string]) => return Ok(self.thawed(string)),
            (
                StringGetByte | StringSetByte | StringAppend | StringPlus | StringEqual | StringAt | StringOrd
                | StringCopy | StringLength | IntegerDigits,
                values,
            ) => return self.string_intrinsic(intrinsic, values),
            (FieldGet, &[owner, Val::Const(name)]) if let Some(name) = name.as_symbol() => {
                return self.named_field(owner, name);
            }
            (_, values) if class.id == Builtin::Integer as u32 || class.id == Builtin::Float as u32 => {
                let (receiver, usual) = if class.id == Builtin::Integer as u32 {
                    (Builtin::Integer, Type::Fixnum)
                } else {
                    (Builtin::Float, Type::Float)
                };
                return match values.get(1).map(|&argument| (argument, self.type_of(argument))) {
                    Some((Val::Tagged(_), Type::Any)) | Option::None => {
                        self.number_intrinsic(entry, receiver, usual, values)
                    }
                    Some((_, known @ (Type::Fixnum | Type::Float))) => {
                        self.number_intrinsic(entry, receiver, known, values)
                    }
                    Some(_) => Ok(Option::None),
                };
            }
            (_, values) => return self.hash_intrinsic(intrinsic, values, call.block),
        }))
    }

    pub fn keeps_native(&mut self, class: boule_vm::Class, name: boule_vm::Symbol) -> bool {
        self.depend_on(self.vm.find_instance_method(class, name)).native().is_some()
    }

    fn responds_to(&mut self, class: boule_vm::Class, name: boule_vm::Symbol) -> Option<Val> {
        let entry = self.depend_on(self.vm.find_refined_method(&self.top().code.nesting(), class.id, name));
        let is_public =
            self.vm.is_visible(&entry, boule_bytecode::CallKind::Public, None) && self.vm.is_implemented(&entry);
        (is_public || self.keeps_native(class, sym!("respond_to_missing?"))).then_some(Val::Const(is_public.into()))
    }

    fn is_a(&mut self, value: Val, module: Value) -> Option<Val> {
        let module = module.as_class()?;
        if let Some(class_id) = self.known_class(value) {
            // A module's watch also breaks when something includes it.
            if module.is_module() {
                module.instances_keep_class.holds().then(|| module.instances_keep_class.add(self.compiled.id))?;
            }
            return Some(Val::Const(self.vm.class_with_id(class_id).inherits(module).into()));
        }
        let class_id = self.class_id_of(value);
        if module.has_only_direct_instances() {
            return Some(self.compare_with(Cond::Equal, class_id, module.id.into()).into());
        }
        self.root(module);
        let answer = self.emit(Op::DescendsFrom(class_id, module.id));
        Some(self.compare_with(Cond::NotEqual, answer, 0).into())
    }

    /// Each member's value, if the arguments give them in a way that needs no check.
    fn member_values(&self, members: Members, call: &Call) -> Option<Vec<Val>> {
        let (arguments, names) = (&call.values[1..], self.vm.keyword_names(call.shape));
        if !call.shape.has_keywords()
            && !members.is_data
            && members.keyword_init != Some(true)
            && arguments.len() <= members.names.len()
        {
            return Some(
                arguments.iter().copied().chain(std::iter::repeat(Val::Const(NIL))).take(members.names.len()).collect(),
            );
        }
        let takes_keywords = members.keyword_init != Some(false) && call.shape.positional_count() == 0;
        let value = |member| names.iter().position(|name| name == member).map(|index| arguments[index]);
        (takes_keywords && names.len() == members.names.len()).then(|| members.names.iter().map(value).collect())?
    }

    fn initialize_members(&mut self, entry: Gc<Entry>, call: &Call) -> Flow<Option<Val>> {
        let instance = call.values[0];
        let Some((header, [])) = self.virtual_object(instance) else { return Ok(None) };
        let (Some(members), mut layout) = (entry.class.real().members.get(), Layout::of(header)) else {
            return Ok(None);
        };
        let fits = members.fields.len() <= self.vm.shapes().count_and_capacity(layout).1 && !layout.is_frozen();
        let Some(values) = self.member_values(members, call).filter(|_| fits) else { return Ok(None) };
        for (&field, value) in members.fields.iter().zip(values) {
            self.access_field(instance, layout, field, Some(value))?;
            layout = self.known_layout(instance).unwrap_or(layout);
        }
        if members.is_data {
            self.change_layout(instance, layout, layout.frozen());
        }
        Ok(Some(Val::Const(NIL)))
    }

    /// `Hash.new`, with a default value or a small constant `capacity:`, on a Hash that is still virtual.
    fn initialize_hash(&mut self, call: &Call) -> Option<Val> {
        let (hash, class_id) = (call.values[0], self.virtual_object(call.values[0])?.0.class_id());
        let capacity = match (self.vm.keyword_names(call.shape), call.values.last()?) {
            ([], _) => 4,
            (&[name], &Val::Const(capacity)) if name == sym!("capacity") => {
                usize::try_from(capacity.as_fixnum()?).ok()?
            }
            _ => return None,
        };
        if call.block != BlockValue::None || call.shape.positional_count() > 1 {
            return None;
        }
        let Val::Virtual(key) = hash else { return None };
        let super::state::Object::Virtual { pool, header, words } = self.state.objects.get_mut(&key)? else {
            return None;
        };
        if words.len() >= Hash::FIRST_PAIR || header.is_frozen() {
            return None;
        }
        (*pool, *header) = Hash::embedded_form(self.vm, class_id, capacity)?;
        words[1] = if call.shape.positional_count() == 1 { call.values[1] } else { Val::Const(NIL) };
        Some(hash)
    }
}
