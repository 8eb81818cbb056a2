//! The fast forms of String methods, and the Strings that need not be made: literals that are only read,
//! the digits of a fixnum, and single characters.

use super::state::{Effects, Place, Type, Val};
use super::{Builder, Flow};
use crate::ir::{Cond, Id, IntOp, Op, Width};
use boule_bytecode::{Insn, Operator, Reg};
use boule_vm::class::Intrinsic;
use boule_vm::code::{ExitReason, Recipe};
use boule_vm::compiled::{recipe, runtime};
use boule_vm::object::Chill;
use boule_vm::value::Header;
use boule_vm::warning::Category;
use boule_vm::{Builtin, Encoding, Str, TRUE, UNDEF, Validity, Value, Vm};

/// Longer literals are copied by the runtime.
const LONGEST_INLINE_STRING: usize = 48;
const STRING: Type = Type::Class(Builtin::String as u32);

/// `UNDEF` if only the encoding's own rules can tell.
extern "C" fn character_count(vm: &mut Vm, string: Str) -> Value {
    let count = match (string.validity(), string.encoding()) {
        (Validity::Ascii, _) | (_, Encoding::BINARY) => string.len(),
        // SAFETY: that is what valid means.
        (Validity::Valid, Encoding::UTF_8) => unsafe { str::from_utf8_unchecked(string.bytes(vm)) }.chars().count(),
        _ => return UNDEF,
    };
    Value::small(count as i64)
}

impl Builder<'_> {
    /// A virtual copy of a frozen String.
    pub fn copy_of(&mut self, original: Str, chilled: bool) -> Option<Val> {
        let fits = original.len() <= LONGEST_INLINE_STRING && Str::embedded_form(self.vm, 0, original.len()).is_some();
        let copy = if fits {
            let copy = original.duplicate(self.vm);
            self.new_object_like(if chilled { copy.chilled(Chill::Literal) } else { copy }.into(), None)?
        } else {
            self.new_string_by(if chilled { Recipe::Literal } else { Recipe::Copy }, Val::Const(original.into()))
        };
        self.note_virtual(copy, |notes| (notes.original, notes.outlasts_calls) = (Some(original), true));
        Some(copy)
    }

    /// The frozen String that `value` is, or is a virtual copy of. A virtual String is never changed.
    pub fn literal_text(&self, value: Val) -> Option<Str> {
        match value {
            Val::Const(value) => value.as_string().filter(|_| value.is_frozen() && value.is_exactly(Builtin::String)),
            _ => self.notes_on(value)?.original,
        }
    }

    /// For a use that only reads the value, and does not keep it.
    pub fn lent(&self, value: Val) -> Val {
        self.literal_text(value).map_or(value, |original| Val::Const(original.into()))
    }

    /// `+string`
    pub fn thawed(&mut self, string: Val) -> Option<Val> {
        let is_chilled = self.virtual_object(string).map(|(header, _)| header.has(Header::CHILLED));
        if is_chilled == Some(false) { Some(string) } else { self.copy_of(self.literal_text(string)?, false) }
    }

    /// What a virtual String is to be made from, if by this recipe.
    fn source_for(&self, value: Val, recipe: Recipe) -> Option<Val> {
        (self.notes_on(value)?.recipe == Some(recipe)).then(|| Some(self.virtual_object(value)?.1[0]))?
    }

    /// `None`, with nothing emitted, if the call has no fast form.
    pub fn string_intrinsic(&mut self, intrinsic: Intrinsic, values: &[Val]) -> Flow<Option<Val>> {
        use Intrinsic::*;
        Ok(Some(match (intrinsic, values) {
            (StringLength, &[string]) if self.failures() == 0 => {
                let string = self.tagged(self.lent(string));
                let count = self.call_runtime(character_count as _, &[string]);
                self.require_with(Cond::NotEqual, count, UNDEF.bits(), ExitReason::Type)?;
                self.fixnum(count)
            }
            (StringGetByte, &[string, index]) => self.get_byte(self.lent(string), index)?,
            (StringSetByte, &[string, index, byte]) => self.set_byte(string, index, byte)?,
            (StringAppend, &[string, other]) if self.type_of(other) != Type::Fixnum => self.append(string, other)?,
            (StringPlus, &[left, right]) => {
                let right = self.require_builtin(self.lent(right), Builtin::String)?;
                let arguments = [self.tagged(self.lent(left)), right];
                let sum = self.call_leaf(runtime::string_plus as _, &arguments)?;
                self.typed(sum, STRING)
            }
            (StringEqual, &[left, right]) if !matches!(right, Val::Const(other) if other.is_immediate()) => {
                self.strings_equal(left, right)?
            }
            (StringAt, &[string, index]) if self.failures() == 0 && self.type_of(index) == Type::Fixnum => {
                self.character_at(string, index)?
            }
            (StringAt, &[string, index @ Val::Tagged(_)]) if self.failures() == 0 && self.is_read_as_character() => {
                self.character_at(string, index)?
            }
            (StringOrd, &[string]) if let Some(code) = self.source_for(string, Recipe::Character) => {
                let code = self.tagged(code);
                let byte = self.int_with(IntOp::And, code, 0x1ff);
                self.fixnum(byte)
            }
            (StringCopy, &[string]) if let Some(original) = self.literal_text(string) => {
                return Ok(self.vm.fields(original.into()).is_empty().then(|| self.copy_of(original, false)).flatten());
            }
            (IntegerDigits, &[integer]) if self.type_of(integer) == Type::Fixnum => {
                self.new_string_by(Recipe::Digits, integer)
            }
            _ => return Ok(Option::None),
        }))
    }

    /// Whether what follows the current instruction suggests that it gives one character.
    fn is_read_as_character(&self) -> bool {
        let (code, pc) = (self.top().code, self.top().pc as usize);
        code.unit
            .insns
            .iter()
            .skip(pc + 1)
            .take(2)
            .filter_map(|insn| insn.call_site())
            .any(|site| matches!(code.sites[site as usize].name.bytes(), b"ord" | b"==" | b"!="))
    }

    fn character_at(&mut self, string: Val, index: Val) -> Flow<Val> {
        let arguments = [self.tagged(self.lent(string)), self.require_integer(index)?];
        let code = self.call_runtime(recipe::character_at as _, &arguments);
        self.require_with(Cond::NotEqual, code, UNDEF.bits(), ExitReason::Bounds)?;
        let code = self.fixnum(code);
        Ok(self.new_string_by(Recipe::Character, code))
    }

    fn strings_equal(&mut self, left: Val, right: Val) -> Flow<Val> {
        for (character, other) in [(left, right), (right, left)] {
            if let Some(code) = self.source_for(character, Recipe::Character)
                && let Some(text) = self.literal_text(other).filter(|text| text.is_ascii())
            {
                let &[byte] = text.bytes(self.vm) else { return Ok(Val::Const(false.into())) };
                let code = self.tagged(code);
                return Ok(self.has_bits(code, 0x1fe, u64::from(byte) << 1).into());
            }
        }
        let right = self.require_builtin(self.lent(right), Builtin::String)?;
        let arguments = [self.tagged(self.lent(left)), right];
        let answer = self.call_runtime(runtime::string_equal as _, &arguments);
        Ok(self.identical(Val::Tagged(answer), Val::Const(TRUE)).into())
    }

    /// Readies a String for a change. Only the interpreter warns of a chilled one.
    fn require_changeable(&mut self, string: Id) -> Flow {
        if self.vm.shows(Category::Deprecated) {
            return self.require_unfrozen(string);
        }
        if !self.state.facts.memory.contains_key(&Place::Unfrozen(string)) {
            let flags = self.emit(Op::Load(Width::Byte, string, 0));
            let is_unfrozen = self.has_bits(flags, Header::FROZEN | Str::LOCKED_FLAG, 0);
            self.require(is_unfrozen, ExitReason::Frozen)?;
            let thawed = self.int_with(IntOp::And, flags, !(Chill::MASK as i64));
            self.emit(Op::Store(Width::Byte, string, 0, thawed));
            self.state.facts.memory.insert(Place::Unfrozen(string), Val::Dead);
        }
        Ok(())
    }

    fn get_byte(&mut self, string: Val, index: Val) -> Flow<Val> {
        let string = self.tagged(string);
        let (index, start) = (self.require_index(string, index)?, self.contents(string));
        let address = self.int(IntOp::Add, start, index);
        let byte = self.emit(Op::Load(Width::Byte, address, 0));
        Ok(self.tag_integer(byte))
    }

    fn set_byte(&mut self, string: Val, index: Val, value: Val) -> Flow<Val> {
        let string = self.tagged(string);
        let (index, byte) = (self.require_index(string, index)?, self.require_integer(value)?);
        self.require_changeable(string)?;
        // A String that shares its buffer has no capacity.
        let capacity = self.capacity(string, 3);
        self.require_with(Cond::NotEqual, capacity, 0, ExitReason::Frozen)?;
        let start = self.contents(string);
        let address = self.int(IntOp::Add, start, index);
        self.emit(Op::Store(Width::Byte, address, 0, byte));
        // ASCII stays ASCII if the byte is. Any other validity is forgotten.
        let (kind_byte, mask) = (self.emit(Op::Load(Width::Byte, string, 1)), Str::VALIDITY_MASK >> 8);
        let (validity, high_bit) =
            (self.int_with(IntOp::And, kind_byte, mask as i64), self.int_with(IntOp::And, byte, 0x80));
        let both = self.int(IntOp::Or, validity, high_bit);
        let stays_ascii = self.compare_with(Cond::Equal, both, (Validity::Ascii as u64) << Str::VALIDITY_SHIFT >> 8);
        let forgotten = self.int_with(IntOp::And, kind_byte, !(mask as i64));
        let kind_byte = self.select(stays_ascii, kind_byte, forgotten);
        self.emit(Op::Store(Width::Byte, string, 1, kind_byte));
        Ok(value)
    }

    fn append(&mut self, receiver: Val, other: Val) -> Flow<Val> {
        let string = self.tagged(receiver);
        let (function, other) = match self.source_for(other, Recipe::Digits) {
            Some(integer) => (recipe::append_digits as *const (), self.tagged(integer)),
            None => (runtime::string_append as _, self.require_builtin(self.lent(other), Builtin::String)?),
        };
        self.require_changeable(string)?;
        self.call_leaf(function, &[string, other])?;
        self.have_effects(Effects::LENGTHS);
        Ok(receiver)
    }

    pub fn prepare_interpolation(&mut self, insn: Insn, dst: Reg, src: Reg) -> Flow {
        let value = self.get(src);
        self.vm.depend_on_operators(self.compiled.id);
        self.first_that_works(3, |builder, way| {
            match way {
                0 if builder.vm.immediates_keep(Operator::ToString) => drop(builder.require_fixnum(value)?),
                0 => return builder.give_up(ExitReason::Type),
                1 => drop(builder.require_class(value, &[Builtin::String as u32])?),
                _ => return builder.execute(insn),
            }
            builder.set(dst, value);
            Ok(())
        })
    }

    pub fn interpolate(&mut self, first: Reg, count: usize, follows_parts: bool) -> Flow<Val> {
        let encoding = if follows_parts { Encoding::US_ASCII } else { self.top().code.encoding };
        let start = self.top().base + usize::from(first);
        let mut parts = self.get_run(first, count);
        parts.iter_mut().for_each(|part| *part = self.source_for(*part, Recipe::Digits).unwrap_or(self.lent(*part)));
        self.write_window(start, &parts);
        let arguments = [
            self.word(encoding.index() as u64),
            self.int_with(IntOp::Add, self.regs, 8 * start as i64),
            self.word(count as u64),
        ];
        let string = self.call_leaf(runtime::interpolate as _, &arguments)?;
        Ok(self.typed(string, STRING))
    }
}
