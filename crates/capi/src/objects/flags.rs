//! The type and flags that CRuby keeps in an object's first word. Boule's headers ask for them here.

use crate::memory::data::Data;
use crate::prelude::*;
use crate::tools::inspector::Bytecode;
use boule_core::strings::encoding;
use boule_core::strings::regexp::{Match, Regexp};
use boule_system::io::Stream;
use boule_vm::TRUE;
use boule_vm::value::{Header, Kind};

const T_OBJECT: i32 = 0x01;
pub const T_DATA: i32 = 0x0c;

const TYPE: u64 = 0x1f;
const PROMOTED: u64 = 1 << 5;
const IS_TYPED_DATA: u64 = 1 << 6;
const FREEZE: u64 = 1 << 11;
const USER_SHIFT: u32 = 12;
const USER: u64 = 0xf_ffff << USER_SHIFT;
const SINGLETON: u64 = 2 << USER_SHIFT;
const CHILLED: u64 = 4 << USER_SHIFT;
pub const VALIDITY_SHIFT: u32 = USER_SHIFT + 8;
const VALIDITY: u64 = 3 << VALIDITY_SHIFT;
const ENCODING_SHIFT: u32 = USER_SHIFT + 10;
const ENCODING: u64 = 127 << ENCODING_SHIFT;
/// In CRuby's `T_IMEMO` for compiled code, which debuggers look for.
const IS_CODE: u64 = 7 << USER_SHIFT;

/// What errors call each type, by its number.
const TYPE_NAMES: &str = " Object Class Module Float String Regexp Array Hash Struct Integer File Data MatchData Complex Rational  nil true false Symbol Integer";

/// `RB_BUILTIN_TYPE`
#[api]
#[inline]
pub fn boule_type(value: Value) -> i32 {
    let Some(object) = value.as_object() else { return immediate_type(value) };
    match object.header().kind() {
        Kind::String => 0x05,
        Kind::Array => 0x07,
        Kind::Hash => 0x08,
        Kind::MovedString | Kind::MovedArray | Kind::MovedHash => 0x01,
        Kind::Float => 0x04,
        Kind::BigInt => 0x0a,
        Kind::Proc => T_DATA,
        Kind::Env => 0x1a,
        Kind::Class => 0x02 + i32::from(value.as_class().is_some_and(|class| class.is_module())),
        Kind::Record if value.as_record::<Data>().is_some() => T_DATA,
        Kind::Record => record_type(value),
        Kind::Instance => crate::boundary::enter(|vm| Ok(instance_type(vm, value))),
    }
}

fn immediate_type(value: Value) -> i32 {
    match value {
        NIL => 0x11,
        TRUE => 0x12,
        FALSE => 0x13,
        UNDEF => 0x16,
        _ if value.is_symbol() => 0x14,
        _ if value.is_fixnum() => 0x15,
        _ => 0x04,
    }
}

fn record_type(value: Value) -> i32 {
    match () {
        () if value.as_record::<Regexp>().is_some() => 0x06,
        () if value.as_record::<Stream>().is_some() => 0x0b,
        () if value.as_record::<Match>().is_some() => 0x0d,
        () if value.class_id() == 0 => 0x1a,
        () => T_DATA,
    }
}

fn instance_type(vm: &Vm, value: Value) -> i32 {
    let class = vm.real_class_of(value);
    let own = |class: Class| match class.id {
        id if id == Builtin::Range as u32 => Some(0x09),
        id if id == Builtin::Complex as u32 => Some(0x0e),
        id if id == Builtin::Rational as u32 => Some(0x0f),
        _ => None,
    };
    class.members.get().map(|_| 0x09).or_else(|| class.lineage().find_map(own)).unwrap_or(T_OBJECT)
}

#[api]
pub fn rb_unexpected_type(vm: &Vm, value: Value, expected: i32) -> Unwind {
    match TYPE_NAMES.split(' ').nth(expected as usize).filter(|name| !name.is_empty()) {
        Some(_) if value == UNDEF => vm.error(Builtin::TypeError, "undef leaked to the Ruby space"),
        Some(name) => vm.wrong_type(value, name),
        None => vm.error(Builtin::TypeError, format!("unknown type {expected:#x}")),
    }
}

#[api]
fn rb_check_type(vm: &Vm, value: Value, expected: i32) -> Result<()> {
    let is_right = boule_type(value) == expected && flags_of(vm, value, IS_TYPED_DATA) == 0;
    if is_right { Ok(()) } else { Err(rb_unexpected_type(vm, value, expected)) }
}

fn own_flags(vm: &Vm, value: Value) -> u64 {
    vm.field(value, sym!("@__flags")).as_fixnum().unwrap_or(0) as u64
}

fn user_flags(vm: &Vm, value: Value) -> u64 {
    if let Some(data) = value.as_record::<Data>() {
        return data.flags.get().into();
    }
    let text = |encoding: Encoding| (encoding.index() as u64) << ENCODING_SHIFT;
    let derived = match (value.as_string(), value.as_class()) {
        (Some(string), _) => {
            let validity = string.known_validity().map_or(0, |validity| validity as u64) << VALIDITY_SHIFT;
            text(string.encoding()) | validity | if string.is_chilled() { CHILLED } else { 0 }
        }
        (_, Some(class)) if class.attached().is_some() || class.refined().is_some() => SINGLETON,
        _ if value.as_record::<Bytecode>().is_some() => IS_CODE,
        _ => encoding::of(vm, value).map_or(0, text),
    };
    derived | if vm.may_have_fields(value) { own_flags(vm, value) } else { 0 }
}

/// Those of an object's flags that are in `mask`.
pub fn flags_of(vm: &Vm, value: Value, mask: u64) -> u64 {
    let Some(header) = value.as_object().map(|object| object.header()) else { return 0 };
    let bit = |flag: u64, is_set: bool| if is_set { flag } else { 0 };
    let is_typed = || value.as_record::<Data>().map_or_else(|| boule_type(value) == T_DATA, |data| data.is_typed);
    let kind = if mask & TYPE == 0 { 0 } else { boule_type(value) as u64 };
    let user = if mask & USER == 0 { 0 } else { user_flags(vm, value) };
    let bits = bit(FREEZE, header.is_frozen()) | bit(PROMOTED, header.has(Header::OLD));
    (bits | bit(IS_TYPED_DATA, mask & IS_TYPED_DATA != 0 && is_typed()) | kind | user) & mask
}

/// Gives the flags in `mask` the values that they have in `flags`. Those that are CRuby's own business are left alone.
pub fn set_flags(vm: &Vm, value: Value, mask: u64, flags: u64) -> Result<()> {
    let (old, mut mask) = (flags_of(vm, value, USER | FREEZE), mask & (USER | FREEZE));
    let new = old & !mask | flags & mask;
    if old & !new & FREEZE != 0 {
        return Err(vm.error(Builtin::NotImplementedError, "a frozen object cannot be thawed"));
    }
    if let Some(string) = value.as_string() {
        if mask & ENCODING != 0 {
            string.set_lent_encoding(crate::text::encoding::at_index(vm, ((new & ENCODING) >> ENCODING_SHIFT) as i32)?);
        }
        // C's word for it is not taken: any change only has it worked out again.
        if mask & VALIDITY != 0 && (old ^ new) & VALIDITY != 0 {
            string.set_lent_validity(None);
        }
        mask &= !(ENCODING | VALIDITY | CHILLED);
    }
    if let Some(data) = value.as_record::<Data>() {
        data.flags.set((new & USER) as u32);
    } else if (old ^ new) & mask & USER != 0 {
        let own = own_flags(vm, value) & !mask | flags & mask & USER;
        vm.force_field(value, sym!("@__flags"), Value::small(own as i64));
    }
    if new & !old & FREEZE != 0 {
        boule_core::objects::kernel::freeze(vm, value);
    }
    Ok(())
}

#[api]
fn boule_flags(vm: &Vm, value: Value, mask: u64) -> Result<u64> {
    super::basic::pass_on_writes(vm).map(|()| flags_of(vm, value, mask))
}

#[api]
fn boule_set_flags(vm: &Vm, value: Value, mask: u64, flags: u64) -> Result<()> {
    super::basic::pass_on_writes(vm).and_then(|()| set_flags(vm, value, mask, flags))
}

/// `RBASIC_CLASS`: zero for a hidden object.
#[api]
pub fn boule_class_of(vm: &Vm, value: Value) -> Value {
    let has_extras = value.as_object().is_some_and(|object| object.header().has(Header::HAS_EXTRAS));
    let is_hidden = value.class_id() == 0 || has_extras && vm.find_field(value, sym!("@__is_hidden")).is_some();
    if is_hidden { FALSE } else { vm.class_of(value).into() }
}

/// It keeps its class, which the API's own functions need.
#[api]
pub fn rb_obj_hide(vm: &Vm, value: Value) -> Value {
    if value.as_object().is_some_and(|object| !object.header().is(Kind::Instance)) {
        vm.force_field(value, sym!("@__is_hidden"), TRUE);
    }
    value
}

#[api]
fn rb_obj_reveal(vm: &Vm, value: Value, class: Class) -> Value {
    vm.remove_field(value, sym!("@__is_hidden"));
    if value.class_id() != class.id {
        vm.change_class(value, class);
    }
    value
}
