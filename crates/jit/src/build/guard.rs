//! Guards: making a value's type known, or else leaving this way of doing the instruction.

use super::emit::Test;
use super::state::{Place, Type, Val};
use super::{Builder, Ended, Flow};
use crate::ir::{Cond, Id, IntOp, Op, Terminator, Width};
use boule_vm::code::ExitReason;
use boule_vm::object::Layout;
use boule_vm::value::{Header, SYMBOL_TAG};
use boule_vm::{Builtin, FALSE, NIL, TRUE};

impl Builder<'_> {
    /// Goes on only where `test` holds. The instruction must not have had any effect yet.
    pub fn require(&mut self, test: Test, reason: ExitReason) -> Flow {
        match test {
            Test::Known(true) => {}
            Test::Known(false) => return self.give_up(reason),
            Test::Flag(flag) if self.fallback.is_some() => {
                let failed = self.split(flag);
                self.fallback.get_or_insert_default().push(failed);
            }
            Test::Flag(flag) => {
                let exit = self.retry_exit();
                self.emit(Op::Guard(flag, exit, reason));
            }
        }
        Ok(())
    }

    /// Whether what follows may do what only that Ractor may. If there are others, it is guarded.
    pub fn assume_ractor(&mut self, ractor: u64) -> Flow<bool> {
        if !self.vm.has_ractors() {
            return Ok(true);
        }
        if self.vm.ractor() != ractor || self.failures() > 0 {
            return Ok(false);
        }
        let running = self.load(self.vm_pointer, boule_vm::Vm::RACTOR_OFFSET);
        self.require_with(Cond::Equal, running, ractor, ExitReason::Identity).map(|()| true)
    }

    /// Leaves the instruction to the next way of doing it, or to the interpreter.
    pub fn give_up<T>(&mut self, reason: ExitReason) -> Flow<T> {
        if self.fallback.is_some() {
            let failed = self.suspend();
            self.fallback.get_or_insert_default().push(failed);
        } else {
            let exit = self.retry_exit();
            self.terminate(Terminator::Exit(exit, reason));
        }
        Err(Ended)
    }

    /// Does the current instruction in the first of `count` ways that works. `way` ends its path or
    /// falls through to the next instruction; a failed [`Self::require`] in the last one exits.
    pub fn first_that_works(&mut self, count: usize, mut way: impl FnMut(&mut Self, usize) -> Flow) -> Flow {
        let outer = self.fallback.take();
        for index in 0..count {
            self.fallback = (index + 1 < count).then(Vec::new);
            if way(self, index).is_ok() {
                self.go_to_next();
            }
            let failed = self.fallback.take().unwrap_or_default();
            if failed.is_empty() {
                break;
            }
            self.merge(failed);
        }
        self.fallback = outer;
        Err(Ended)
    }

    pub fn require_with(&mut self, cond: Cond, left: Id, right: u64, reason: ExitReason) -> Flow {
        let test = self.compare_with(cond, left, right);
        self.require(test, reason)
    }

    fn require_tag(&mut self, value: Val, wanted: Type, mask: u64, tag: u64) -> Flow<Id> {
        let known = self.type_of(value);
        if known != wanted && (known != Type::Any || !matches!(value, Val::Tagged(_))) {
            return self.give_up(ExitReason::Type);
        }
        let word = self.tagged(value);
        if known != wanted {
            let test = self.has_bits(word, mask, tag);
            // With the reason of the guards that follow it, all can share one stub.
            self.require(test, if wanted == Type::Heap { ExitReason::Class } else { ExitReason::Type })?;
            self.typed(word, wanted);
        }
        Ok(word)
    }

    /// The tagged word of a fixnum.
    pub fn require_fixnum(&mut self, value: Val) -> Flow<Id> {
        self.require_tag(value, Type::Fixnum, 1, 1)
    }

    /// A fixnum's number.
    pub fn require_integer(&mut self, value: Val) -> Flow<Id> {
        let word = self.require_fixnum(value)?;
        Ok(self.int_with(IntOp::ShiftRight, word, 1))
    }

    /// A Float's number.
    pub fn require_float(&mut self, value: Val) -> Flow<Id> {
        let word = match (value, self.type_of(value)) {
            (Val::Float(float), _) => return Ok(float),
            (Val::Const(value), _) if let Some(float) = value.as_float() => {
                return Ok(self.add_op(Op::FloatConst(float)));
            }
            (Val::Tagged(word), Type::Any | Type::Float | Type::Heap) => word,
            _ => return self.give_up(ExitReason::Type),
        };
        if let Some(&Val::Float(float)) = self.state.facts.memory.get(&Place::Unboxed(word)) {
            return Ok(float);
        }
        let mut exit = None;
        if self.type_of(value) != Type::Float {
            match self.fallback {
                Some(_) => self.require_class_id(word, &[Builtin::Float as u32])?,
                None => exit = Some(self.retry_exit()),
            }
        }
        let float = self.emit(Op::UnboxFloat(word, exit));
        self.typed(word, Type::Float);
        self.state.facts.memory.insert(Place::Unboxed(word), Val::Float(float));
        Ok(float)
    }

    /// A Float that is an immediate, unboxed: boxing it again gives the same value.
    pub fn require_flonum(&mut self, value: Val) -> Flow<Val> {
        let word = self.tagged(value);
        let is_flonum = self.has_bits(word, 3, 2);
        self.require(is_flonum, ExitReason::Type)?;
        let value = self.typed(word, Type::Float);
        let float = self.require_float(value)?;
        self.state.facts.memory.remove(&Place::Boxed(float));
        Ok(Val::Float(float))
    }

    /// The address of a heap object.
    pub fn require_heap(&mut self, value: Val) -> Flow<Id> {
        if matches!(self.type_of(value), Type::Heap | Type::Class(_)) {
            return Ok(self.tagged(value));
        }
        let word = self.require_tag(value, Type::Heap, 7, 0)?;
        // Until false is ruled out too, the other path must not take it for a heap object.
        self.state.facts.types.remove(&word);
        self.require_with(Cond::NotEqual, word, FALSE.bits(), ExitReason::Class)?;
        self.typed(word, Type::Heap);
        Ok(word)
    }

    pub fn class_id_of(&mut self, value: Val) -> Id {
        let (word, is_heap) = (self.tagged(value), matches!(self.type_of(value), Type::Heap | Type::Class(_)));
        self.emit(if is_heap { Op::Load(Width::Half, word, 4) } else { Op::ClassId(word) })
    }

    fn require_class_id(&mut self, word: Id, class_ids: &[u32]) -> Flow {
        let actual = self.class_id_of(Val::Tagged(word));
        let Some((&last, others)) = class_ids.split_last() else { return self.give_up(ExitReason::Class) };
        let mut matched = Vec::new();
        for &class_id in others {
            if let Test::Flag(differs) = self.compare_with(Cond::NotEqual, actual, class_id.into()) {
                matched.push(self.split(differs));
            }
        }
        self.require_with(Cond::Equal, actual, last.into(), ExitReason::Class)?;
        matched.push(self.suspend());
        self.merge(matched);
        Ok(())
    }

    /// Requires the value to have one of these classes. Returns it with all that is then known of it.
    pub fn require_class(&mut self, value: Val, class_ids: &[u32]) -> Flow<Val> {
        if let Some(known) = self.known_class(value) {
            return if class_ids.contains(&known) { Ok(value) } else { self.give_up(ExitReason::Class) };
        }
        let is = |builtin: Builtin| class_ids.contains(&(builtin as u32));
        let lone = [(Builtin::NilClass, NIL), (Builtin::TrueClass, TRUE), (Builtin::FalseClass, FALSE)]
            .into_iter()
            .find(|&(class, _)| is(class));
        match (class_ids, lone) {
            ([_], Some((_, constant))) => {
                let test = self.identical(value, Val::Const(constant));
                self.require(test, ExitReason::Class)?;
                return Ok(Val::Const(constant));
            }
            // Singleton classes that have no metaclass yet borrow another's, so its id alone does not name one object.
            // And `IO#reopen` takes its singleton class from an object.
            (&[class_id], _)
                if let Some(owner) = self.vm.class_with_id(class_id).attached()
                    && owner.class_id() == class_id =>
            {
                let is_owner = self.identical(value, Val::Const(owner));
                self.require(is_owner, ExitReason::Identity)?;
                let object = self.tagged(value);
                self.typed(object, Type::Class(class_id));
                return Ok(Val::Const(owner));
            }
            ([_], _) if is(Builtin::Symbol) => drop(self.require_tag(value, Type::Symbol, 0xff, SYMBOL_TAG)?),
            ([_], _) if is(Builtin::Float) => drop(self.require_float(value)?),
            _ if lone.is_some() || is(Builtin::Integer) || is(Builtin::Float) || is(Builtin::Symbol) => {
                let word = self.tagged(value);
                self.require_class_id(word, class_ids)?;
            }
            _ => {
                let object = self.require_heap(value)?;
                self.require_class_id(object, class_ids)?;
                if let [class_id] = *class_ids {
                    self.typed(object, Type::Class(class_id));
                }
            }
        }
        Ok(value)
    }

    /// The address of an object of exactly this built-in class.
    pub fn require_builtin(&mut self, value: Val, class: Builtin) -> Flow<Id> {
        let value = self.require_class(value, &[class as u32])?;
        Ok(self.tagged(value))
    }

    pub fn known_layout(&mut self, value: Val) -> Option<Layout> {
        let id = match self.state.resolve(value) {
            Val::Tagged(id) => id,
            Val::Const(value) if !value.is_immediate() => self.constant(value),
            other => return self.virtual_object(other).map(|(header, _)| Layout::of(header)),
        };
        self.state.facts.layouts.get(&id).copied()
    }

    pub fn require_layout(&mut self, value: Val, layout: Layout) -> Flow {
        if let Some(known) = self.known_layout(value) {
            return self.require(Test::Known(known == layout), ExitReason::Layout);
        }
        let object = self.require_heap(value)?;
        let low = self.emit(Op::Load(Width::Half, object, 0));
        let actual = self.int_with(IntOp::ShiftRightUnsigned, low, Header::LAYOUT_SHIFT.into());
        self.require_with(Cond::Equal, actual, layout.0.into(), ExitReason::Layout)?;
        self.state.facts.layouts.insert(object, layout);
        Ok(())
    }

    pub fn require_unfrozen(&mut self, object: Id) -> Flow {
        if !self.state.facts.memory.contains_key(&Place::Unfrozen(object)) {
            let flags = self.emit(Op::Load(Width::Byte, object, 0));
            let test = self.has_bits(flags, Header::FROZEN | Header::CHILLED, 0);
            self.require(test, ExitReason::Frozen)?;
            self.state.facts.memory.insert(Place::Unfrozen(object), Val::Dead);
        }
        Ok(())
    }
}
