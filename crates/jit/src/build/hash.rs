//! The fast forms of Hash methods. A key that needs its own `hash` called leaves them to the method itself.

use super::activation::BlockValue;
use super::state::{Type, Val};
use super::{Builder, Flow};
use crate::ir::{Cond, Id, Op, Width};
use boule_vm::class::Intrinsic;
use boule_vm::code::ExitReason;
use boule_vm::compiled::runtime;
use boule_vm::{Hash, NIL, TRUE, UNDEF};

impl Builder<'_> {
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
            let arguments =
                [self.tagged(hash), self.constant(text), self.word(self.vm.hash_bytes(text.bytes(self.vm)))];
            let found = self.call_runtime(runtime::hash_at_string as _, &arguments);
            return self
                .require_with(Cond::NotEqual, found, UNDEF.bits(), ExitReason::Bounds)
                .map(|()| Val::Tagged(found));
        }
        let is_immediate = matches!(self.type_of(key), Type::Fixnum | Type::Symbol);
        let function = if is_immediate { runtime::hash_at_immediate as *const () } else { runtime::hash_at as _ };
        self.look_up(function, hash, key).map(Val::Tagged)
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
            (HashPositionAfter, [_, _]) => plain_call(self, runtime::hash_position_after as _),
            (HashKeyAt, [_, _]) => plain_call(self, runtime::hash_key_at as _),
            (HashValueAt, [_, _]) => plain_call(self, runtime::hash_value_at as _),
            (BlockSpreads, [_]) => match block {
                BlockValue::Literal(owner) => {
                    Val::Const(self.activations[owner].passing.is_some_and(|code| code.unit.params.spreads).into())
                }
                BlockValue::None | BlockValue::Symbol(_) => Val::Const(false.into()),
                BlockValue::Unknown(_) => return Ok(Option::None),
            },
            _ => return Ok(Option::None),
        }))
    }
}
