//! Time: an instant of any size and precision, and the place whose clock it is read on.

mod arithmetic;
mod calendar;
mod clock;
mod creation;
mod exact;
mod fields;
mod leap;
mod parse;
mod strftime;
mod text;
mod zone;

pub use creation::MONTHS;
pub use strftime::{WEEKDAYS, expansion};
pub use zone::forget_local_zone;

use boule_vm::{Builtin, Class, FromValue, Gc, NIL, Result, Trace, Value, Vm, class, known_class, method, record};
use dashu_int::IBig;
use dashu_ratio::RBig;
use exact::Fraction;
use zone::Zone;

class!(Time < Object, allocator = allocate);

const BILLION: i64 = 1_000_000_000;

#[derive(Clone, Copy, Trace)]
struct Instant {
    /// An Integer, counted from 1970. Nil until the Time is initialised.
    seconds: Value,
    nanoseconds: u32,
    /// What there is of one more nanosecond.
    excess: Option<Gc<Fraction>>,
}
record!(Instant as "instant", Frozen);

impl Instant {
    fn whole(vm: &Vm, seconds: i64, nanoseconds: i64) -> Self {
        Self {
            seconds: vm.integer(i128::from(seconds) + i128::from(nanoseconds.div_euclid(BILLION))),
            nanoseconds: nanoseconds.rem_euclid(BILLION) as u32,
            excess: None,
        }
    }

    fn exactly(vm: &Vm, seconds: &RBig) -> Self {
        let whole = seconds.floor();
        let nanoseconds = (seconds - &whole) * IBig::from(BILLION);
        Self {
            seconds: vm.big_integer(&whole),
            nanoseconds: nanoseconds.floor().try_into().unwrap_or(0),
            excess: exact::store(vm, &nanoseconds.fract()),
        }
    }

    /// The seconds and nanoseconds, if they are small and say it all.
    fn plain(self) -> Option<(i64, i64)> {
        Some((self.seconds.as_fixnum().filter(|_| self.excess.is_none())?, self.nanoseconds.into()))
    }

    fn whole_seconds(self) -> IBig {
        self.seconds.as_big_integer().unwrap_or_default()
    }

    fn subsecond(self) -> RBig {
        (exact::load(self.excess) + IBig::from(self.nanoseconds)) / IBig::from(BILLION)
    }

    fn exact(self) -> RBig {
        self.subsecond() + self.whole_seconds()
    }
}

#[derive(Trace)]
struct State {
    instant: Instant,
    zone: Zone,
}
record!(mut State as "time", Frozen);

/// A Time that has been initialised.
#[derive(Clone, Copy)]
struct Time(Gc<State>);

impl FromValue for Time {
    #[inline]
    fn from_value(vm: &mut Vm, value: Value) -> Result<Self> {
        let state: Gc<State> = vm.convert(value)?;
        if state.view(vm).instant.seconds.is_nil() {
            return Err(vm.error(Builtin::TypeError, format!("uninitialized {}", vm.class_name_of(value))));
        }
        Ok(Self(state))
    }
}

impl boule_vm::IntoValue for Time {
    fn into_value(self, _: &Vm) -> Value {
        self.0.into()
    }
}

impl Time {
    fn new(vm: &Vm, class: Class, instant: Instant, zone: Zone) -> Self {
        Self(Gc::new(vm, class, State { instant, zone }))
    }

    fn of(vm: &mut Vm, value: Value) -> Result<Option<Self>> {
        value.as_record::<State>().map(|_| vm.convert(value)).transpose()
    }

    fn instant(self, vm: &Vm) -> Instant {
        self.0.view(vm).instant
    }
}

fn allocate(vm: &Vm, class: Class) -> Value {
    Time::new(vm, class, Instant { seconds: NIL, nanoseconds: 0, excess: None }, Zone::LOCAL).0.into()
}

#[method(Time, "initialize_copy", private, mutates)]
fn initialize_copy(vm: &Vm, time: Gc<State>, original: Time) -> Gc<State> {
    *time.edit(vm) = State { instant: original.instant(vm), zone: original.0.view(vm).zone };
    time
}

/// A local Time.
pub fn from_timespec(vm: &Vm, seconds: i64, nanoseconds: i64) -> Value {
    Time::new(vm, vm.class(known_class!(Time)), Instant::whole(vm, seconds, nanoseconds), Zone::LOCAL).0.into()
}

/// A Time, or a number of seconds since 1970.
pub fn to_timespec(vm: &mut Vm, value: Value) -> Result<libc::timespec> {
    let instant = match Time::of(vm, value)? {
        Some(time) => time.instant(vm),
        None if vm.is_a(value, vm.class(Builtin::Numeric)) => {
            let seconds = exact::from_value(vm, value)?;
            let slack = if value.as_float().is_some() { RBig::ONE / IBig::from(2 * BILLION) } else { RBig::ZERO };
            Instant::exactly(vm, &(seconds + slack))
        }
        None => {
            return Err(vm.error(Builtin::TypeError, format!("can't convert {} into time", vm.class_name_of(value))));
        }
    };
    Ok(libc::timespec { tv_sec: vm.convert(instant.seconds)?, tv_nsec: instant.nanoseconds.into() })
}
