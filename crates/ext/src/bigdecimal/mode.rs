//! Each fiber's rounding mode, limit on precision, and choice of exceptions.

use super::decimal::Rounding::{self, *};
use boule_vm::{Block, Builtin, FALSE, Gc, Nilable, Result, TRUE, Trace, Unwind, Value, Vm, method, record, sym};

pub mod exception {
    pub const INFINITY: i64 = 1;
    pub const NAN: i64 = 2;
    pub const UNDERFLOW: i64 = 4;
    pub const ZERO_DIVISION: i64 = 16;
}

const ALL_EXCEPTIONS: i64 = 255;
const ROUND_MODE: i64 = 256;

/// Each mode's names. The first is also its constant's.
const ROUNDINGS: [(Rounding, &[&str]); 7] = [
    (Up, &["up"]),
    (Down, &["down", "truncate"]),
    (HalfUp, &["half_up", "default"]),
    (HalfDown, &["half_down"]),
    (Ceiling, &["ceiling", "ceil"]),
    (Floor, &["floor"]),
    (HalfEven, &["half_even", "banker"]),
];

pub fn constants() -> impl Iterator<Item = (String, i64)> {
    use exception::*;
    let exceptions = [
        ("ALL", ALL_EXCEPTIONS),
        ("NaN", NAN),
        ("INFINITY", INFINITY),
        ("UNDERFLOW", UNDERFLOW),
        ("OVERFLOW", INFINITY),
        ("ZERODIVIDE", ZERO_DIVISION),
    ];
    let roundings = ROUNDINGS.map(|(mode, names)| (format!("ROUND_{}", names[0].to_uppercase()), mode as i64));
    let exceptions = exceptions.map(|(name, flag)| (format!("EXCEPTION_{name}"), flag));
    exceptions.into_iter().chain(roundings).chain([("ROUND_MODE".into(), ROUND_MODE)])
}

#[derive(Clone, Copy, Trace)]
pub struct Mode {
    pub exceptions: i64,
    #[plain]
    pub rounding: Rounding,
    /// The most digits that a result has unless it is given a precision, or 0.
    pub limit: i64,
}
record!(Mode as "BigDecimal's mode");

impl Mode {
    pub fn current(vm: &Vm) -> Self {
        let chosen = vm.field(vm.context().owner(), sym!("@__decimal_mode")).as_record::<Self>();
        chosen.map_or(Self { exceptions: 0, rounding: HalfUp, limit: 0 }, |mode| *mode)
    }

    fn choose(self, vm: &Vm) {
        vm.force_field(vm.context().owner(), sym!("@__decimal_mode"), Gc::internal(vm, self).into());
    }
}

fn invalid_rounding(vm: &mut Vm, given: Value) -> Unwind {
    match vm.to_s(given) {
        Ok(shown) => vm.error(Builtin::ArgumentError, format!("invalid rounding mode ({})", shown.text(vm))),
        Err(unwind) => unwind,
    }
}

/// From a constant, a Symbol, or a Hash with `half:`.
pub fn rounding_from(vm: &mut Vm, given: Value) -> Result<Rounding> {
    if let Some(options) = given.as_hash() {
        let Some(half) = options.get_immediate(sym!("half")).and_then(Value::non_nil) else {
            return Ok(Mode::current(vm).rounding);
        };
        let name = match half.as_symbol() {
            Some(name) => Some(name.bytes().to_ascii_lowercase()),
            None => vm.try_to_string(half)?.map(|name| name.bytes(vm).to_ascii_lowercase()),
        };
        return match name.as_deref() {
            Some(b"up") => Ok(HalfUp),
            Some(b"down") => Ok(HalfDown),
            Some(b"even") => Ok(HalfEven),
            _ => Err(invalid_rounding(vm, half)),
        };
    }
    let found = match given.as_symbol() {
        Some(name) => ROUNDINGS.iter().find(|(_, names)| names.contains(&&*name.text())),
        None => {
            let number: i64 = vm.convert(given)?;
            ROUNDINGS.iter().find(|&&(mode, _)| mode as i64 == number)
        }
    };
    found.map(|&(mode, _)| mode).ok_or_else(|| invalid_rounding(vm, given))
}

#[method(BigDecimal, "mode", singleton)]
fn mode(vm: &mut Vm, _: Value, which: Value, setting: Option<Value>) -> Result<i64> {
    let which = which.as_fixnum().ok_or_else(|| vm.wrong_type(which, "Integer"))?;
    let (mut mode, setting) = (Mode::current(vm), setting.and_then(Value::non_nil));
    if which & ALL_EXCEPTIONS != 0 {
        let flags = which & (exception::INFINITY | exception::NAN | exception::UNDERFLOW | exception::ZERO_DIVISION);
        match setting {
            None => {}
            Some(TRUE) => mode.exceptions |= flags,
            Some(FALSE) => mode.exceptions &= !flags,
            Some(_) => return Err(vm.error(Builtin::ArgumentError, "second argument must be true or false")),
        }
        setting.inspect(|_| mode.choose(vm));
        return Ok(mode.exceptions);
    }
    if which != ROUND_MODE {
        return Err(vm.error(Builtin::TypeError, "first argument for BigDecimal.mode invalid"));
    }
    if let Some(setting) = setting {
        mode.rounding = rounding_from(vm, setting)?;
        mode.choose(vm);
    }
    Ok(mode.rounding as i64)
}

#[method(BigDecimal, "limit", singleton)]
fn limit(vm: &Vm, _: Value, limit: Option<Nilable<i64>>) -> Result<i64> {
    let mode = Mode::current(vm);
    match limit.and_then(|limit| limit.0) {
        Some(..0) => return Err(vm.error(Builtin::ArgumentError, "argument must be positive")),
        Some(limit) => Mode { limit, ..mode }.choose(vm),
        None => {}
    }
    Ok(mode.limit)
}

/// Runs the block, and then chooses the mode that `restore` makes of the earlier one and the one it left.
fn saving(vm: &mut Vm, block: Block, restore: fn(Mode, Mode) -> Mode) -> Result<Value> {
    let saved = Mode::current(vm);
    let result = vm.call_block(block, &[boule_vm::NIL]);
    restore(saved, Mode::current(vm)).choose(vm);
    result
}

#[method(BigDecimal, "save_limit", singleton)]
fn save_limit(vm: &mut Vm, _: Value, block: Block) -> Result<Value> {
    saving(vm, block, |saved, now| Mode { limit: saved.limit, ..now })
}

#[method(BigDecimal, "save_rounding_mode", singleton)]
fn save_rounding_mode(vm: &mut Vm, _: Value, block: Block) -> Result<Value> {
    saving(vm, block, |saved, now| Mode { rounding: saved.rounding, ..now })
}

#[method(BigDecimal, "save_exception_mode", singleton)]
fn save_exception_mode(vm: &mut Vm, _: Value, block: Block) -> Result<Value> {
    saving(vm, block, |saved, now| Mode { exceptions: saved.exceptions, ..now })
}
