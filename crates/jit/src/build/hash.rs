//! The fast forms of Hash methods. A key that needs its own `hash` called leaves them to the method itself.

use super::activation::{Activation, BlockValue};
use super::emit::Test;
use super::state::{Type, Val};
use super::{Builder, Flow};
use crate::ir::{Cond, Id, IntOp, Op, Width};
use boule_vm::class::Intrinsic;
use boule_vm::code::ExitReason;
use boule_vm::compiled::runtime;
use boule_vm::shared::Loose;
use boule_vm::value::Header;
use boule_vm::{Hash, NIL, Outcome, Str, TRUE, UNDEF, Value, Vm};

/// What a site knows of the String that it looks up.
struct LiteralKey {
    hash: u64,
    guess: Loose<usize>,
}

/// `UNDEF` if the key is missing and there is a default Proc.
extern "C" fn at_literal(vm: &mut Vm, hash: Hash, key: Str, known: &LiteralKey) -> Value {
    if hash.is_by_identity() {
        return runtime::hash_at(vm, hash, key.into());
    }
    let missing = || if hash.has_default_proc() { UNDEF } else { hash.default() };
    hash.get_guessing(key, known.hash, &known.guess).unwrap_or_else(missing)
}

/// `UNDEF`, with nothing done, if a key's methods might have to be called.
extern "C" fn store_plain(vm: &mut Vm, hash: Hash, key: Value, value: Value) -> Outcome {
    match hash.add_plain(vm, key, value) {
        Some(_) => Ok(NIL),
        None if hash.adds_without_calls(key) => hash.insert(vm, key, value).map(|()| NIL),
        None => Ok(UNDEF),
    }
    .into()
}

impl Builder<'_> {
    /// Whether a position has ever had an entry, and if so where its key is. If not, that is the Hash's own address.
    fn entry_address(&mut self, hash: Id, position: Id) -> (Test, Id) {
        let used = self.emit(Op::Load(Width::Half, hash, 12));
        let is_used = self.compare(Cond::Below, position, used);
        let (flags, table) = (self.emit(Op::Load(Width::Byte, hash, 0)), self.load(hash, 24));
        let is_spilled = self.has_bits(flags, Header::SPILLED, Header::SPILLED);
        const { assert!(matches!(Hash::TABLE_STEPS, (8, 24))) };
        // An entry of a table is a word longer than an embedded one, as the head of the table is.
        let words = self.int_with(IntOp::ShiftLeft, position, 3);
        let past_head = self.int_with(IntOp::Add, table, 8);
        let (spilled, embedded) =
            (self.int(IntOp::Add, past_head, words), self.int_with(IntOp::Add, hash, 8 * Hash::FIRST_PAIR as i64));
        let (start, pairs) = (self.select(is_spilled, spilled, embedded), self.int_with(IntOp::ShiftLeft, position, 4));
        let address = self.int(IntOp::Add, start, pairs);
        (is_used, self.select(is_used, address, hash))
    }

    /// Steps to the next position in place, and leaves holes to the runtime.
    fn position_after(&mut self, hash: Val, previous: Val) -> Flow<Val> {
        let (hash, position) = (self.tagged(hash), self.require_integer(previous)?);
        let (previous, next) = (self.tagged(previous), self.int_with(IntOp::Add, position, 1));
        let (is_used, address) = self.entry_address(hash, next);
        let (next, nil, key) = (self.int_with(IntOp::Add, previous, 2), self.constant(NIL), self.load(address, 0));
        let (stepped, hole) = (self.select(is_used, next, nil), self.constant(UNDEF));
        // Past the end this is the header, which is never a hole's key.
        let is_live = self.emit(Op::Compare(Cond::NotEqual, key, hole));
        let skip = |builder: &mut Self| builder.call_runtime(runtime::hash_position_after as _, &[hash, previous]);
        Ok(Val::Tagged(self.word_or_else(is_live, stepped, skip)))
    }

    /// The key, or with `word` 1 the value, of an entry that is expected to be there.
    fn entry_part(&mut self, hash: Val, position: Val, word: usize) -> Flow<Val> {
        let (hash, position) = (self.tagged(hash), self.require_integer(position)?);
        let (is_used, address) = self.entry_address(hash, position);
        self.require(is_used, ExitReason::Bounds)?;
        let key = self.load(address, 0);
        self.require_with(Cond::NotEqual, key, UNDEF.bits(), ExitReason::Bounds)?;
        Ok(Val::Tagged(if word == 0 { key } else { self.load(address, 8 * word) }))
    }

    /// What a virtual Hash holds for a constant key: `Some(None)` if it certainly has no such key.
    fn virtual_entry(&mut self, hash: Val, key: Val) -> Option<Option<Val>> {
        let is_symbol = matches!(key, Val::Const(key) if key.is_symbol());
        let (_, words) = self.virtual_object(hash).filter(|_| is_symbol)?;
        Some(
            words[Hash::FIRST_PAIR - 1..].chunks(2).find(|pair| pair[0] == key).map(|pair| self.state.resolve(pair[1])),
        )
    }

    /// The key as a lookup may take it. A literal's original stands in for it unless the Hash compares by identity.
    fn lent_key(&mut self, hash: Val, key: Val) -> Flow<Val> {
        if self.lent(key) != key {
            if self.failures() > 0 {
                return Ok(Val::Tagged(self.tagged(key)));
            }
            let hash = self.tagged(hash);
            let header = self.load(hash, 0);
            let compares_contents = self.has_bits(header, Hash::IDENTITY_FLAG, 0);
            self.require(compares_contents, ExitReason::Identity)?;
        }
        Ok(self.lent(key))
    }

    /// Calls a runtime function of a Hash and a key, which must not give `UNDEF`.
    fn look_up(&mut self, function: *const (), hash: Val, key: Val) -> Flow<Id> {
        let key = self.lent_key(hash, key)?;
        let arguments = [self.tagged(hash), self.tagged(key)];
        let found = self.call_runtime(function, &arguments);
        self.require_with(Cond::NotEqual, found, UNDEF.bits(), ExitReason::Bounds)?;
        Ok(found)
    }

    pub fn hash_at(&mut self, hash: Val, key: Val) -> Flow<Val> {
        match (self.virtual_entry(hash, key), self.virtual_object(hash)) {
            (Some(Some(value)), _) => return Ok(value),
            (Some(None), Some((_, &[_, default, ..]))) => return Ok(self.state.resolve(default)),
            _ => {}
        }
        let key = self.lent_key(hash, key)?;
        if let Some(text) = self.literal_text(key) {
            let known = self.keep(LiteralKey { hash: self.vm.hash_bytes(text.bytes(self.vm)), guess: Loose::new(0) });
            let arguments = [self.tagged(hash), self.constant(text), self.word(known)];
            let found = self.call_runtime(at_literal as _, &arguments);
            return self
                .require_with(Cond::NotEqual, found, UNDEF.bits(), ExitReason::Bounds)
                .map(|()| Val::Tagged(found));
        }
        let is_immediate = matches!(self.type_of(key), Type::Fixnum | Type::Symbol);
        let function = if is_immediate { runtime::hash_at_immediate as *const () } else { runtime::hash_at as _ };
        self.look_up(function, hash, key).map(Val::Tagged)
    }

    fn may_be_plain_key(&mut self, key: Val) -> bool {
        !matches!(self.type_of(key), Type::Class(id) if id != boule_vm::Builtin::String as u32)
    }

    /// `None` if the call has no fast form.
    pub fn hash_intrinsic(&mut self, intrinsic: Intrinsic, values: &[Val], block: BlockValue) -> Flow<Option<Val>> {
        use Intrinsic::*;
        let plain_call = |builder: &mut Self, function: *const ()| {
            let arguments: Vec<Id> = values.iter().map(|&value| builder.tagged(value)).collect();
            Val::Tagged(builder.call_runtime(function, &arguments))
        };
        Ok(Some(match (intrinsic, values) {
            (HashHasKey, &[hash, key]) => match self.virtual_entry(hash, key) {
                Some(entry) => Val::Const(entry.is_some().into()),
                Option::None => {
                    let answer = self.look_up(runtime::hash_has_key as _, hash, key)?;
                    self.identical(Val::Tagged(answer), Val::Const(TRUE)).into()
                }
            },
            (HashFetch, &[hash, key]) => match self.virtual_entry(hash, key) {
                Some(Some(value)) => value,
                _ => Val::Tagged(self.look_up(runtime::hash_fetch as _, hash, key)?),
            },
            (HashFetch, &[hash, key, fallback]) if block == BlockValue::None => match self.virtual_entry(hash, key) {
                Some(entry) => entry.unwrap_or(fallback),
                Option::None => {
                    let key = self.lent_key(hash, key)?;
                    let arguments = [self.tagged(hash), self.tagged(key), self.tagged(fallback)];
                    let found = self.call_runtime(runtime::hash_fetch_or as _, &arguments);
                    self.require_with(Cond::NotEqual, found, UNDEF.bits(), ExitReason::Bounds)?;
                    Val::Tagged(found)
                }
            },
            (HashStore, &[hash, key @ Val::Virtual(_), value])
                if let (Some(text), 0) = (self.literal_text(key), self.failures()) =>
            {
                let arguments = [self.tagged(hash), self.constant(text), self.tagged(value)];
                self.require_unfrozen(arguments[0])?;
                self.call_leaf_or(runtime::hash_store_literal as _, &arguments, ExitReason::Identity)?;
                value
            }
            (HashStore, &[hash, key, value]) if self.failures() == 0 && self.may_be_plain_key(key) => {
                let arguments = [self.tagged(hash), self.tagged(key), self.tagged(value)];
                self.require_unfrozen(arguments[0])?;
                self.call_leaf_or(store_plain as _, &arguments, ExitReason::Type)?;
                value
            }
            (HashLength | HashIsEmpty, &[hash]) => {
                let hash = self.tagged(hash);
                let length = self.emit(Op::Load(Width::Half, hash, 8));
                if intrinsic == HashLength {
                    self.tag_integer(length)
                } else {
                    self.compare_with(Cond::Equal, length, 0).into()
                }
            }
            (HashBeginIteration, [_]) => plain_call(self, runtime::hash_begin_iteration as _),
            (HashEndIteration, [_]) => {
                plain_call(self, runtime::hash_end_iteration as _);
                Val::Const(NIL)
            }
            (HashPositionAfter, &[hash, previous]) => self.position_after(hash, previous)?,
            (HashKeyAt, &[hash, position]) if self.failures() == 0 => self.entry_part(hash, position, 0)?,
            (HashValueAt, &[hash, position]) if self.failures() == 0 => self.entry_part(hash, position, 1)?,
            (HashKeyAt, [_, _]) => plain_call(self, runtime::hash_key_at as _),
            (HashValueAt, [_, _]) => plain_call(self, runtime::hash_value_at as _),
            (BlockSpreads, [_]) => match block {
                BlockValue::Literal(owner) => {
                    let Activation { passing, block: given, .. } = self.activations[owner];
                    let may_have_lambda = owner == 0 || matches!(given, BlockValue::Unknown(_));
                    if may_have_lambda && passing.is_some_and(|code| code.unit.params.mirrors) {
                        return Ok(Option::None);
                    }
                    Val::Const(passing.is_some_and(|code| code.unit.params.spreads).into())
                }
                BlockValue::None | BlockValue::Symbol(_) => Val::Const(false.into()),
                BlockValue::Unknown(_) => return Ok(Option::None),
            },
            _ => return Ok(Option::None),
        }))
    }
}
