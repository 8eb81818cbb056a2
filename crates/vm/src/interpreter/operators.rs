//! Operators' fast forms, and knowing when a program has redefined the method behind one.

use crate::class::Entry;
use crate::code::{CallSite, Switch, Watch};
use crate::shared::SharedCell;
use crate::{Builtin, Gc, Symbol, Trace, Value, Vm};
use boule_bytecode::Operator;
use std::cell::{Cell, OnceCell};

pub(super) const INTEGER: u8 = 1;
pub(super) const FLOAT: u8 = 1 << 1;
pub(super) const ARRAY: u8 = 1 << 2;
pub(super) const HASH: u8 = 1 << 3;
pub(super) const STRING: u8 = 1 << 4;
pub(super) const SYMBOL: u8 = 1 << 5;
/// nil, true and false.
pub(super) const CONSTANTS: u8 = 1 << 6;
/// No class at all has had this method changed.
pub(super) const EVERYWHERE: u8 = 1 << 7;

const CLASSES: [(Builtin, u8); 9] = [
    (Builtin::Integer, INTEGER),
    (Builtin::Float, FLOAT),
    (Builtin::Array, ARRAY),
    (Builtin::Hash, HASH),
    (Builtin::String, STRING),
    (Builtin::Symbol, SYMBOL),
    (Builtin::NilClass, CONSTANTS),
    (Builtin::TrueClass, CONSTANTS),
    (Builtin::FalseClass, CONSTANTS),
];

/// For each operator, the classes that still have the core library's method, unless calls to that are traced.
pub(crate) type FastForms = [Cell<u8>; Operator::ALL.len()];

#[derive(Default, Trace)]
pub(crate) struct Operators {
    /// The fast forms, traced or not.
    kept: [SharedCell<u8>; Operator::ALL.len()],
    /// For each operator, once the core library is whole: its name, and the methods of the `CLASSES`.
    originals: OnceCell<Vec<(Symbol, [Gc<Entry>; CLASSES.len()])>>,
    watch: Watch,
}

impl Operators {
    fn find(&self, name: Symbol) -> Option<(Operator, &[Gc<Entry>])> {
        let mut rows = Operator::ALL.iter().zip(self.originals.get()?);
        rows.find(|(_, row)| row.0 == name).map(|(&operator, row)| (operator, &row.1[..]))
    }

    /// The method that core code gets for an Integer operator, whatever a program has done to it.
    pub fn original_for_integers(&self, name: Symbol) -> Option<Gc<Entry>> {
        Some(self.find(name)?.1[0])
    }
}

impl Vm {
    pub(crate) fn record_operators(&self) {
        let row = |name| {
            (name, CLASSES.map(|(class, _)| self.detached_entry(self.find_instance_method(self.class(class), name))))
        };
        let operators = &self.runtime.operators;
        operators
            .originals
            .get_or_init(|| Operator::ALL.iter().map(|operator| row(Symbol::new(operator.name()))).collect());
        operators.kept.iter().for_each(|kept| kept.set(u8::MAX));
        self.update_fast_forms();
    }

    pub(crate) fn update_fast_forms(&self) {
        for (&operator, (intact, kept)) in
            Operator::ALL.iter().zip(self.fast_forms.iter().zip(&self.runtime.operators.kept))
        {
            let is_traced = self.runtime.tracing.follows_core_calls() && operator != Operator::ToString;
            intact.set(if is_traced { 0 } else { kept.get() });
        }
    }

    /// Sites that see the refinement must not take the fast form, so none does.
    pub(crate) fn operator_refined(&self, refined: crate::Class, name: Symbol) {
        if let Some((operator, _)) = self.runtime.operators.find(name) {
            let affected = CLASSES.iter().filter(|&&(class, _)| self.class(class).inherits(refined));
            self.lose_fast_forms(operator, affected.fold(EVERYWHERE, |lost, &(_, bit)| lost | bit));
        }
    }

    pub(crate) fn operator_changed(&self, name: Symbol) {
        let Some((operator, originals)) = self.runtime.operators.find(name) else { return };
        let (kept, mut lost) = (self.runtime.operators.kept[operator as usize].get(), EVERYWHERE);
        for (&(class, bit), original) in CLASSES.iter().zip(originals) {
            let now = self.find_instance_method(self.class(class), name);
            if (now.method, now.visibility) != (original.method, original.visibility) {
                if original.native().is_some() && kept & bit != 0 && bit != CONSTANTS {
                    self.warn_of_lost_optimisation(self.class(class), name);
                }
                lost |= bit;
            }
        }
        self.lose_fast_forms(operator, lost);
    }

    fn lose_fast_forms(&self, operator: Operator, lost: u8) {
        crate::shared::claim();
        let is_watched = matches!(operator, Operator::Not | Operator::IsNil) || lost != EVERYWHERE;
        if is_watched && self.intact(operator) & lost != 0 {
            self.discard_dependents(&self.runtime.operators.watch);
        }
        for affected in [operator].into_iter().chain((operator == Operator::Equal).then_some(Operator::NotEqual)) {
            self.runtime.operators.kept[affected as usize].update(|kept| kept & !lost);
        }
        self.update_fast_forms();
    }

    #[inline(always)]
    pub(super) fn intact(&self, operator: Operator) -> u8 {
        self.fast_forms[operator as usize].get()
    }

    /// Whether `!` or `nil?` means the same for every object. [`Vm::depend_on_operators`] watches it.
    pub fn is_universal(&self, operator: Operator) -> bool {
        self.intact(operator) & EVERYWHERE != 0
    }

    /// Whether every Integer, Symbol, nil, true and false has the core library's method.
    pub fn immediates_keep(&self, operator: Operator) -> bool {
        let classes = INTEGER | SYMBOL | CONSTANTS;
        self.intact(operator) & classes == classes
    }

    pub fn depend_on_operators(&self, compiled: u32) {
        self.runtime.operators.watch.add(compiled);
    }

    /// The fast forms for anything but two fixnums. `site` learns what it met.
    #[inline(always)]
    pub(super) fn other_operands(
        &self,
        operator: Operator,
        left: Value,
        right: Value,
        site: &CallSite,
    ) -> Option<Value> {
        use Operator::*;
        let intact = self.intact(operator);
        if matches!(operator, Add | Sub | Mul | Div | Less | LessEqual | Greater | GreaterEqual | Equal | NotEqual) {
            let floats = match (left.is_flonum(), right.is_flonum()) {
                (true, true) => Some((left.flonum_value(), right.flonum_value(), FLOAT, CallSite::FLOATS)),
                (true, false) => {
                    exact_float(right).map(|right| (left.flonum_value(), right, FLOAT, CallSite::FLOAT_AND_FIXNUM))
                }
                (false, true) => {
                    exact_float(left).map(|left| (left, right.flonum_value(), INTEGER, CallSite::FIXNUM_AND_FLOAT))
                }
                (false, false) => None,
            };
            if let Some((left, right, class, met)) = floats {
                site.note_operands(met);
                return if intact & class != 0 { Some(self.float_operator(operator, left, right)) } else { None };
            }
        }
        let (result, class, met) = match operator {
            Equal | NotEqual if left.is_immediate() && left.bits() & 3 == 0 => {
                (((left == right) == (operator == Equal)).into(), SYMBOL | CONSTANTS, CallSite::IDENTITY)
            }
            Index if left.is_exactly(Builtin::Array) => {
                (left.as_array()?.at(right.as_fixnum()?), ARRAY, CallSite::ARRAY)
            }
            Index if left.is_exactly(Builtin::Hash) && right.is_immediate() => {
                (left.as_hash()?.get_immediate(right)?, HASH, CallSite::HASH)
            }
            ShiftLeft if left.is_exactly(Builtin::Array) && intact & ARRAY != 0 => {
                let array = left.as_array().filter(|array| !left.is_frozen() && array.len() < array.capacity())?;
                array.push(self, right).ok()?;
                (left, ARRAY, CallSite::ARRAY)
            }
            _ => return None,
        };
        site.note_operands(met);
        (intact & class == class).then_some(result)
    }

    #[inline(always)]
    fn float_operator(&self, operator: Operator, left: f64, right: f64) -> Value {
        match operator {
            Operator::Add => self.float(left + right),
            Operator::Sub => self.float(left - right),
            Operator::Mul => self.float(left * right),
            Operator::Div => self.float(left / right),
            Operator::Less => (left < right).into(),
            Operator::LessEqual => (left <= right).into(),
            Operator::Greater => (left > right).into(),
            Operator::GreaterEqual => (left >= right).into(),
            Operator::Equal => (left == right).into(),
            _ => (left != right).into(),
        }
    }
}

/// A fixnum as a float, if no precision is lost.
#[inline(always)]
fn exact_float(value: Value) -> Option<f64> {
    value.as_fixnum().filter(|integer| integer.unsigned_abs() <= 1 << 53).map(|integer| integer as f64)
}

/// The operator on two tagged fixnums, unless the result is not a fixnum or it raises.
#[inline(always)]
pub(super) fn fixnum_operator(operator: Operator, left: Value, right: Value) -> Option<Value> {
    let (a, b) = (left.bits() as i64, right.bits() as i64);
    let (x, y) = (a >> 1, b >> 1);
    let tagged = |bits: i64| Value::tagged(bits as u64);
    // Dividing 32-bit numbers is several times faster on many processors.
    let divide = || match (u32::try_from(x), u32::try_from(y)) {
        _ if y <= 0 => None,
        (Ok(x), Ok(y)) => Some(((x / y).into(), (x % y).into())),
        _ => Some((x.div_euclid(y), x.rem_euclid(y))),
    };
    Some(match operator {
        Operator::Add => tagged(a.checked_add(b - 1)?),
        Operator::Sub => tagged(a.checked_sub(b - 1)?),
        Operator::Mul => tagged(x.checked_mul(b - 1)? | 1),
        Operator::Div => Value::small(divide()?.0),
        Operator::Mod => Value::small(divide()?.1),
        Operator::BitAnd => tagged(a & b),
        Operator::BitOr => tagged(a | b),
        Operator::BitXor => tagged(a ^ b | 1),
        Operator::ShiftLeft if (0..63).contains(&y) && (a - 1) << y >> y == a - 1 => tagged((a - 1) << y | 1),
        Operator::ShiftRight if y >= 0 => tagged(a >> y.min(63) | 1),
        Operator::Index if y >= 0 => Value::small(x >> y.min(63) & 1),
        Operator::Equal => (a == b).into(),
        Operator::NotEqual => (a != b).into(),
        Operator::Less => (a < b).into(),
        Operator::LessEqual => (a <= b).into(),
        Operator::Greater => (a > b).into(),
        Operator::GreaterEqual => (a >= b).into(),
        _ => return None,
    })
}

impl Switch {
    /// Whether `===` is the core library's for all its keys. [`Vm::depend_on_operators`] watches it.
    #[inline(always)]
    pub fn applies(&self, vm: &Vm) -> bool {
        vm.immediates_keep(Operator::CaseEqual) && (!self.has_strings() || vm.intact(Operator::CaseEqual) & STRING != 0)
    }
}
