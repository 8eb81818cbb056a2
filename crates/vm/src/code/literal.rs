//! Literals, each made at its first use.

use super::{Code, encoding_named, symbol_in};
use crate::{Gc, NIL, Result, Str, UNDEF, Value, Vm, sym};
use boule_bytecode::{BigInt, Literal, Text, Unit};
use dashu_int::{IBig, UBig};

impl Gc<Code> {
    /// The literal, if it has been made or can be without running Ruby code.
    #[inline]
    pub fn known_literal(self, vm: &Vm, index: u32) -> Option<Value> {
        Some(self.values[index as usize].get()).filter(|&known| known != UNDEF).or_else(|| self.load_literal(vm, index))
    }

    #[inline(never)]
    fn load_literal(self, vm: &Vm, index: u32) -> Option<Value> {
        let literal = self.plain_literal(vm, &self.unit.literal(index))?;
        vm.forget_allocation_site(literal);
        Some(self.settle_literal(vm, index, literal))
    }

    /// Another thread may have made it meanwhile.
    fn settle_literal(self, vm: &Vm, index: u32, made: Value) -> Value {
        let code = self.for_writing(vm);
        let place = &code.values[index as usize];
        place.update(|known| if known == UNDEF { made } else { known });
        place.get()
    }

    #[inline]
    pub(crate) fn literal(self, vm: &mut Vm, index: u32) -> Result<Value> {
        if let Some(known) = self.known_literal(vm, index) {
            return Ok(known);
        }
        let value = self.make_literal(vm, &self.unit.literal(index))?;
        Ok(self.settle_literal(vm, index, value))
    }

    fn plain_literal(self, vm: &Vm, literal: &Literal) -> Option<Value> {
        Some(match literal {
            Literal::Integer(integer) => vm.integer(*integer),
            Literal::BigInteger(BigInt { negative, digits }) => {
                let magnitude =
                    UBig::from_le_bytes(&digits.iter().flat_map(|digit| digit.to_le_bytes()).collect::<Vec<_>>());
                vm.big_integer(&if *negative { -IBig::from(magnitude) } else { magnitude.into() })
            }
            Literal::Float(float) => vm.float(*float),
            Literal::String(text) => vm.interned_string(&text.bytes, encoding_named(text.encoding.as_deref())).into(),
            Literal::Range { ends, exclusive } => {
                vm.range(self.plain_literal(vm, &ends[0])?, self.plain_literal(vm, &ends[1])?, *exclusive)
            }
            Literal::Table(elements) => {
                let values: Vec<Value> = elements.iter().map(|element| element.map_or(NIL, Value::from)).collect();
                let table = Value::from(crate::Array::from_slice(vm, &values));
                table.freeze();
                table
            }
            _ => return immediate(literal, &self.unit),
        })
    }

    fn make_literal(self, vm: &mut Vm, literal: &Literal) -> Result<Value> {
        let string =
            |vm: &Vm, text: &Text| Str::from_bytes(vm, &text.bytes, encoding_named(text.encoding.as_deref())).value();
        match literal {
            Literal::Regexp { source, options } => {
                let arguments = [string(vm, source), Value::small((*options).into())];
                vm.send(vm.class(crate::Builtin::Regexp).into(), sym!("__literal"), &arguments)
            }
            Literal::Rational(parts) => {
                let arguments = [self.make_literal(vm, &parts[0])?, self.make_literal(vm, &parts[1])?];
                vm.send(NIL, sym!("__rational"), &arguments)
            }
            Literal::Imaginary(part) => {
                let part = self.make_literal(vm, part)?;
                vm.send(NIL, sym!("__imaginary"), &[part])
            }
            Literal::SourceEncoding => {
                let name = Str::new(vm, self.encoding.name());
                vm.send(vm.class(crate::Builtin::Encoding).into(), sym!("find"), &[name.into()])
            }
            _ => Ok(self.plain_literal(vm, literal).unwrap_or(NIL)),
        }
    }
}

pub(super) fn immediate(literal: &Literal, unit: &Unit) -> Option<Value> {
    match *literal {
        Literal::Nil => Some(NIL),
        Literal::Bool(value) => Some(value.into()),
        Literal::Integer(integer) => Value::fixnum(integer),
        Literal::Float(float) => Value::flonum(float),
        Literal::Symbol(name) => Some(symbol_in(unit, name).into()),
        _ => None,
    }
}
