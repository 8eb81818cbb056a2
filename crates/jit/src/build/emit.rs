//! Adding ops and blocks, folding constants on the way.

use super::Builder;
use super::state::{Edge, Effects, Place, Type, Val};
use crate::ir::{BlockId, Cond, Id, IntOp, Op, Terminator, Width};
use boule_vm::{Builtin, FALSE, NIL, TRUE, Value};

/// A condition, which may be decided already.
#[derive(Clone, Copy)]
pub enum Test {
    Known(bool),
    Flag(Id),
}

impl From<Test> for Val {
    fn from(test: Test) -> Self {
        match test {
            Test::Known(answer) => Self::Const(answer.into()),
            Test::Flag(flag) => Self::Bool(flag),
        }
    }
}

impl Builder<'_> {
    pub fn add_op(&mut self, op: Op) -> Id {
        self.function.ops.push(op);
        Id(self.function.ops.len() as u32 - 1)
    }

    pub fn emit(&mut self, op: Op) -> Id {
        let id = self.add_op(op);
        self.function.block_mut(self.block).body.push(id);
        id
    }

    pub fn new_block(&mut self, is_cold: bool) -> BlockId {
        self.function.blocks.push(crate::ir::Block { is_cold, ..Default::default() });
        BlockId(self.function.blocks.len() as u32 - 1)
    }

    pub fn terminate(&mut self, terminator: Terminator) {
        self.function.block_mut(self.block).terminator = terminator;
    }

    /// Goes on where `flag` is true, and returns the path where it is false.
    pub fn split(&mut self, flag: Id) -> Edge {
        let is_cold = self.function.block(self.block).is_cold;
        let (yes, no) = (self.new_block(is_cold), self.new_block(is_cold));
        self.terminate(Terminator::Branch(flag, yes, no));
        self.block = yes;
        Edge { block: no, state: self.state.clone() }
    }

    /// `usual` if the flag is true, or else what `rare` works out. That must leave the state as it is.
    pub fn word_or_else(&mut self, flag: Id, usual: Id, rare: impl FnOnce(&mut Self) -> Id) -> Id {
        let is_cold = self.function.block(self.block).is_cold;
        let [yes, no, join] = [is_cold, true, is_cold].map(|is_cold| self.new_block(is_cold));
        self.terminate(Terminator::Branch(flag, yes, no));
        self.block = yes;
        self.terminate(Terminator::Jump(join, vec![usual]));
        self.block = no;
        let other = rare(self);
        self.terminate(Terminator::Jump(join, vec![other]));
        let word = self.add_op(Op::Param(crate::ir::Rep::Word));
        self.function.block_mut(join).params.push(word);
        self.block = join;
        word
    }

    /// Ends the current path, to be continued elsewhere.
    pub fn suspend(&mut self) -> Edge {
        Edge { block: self.block, state: std::mem::take(&mut self.state) }
    }

    pub fn resume(&mut self, edge: Edge) {
        (self.block, self.state) = (edge.block, edge.state);
    }

    pub fn word(&mut self, bits: u64) -> Id {
        self.constants.get(&bits).copied().unwrap_or_else(|| {
            let id = self.add_op(Op::Const(bits));
            self.constants.insert(bits, id);
            id
        })
    }

    /// A value that the machine code refers to.
    pub fn constant(&mut self, value: impl Into<Value>) -> Id {
        let value = self.root(value);
        self.word(value.bits())
    }

    pub fn root(&mut self, value: impl Into<Value>) -> Value {
        let value = value.into();
        if !value.is_immediate() {
            self.roots.insert(value);
        }
        value
    }

    /// The address of data that lasts as long as the machine code.
    pub fn keep<T: 'static>(&mut self, data: T) -> u64 {
        let boxed = Box::new(data);
        let address = std::ptr::from_ref::<T>(&boxed) as u64;
        self.resources.push(boxed);
        address
    }

    pub fn known_word(&self, id: Id) -> Option<i64> {
        if let Op::Const(bits) = *self.function.op(id) { Some(bits as i64) } else { None }
    }

    pub fn int(&mut self, op: IntOp, left: Id, right: Id) -> Id {
        let folded = match (op, self.known_word(left), self.known_word(right)) {
            (IntOp::Add | IntOp::Sub | IntOp::Or | IntOp::Xor | IntOp::ShiftLeft | IntOp::ShiftRight, _, Some(0)) => {
                return left;
            }
            (IntOp::Add, Some(a), Some(b)) => a.wrapping_add(b),
            (IntOp::Sub, Some(a), Some(b)) => a.wrapping_sub(b),
            (IntOp::And, Some(a), Some(b)) => a & b,
            (IntOp::Or, Some(a), Some(b)) => a | b,
            (IntOp::Xor, Some(a), Some(b)) => a ^ b,
            (IntOp::ShiftLeft, Some(a), Some(b)) => a.wrapping_shl(b as u32),
            (IntOp::ShiftRight, Some(a), Some(b)) => a.wrapping_shr(b as u32),
            (IntOp::Add | IntOp::Sub, None, Some(b)) if let Some((word, a)) = self.function.displacement(left) => {
                let b = if op == IntOp::Add { b } else { b.wrapping_neg() };
                return self.int_with(IntOp::Add, word, a.wrapping_add(b));
            }
            _ => return self.emit(Op::Int(op, left, right)),
        };
        self.word(folded as u64)
    }

    pub fn int_with(&mut self, op: IntOp, left: Id, right: i64) -> Id {
        let right = self.word(right as u64);
        self.int(op, left, right)
    }

    pub fn compare(&mut self, cond: Cond, left: Id, right: Id) -> Test {
        let (Some(a), Some(b)) = (self.known_word(left), self.known_word(right)) else {
            return Test::Flag(self.emit(Op::Compare(cond, left, right)));
        };
        Test::Known(match cond {
            Cond::Equal => a == b,
            Cond::NotEqual => a != b,
            Cond::Less => a < b,
            Cond::LessEqual => a <= b,
            Cond::Greater => a > b,
            Cond::GreaterEqual => a >= b,
            Cond::Below => (a as u64) < b as u64,
        })
    }

    pub fn compare_with(&mut self, cond: Cond, left: Id, right: u64) -> Test {
        let right = self.word(right);
        self.compare(cond, left, right)
    }

    /// `word & mask == expected`
    pub fn has_bits(&mut self, word: Id, mask: u64, expected: u64) -> Test {
        let masked = self.int_with(IntOp::And, word, mask as i64);
        if mask == expected && mask.is_power_of_two() {
            self.compare_with(Cond::NotEqual, masked, 0)
        } else {
            self.compare_with(Cond::Equal, masked, expected)
        }
    }

    pub fn negate(&mut self, test: Test) -> Test {
        match test {
            Test::Known(answer) => Test::Known(!answer),
            Test::Flag(flag) => {
                Test::Flag(if let Op::Not(inner) = *self.function.op(flag) { inner } else { self.emit(Op::Not(flag)) })
            }
        }
    }

    pub fn select(&mut self, test: Test, yes: Id, no: Id) -> Id {
        match test {
            Test::Known(answer) => [no, yes][usize::from(answer)],
            Test::Flag(flag) => self.emit(Op::Select(flag, yes, no)),
        }
    }

    pub fn load(&mut self, address: Id, offset: usize) -> Id {
        self.emit(Op::Load(Width::Word, address, offset as i32))
    }

    pub fn store(&mut self, address: Id, offset: usize, value: Id) {
        self.emit(Op::Store(Width::Word, address, offset as i32, value));
    }

    /// What `place` is known to hold, or else what `load` finds there.
    pub fn remembered(&mut self, place: Place, load: impl FnOnce(&mut Self) -> Id) -> Val {
        if let Some(&known) = self.state.facts.memory.get(&place) {
            return self.state.resolve(known);
        }
        let loaded = Val::Tagged(load(self));
        self.state.facts.memory.insert(place, loaded);
        loaded
    }

    /// [`Self::remembered`] for a word that is not a value.
    pub fn remembered_word(&mut self, place: Place, load: impl FnOnce(&mut Self) -> Id) -> Id {
        let known = self.remembered(place, load);
        self.tagged(known)
    }

    /// Calls one of the VM's runtime functions, with the VM before `arguments`.
    pub fn call_runtime(&mut self, function: *const (), arguments: &[Id]) -> Id {
        let target = self.word(function as u64);
        self.emit(Op::Call(target, [&[self.vm_pointer], arguments].concat()))
    }

    pub fn have_effects(&mut self, effects: Effects) {
        self.state.loop_effects.iter_mut().for_each(|(_, so_far)| so_far.0 |= effects.0);
        self.state.facts.forget(effects);
        if effects.overlaps(Effects::CALL) {
            let mut types = std::mem::take(&mut self.state.facts.types);
            for known in types.values_mut() {
                *known = self.lasting_type(*known);
            }
            self.state.facts.types = types;
        }
    }

    /// What is still known of a value after a call, which might give it a singleton class.
    fn lasting_type(&mut self, known: Type) -> Type {
        let Type::Class(id) = known else { return known };
        let class = self.vm.class_with_id(id);
        if !class.instances_keep_class.holds() {
            return Type::Heap;
        }
        class.instances_keep_class.add(self.compiled.id);
        known
    }

    pub fn typed(&mut self, id: Id, known: Type) -> Val {
        if known != Type::Any {
            self.state.facts.types.insert(id, known);
        }
        Val::Tagged(id)
    }

    /// A word that is a tagged fixnum.
    pub fn fixnum(&mut self, id: Id) -> Val {
        match self.known_word(id) {
            Some(bits) => Val::Const(Value::small(bits >> 1)),
            None => self.typed(id, Type::Fixnum),
        }
    }

    pub fn tag_integer(&mut self, integer: Id) -> Val {
        let doubled = self.int_with(IntOp::ShiftLeft, integer, 1);
        let tagged = self.int_with(IntOp::Add, doubled, 1);
        self.fixnum(tagged)
    }

    pub fn type_of(&mut self, value: Val) -> Type {
        match self.state.resolve(value) {
            Val::Const(value) if value.is_fixnum() => Type::Fixnum,
            Val::Const(value) if value.is_symbol() => Type::Symbol,
            Val::Const(value) if value.as_float().is_some() => Type::Float,
            Val::Const(value) if !value.is_immediate() => {
                let id = self.constant(value);
                self.state
                    .facts
                    .types
                    .get(&id)
                    .copied()
                    .unwrap_or_else(|| self.lasting_type(Type::Class(value.class_id())))
            }
            Val::Tagged(id) => self.state.facts.types.get(&id).copied().unwrap_or(Type::Any),
            Val::Float(_) => Type::Float,
            Val::Virtual(key) if self.object_notes[&key].is_optional => Type::Any,
            virtual_object @ Val::Virtual(_) => {
                self.virtual_object(virtual_object).map_or(Type::Any, |(header, _)| Type::Class(header.class_id()))
            }
            _ => Type::Any,
        }
    }

    pub fn known_class(&mut self, value: Val) -> Option<u32> {
        match (self.type_of(value), value) {
            (Type::Class(id), _) => Some(id),
            (Type::Fixnum, _) => Some(Builtin::Integer as u32),
            (Type::Float, _) => Some(Builtin::Float as u32),
            (Type::Symbol, _) => Some(Builtin::Symbol as u32),
            (_, Val::Const(value)) if value.is_immediate() => Some(value.class_id()),
            _ => None,
        }
    }

    /// The value as one word. This boxes a Float and allocates a virtual object.
    pub fn tagged(&mut self, value: Val) -> Id {
        match self.state.resolve(value) {
            Val::Tagged(id) => id,
            Val::Const(value) => self.constant(value),
            Val::Raw(bits) => self.word(bits),
            Val::Bool(flag) => {
                let (yes, no) = (self.constant(TRUE), self.constant(FALSE));
                self.emit(Op::Select(flag, yes, no))
            }
            Val::Float(float) => {
                let boxed = self.remembered_word(Place::Boxed(float), |builder| {
                    let pool = builder.vm.pool_for(16);
                    let point = builder.boxing_point(pool);
                    builder.emit(Op::BoxFloat(float, pool, point))
                });
                self.state.facts.memory.insert(Place::Unboxed(boxed), Val::Float(float));
                self.typed(boxed, Type::Float);
                boxed
            }
            Val::Virtual(key) => self.allocate_virtual(key),
            Val::Dead | Val::InMemory => self.constant(NIL),
        }
    }

    pub fn truthy(&mut self, value: Val) -> Test {
        match value {
            Val::Const(value) => Test::Known(value.is_truthy()),
            Val::Bool(flag) => Test::Flag(flag),
            _ if self.type_of(value) != Type::Any => Test::Known(true),
            _ => {
                let word = self.tagged(value);
                let masked = self.int_with(IntOp::And, word, !(NIL.bits() as i64));
                self.compare_with(Cond::NotEqual, masked, 0)
            }
        }
    }

    /// `left.equal?(right)`
    pub fn identical(&mut self, left: Val, right: Val) -> Test {
        let (left, right) = (self.state.resolve(left), self.state.resolve(right));
        let is_untyped_constant = |value| matches!(value, Val::Const(NIL | TRUE | FALSE | boule_vm::UNDEF));
        match (left, right) {
            (Val::Virtual(_), _) | (_, Val::Virtual(_)) => Test::Known(left == right),
            (Val::Bool(_), Val::Const(NIL)) => Test::Known(false),
            _ if is_untyped_constant(right) && self.type_of(left) != Type::Any => Test::Known(false),
            _ => {
                let (left, right) = (self.tagged(left), self.tagged(right));
                self.compare(Cond::Equal, left, right)
            }
        }
    }
}
