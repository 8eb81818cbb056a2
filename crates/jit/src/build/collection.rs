//! The fast forms of Array methods, and the layout that Arrays share with Strings.

use super::emit::Test;
use super::state::{Effects, Place, Type, Val};
use super::{Builder, Flow};
use crate::ir::{Cond, Id, IntOp, Op, Remember, Width};
use boule_vm::code::ExitReason;
use boule_vm::compiled::runtime;
use boule_vm::value::{Header, Kind};
use boule_vm::{Array, Builtin, Hash, NIL, Outcome, Value, Vm};

extern "C" fn stop_sharing(vm: &mut Vm, array: Array) -> Outcome {
    if array.value().is_frozen() { Ok(()) } else { array.reserve(vm, 0) }.map(|()| NIL).into()
}

impl Builder<'_> {
    fn length(&mut self, object: Id) -> Id {
        self.remembered_word(Place::Length(object), |builder| builder.load(object, 8))
    }

    fn is_spilled(&mut self, object: Id) -> Test {
        let flags = self.emit(Op::Load(Width::Byte, object, 0));
        self.has_bits(flags, Header::SPILLED, Header::SPILLED)
    }

    /// The address of an Array's or String's contents. Both have a word where the pointer would be.
    pub fn contents(&mut self, object: Id) -> Id {
        self.remembered_word(Place::Contents(object), |builder| {
            let (pointer, embedded, is_spilled) =
                (builder.load(object, 16), builder.int_with(IntOp::Add, object, 16), builder.is_spilled(object));
            builder.select(is_spilled, pointer, embedded)
        })
    }

    /// The capacity in elements, or with `scale` 3 in bytes.
    pub fn capacity(&mut self, object: Id, scale: i64) -> Id {
        let words = self.emit(Op::Load(Width::Byte, object, Header::CAPACITY_SHIFT as i32 / 8));
        let (embedded, spilled, is_spilled) =
            (self.int_with(IntOp::ShiftLeft, words, scale), self.load(object, 24), self.is_spilled(object));
        self.select(is_spilled, spilled, embedded)
    }

    fn element_address(&mut self, array: Id, index: Id) -> Id {
        let (start, offset) = (self.contents(array), self.int_with(IntOp::ShiftLeft, index, 3));
        self.int(IntOp::Add, start, offset)
    }

    /// An index within the length. Negative ones are expected only if constant, or after a failure.
    pub fn require_index(&mut self, object: Id, index: Val) -> Flow<Id> {
        let (mut index, length) = (self.require_integer(index)?, self.length(object));
        if self.known_word(index).is_some() || self.failures() > 0 {
            let (is_negative, from_end) =
                (self.compare_with(Cond::Less, index, 0), self.int(IntOp::Add, index, length));
            index = self.select(is_negative, from_end, index);
        }
        let is_inside = self.compare(Cond::Below, index, length);
        self.require(is_inside, ExitReason::Bounds)?;
        Ok(index)
    }

    /// The length of an Array, or of a String in bytes.
    pub fn length_of(&mut self, value: Val) -> Val {
        if let Some((_, &[Val::Raw(length), ..])) = self.virtual_object(value) {
            return Val::Const(Value::small(length as i64));
        }
        let object = self.tagged(value);
        let length = self.length(object);
        self.tag_integer(length)
    }

    pub fn array_at(&mut self, array: Val, index: Val) -> Flow<Val> {
        if let (Some(elements), Val::Const(index)) = (self.virtual_elements(array), index)
            && let Some(&element) = index.as_fixnum().and_then(|index| elements.get(index as usize))
        {
            return Ok(self.state.resolve(element));
        }
        let array = self.tagged(array);
        if self.failures() > 0 {
            // Reading past the end is ordinary in Ruby: it reads a nil kept for the purpose.
            let (index, length) = (self.require_integer(index)?, self.length(array));
            let (is_negative, from_end) =
                (self.compare_with(Cond::Less, index, 0), self.int(IntOp::Add, index, length));
            let index = self.select(is_negative, from_end, index);
            let (is_inside, element, nil) =
                (self.compare(Cond::Below, index, length), self.element_address(array, index), self.keep(NIL));
            let nil = self.word(nil);
            let address = self.select(is_inside, element, nil);
            return Ok(Val::Tagged(self.load(address, 0)));
        }
        let index = self.require_index(array, index)?;
        let address = self.element_address(array, index);
        Ok(Val::Tagged(self.load(address, 0)))
    }

    /// An Array that shares its buffer fails the test for frozenness. After a failure, it is given its own first.
    fn require_writable(&mut self, array: Id) -> Flow {
        if self.failures() > 0 && !self.state.facts.memory.contains_key(&Place::Unfrozen(array)) {
            let flags = self.emit(Op::Load(Width::Byte, array, 0));
            let (shared, zero) = (self.int_with(IntOp::And, flags, Header::CHILLED as i64), self.word(0));
            let has_own = self.emit(Op::Compare(Cond::Equal, shared, zero));
            let sharing = self.split(has_own);
            let owning = self.suspend();
            self.function.block_mut(sharing.block).is_cold = true;
            self.resume(sharing);
            self.call_leaf(stop_sharing as _, &[array])?;
            let copied = self.suspend();
            self.merge(vec![owning, copied]);
            self.have_effects(Effects::LENGTHS);
        }
        self.require_unfrozen(array)
    }

    pub fn array_store(&mut self, array: Val, index: Val, value: Val) -> Flow<Val> {
        let array = self.tagged(array);
        self.require_writable(array)?;
        if self.failures() > 0 {
            // Storing just past the end is how an Array is often filled.
            let (index, length, capacity) = (self.require_integer(index)?, self.length(array), self.capacity(array, 0));
            let longer = self.int_with(IntOp::Add, length, 1);
            for limit in [longer, capacity] {
                let is_inside = self.compare(Cond::Below, index, limit);
                self.require(is_inside, ExitReason::Bounds)?;
            }
            self.store_element(array, index, value);
            let appends = self.compare(Cond::Equal, index, length);
            let length = self.select(appends, longer, length);
            self.store(array, 8, length);
            self.have_effects(Effects::LENGTHS);
            return Ok(value);
        }
        let index = self.require_index(array, index)?;
        self.store_element(array, index, value);
        Ok(value)
    }

    fn store_element(&mut self, array: Id, index: Id, value: Val) {
        let (word, address) = (self.tagged(value), self.element_address(array, index));
        self.store(address, 0, word);
        self.barrier(array, value, Remember::Element(address));
    }

    pub fn array_push(&mut self, receiver: Val, value: Val) -> Flow<Val> {
        let (array, word) = (self.tagged(receiver), self.tagged(value));
        self.require_writable(array)?;
        let (length, capacity) = (self.length(array), self.capacity(array, 0));
        let has_room = self.emit(Op::Compare(Cond::Below, length, capacity));
        let full = self.split(has_room);
        self.store_element(array, length, value);
        let longer = self.int_with(IntOp::Add, length, 1);
        self.store(array, 8, longer);
        let pushed = self.suspend();
        self.function.block_mut(full.block).is_cold = true;
        self.resume(full);
        self.call_leaf(runtime::array_push as _, &[array, word])?;
        let grown = self.suspend();
        self.merge(vec![pushed, grown]);
        self.have_effects(Effects::LENGTHS);
        Ok(receiver)
    }

    /// The elements of an Array that must have just `count`.
    pub fn exact_elements(&mut self, array: Val, count: usize) -> Flow<Vec<Val>> {
        if self.virtual_elements(array).is_none() {
            let object = self.require_builtin(array, Builtin::Array)?;
            let length = self.length(object);
            self.require_with(Cond::Equal, length, count as u64, ExitReason::Bounds)?;
        }
        Ok(self.load_elements(array, count))
    }

    /// The first elements of what must be an Array, and at least that long unless it is virtual.
    pub fn leading_elements(&mut self, array: Val, count: usize) -> Flow<Vec<Val>> {
        if self.virtual_elements(array).is_none() {
            let object = self.require_builtin(array, Builtin::Array)?;
            let length = self.length(object);
            self.require_with(Cond::GreaterEqual, length, count as u64, ExitReason::Bounds)?;
        }
        Ok(self.load_elements(array, count))
    }

    fn load_elements(&mut self, array: Val, count: usize) -> Vec<Val> {
        if let Some(mut elements) = self.virtual_elements(array) {
            elements.resize(count, Val::Const(NIL));
            return elements.into_iter().map(|element| self.state.resolve(element)).collect();
        }
        let array = self.tagged(array);
        let start = self.contents(array);
        (0..count).map(|index| Val::Tagged(self.load(start, 8 * index))).collect()
    }

    /// A marked Hash at the end of a splat would become keywords.
    pub fn require_not_ruby2_keywords(&mut self, value: Val) -> Flow {
        let (Val::Tagged(word), Type::Any | Type::Heap | Type::Class(_)) = (value, self.type_of(value)) else {
            return self.require(
                Test::Known(!matches!(value, Val::Const(value) if value.as_hash().is_some())),
                ExitReason::Type,
            );
        };
        // For an immediate this reads a blank header instead.
        let (is_aligned, blank) = (self.has_bits(word, 7, 0), self.keep(0u64));
        let blank = self.word(blank);
        let address = self.select(is_aligned, word, blank);
        let is_false = self.compare_with(Cond::Equal, word, 0);
        let address = self.select(is_false, blank, address);
        let (header, flag) = (self.load(address, 0), Hash::RUBY2_KEYWORDS_FLAG);
        let is_marked = self.has_bits(header, 15 << Header::KIND_SHIFT | flag, Header::new(Kind::Hash, 0).0 | flag);
        let is_plain = self.negate(is_marked);
        self.require(is_plain, ExitReason::Type)
    }

    /// `[a, b].max` or `min` of numbers, without the Array. `window` is free to hold them.
    pub fn extreme_of(&mut self, array: Val, cond: Cond, window: usize) -> Flow<Option<Val>> {
        let Some(elements) = self.virtual_elements(array).filter(|all| !all.is_empty()) else { return Ok(None) };
        let types: Vec<Type> = elements.iter().map(|&element| self.type_of(element)).collect();
        let classes = [Builtin::Integer, Builtin::Float];
        if types.iter().any(|known| !matches!(known, Type::Any | Type::Fixnum | Type::Float))
            || !classes.into_iter().all(|class| self.keeps_native(self.vm.class(class), boule_vm::sym!("<=>")))
        {
            return Ok(None);
        }
        if self.failures() > 0 || types.contains(&Type::Float) {
            self.write_window(window, &elements);
            let arguments = [
                self.int_with(IntOp::Add, self.regs, 8 * window as i64),
                self.word(elements.len() as u64),
                self.word(if cond == Cond::Greater { 1 } else { u64::MAX }),
            ];
            let best = self.call_runtime(runtime::extreme_number as _, &arguments);
            self.require_with(Cond::NotEqual, best, boule_vm::UNDEF.bits(), ExitReason::Type)?;
            return Ok(Some(Val::Tagged(best)));
        }
        let mut best = None;
        for element in elements {
            let word = self.require_fixnum(element)?;
            best = Some(best.map_or(word, |best| {
                let is_better = self.compare(cond, word, best);
                self.select(is_better, word, best)
            }));
        }
        Ok(best.map(|best| self.fixnum(best)))
    }
}
