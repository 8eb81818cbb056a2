//! Where a Time is read: UTC, the system's zone, a fixed offset, or a timezone object (see `timezone.rb`).

use super::calendar::{DAY, SECONDS_PER_ERA};
use super::exact::{self, Fraction};
use super::{Instant, State, Time};
use boule_core::strings::{encoding, string};
use boule_vm::Builtin::ArgumentError;
use boule_vm::{
    Class, Encoding, Gc, NIL, Nilable, Result, Str, Symbol, Trace, Value, Vm, known_class, method, record, sym,
};
use dashu_int::IBig;
use dashu_ratio::RBig;
use std::ffi::CStr;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Place {
    Utc,
    /// The system's zone, not yet asked about this instant.
    Unresolved,
    Local,
    Fixed,
    Object,
}

#[derive(Clone, Copy, Trace)]
pub struct Zone {
    #[plain]
    pub place: Place,
    pub is_dst: bool,
    pub offset: i32,
    /// What the offset has of one more second.
    pub excess: Option<Gc<Fraction>>,
    /// The timezone object, the system's abbreviation as a Symbol, a loaded Time's as a String, or nil.
    pub name: Value,
}
record!(Zone as "zone", Frozen);

unsafe extern "C" {
    fn tzset();
}

/// Has the C library read `TZ` again.
pub fn forget_local_zone() {
    // SAFETY: the environment changes only with the world claimed, so not meanwhile.
    unsafe { tzset() }
    super::leap::forget();
}

impl Zone {
    pub const UTC: Self = Self { place: Place::Utc, is_dst: false, offset: 0, excess: None, name: NIL };
    pub const LOCAL: Self = Self { place: Place::Unresolved, ..Self::UTC };

    pub fn local_at(seconds: &IBig) -> Self {
        // The C library's years fit 32 bits.
        const LIMIT: i64 = 1 << 55;
        // It follows a zone's last rule for a few million years, and the calendar repeats.
        const LAST_ERA: i64 = 1000 * SECONDS_PER_ERA;
        let seconds = match i64::try_from(seconds) {
            Ok(seconds @ ..LAST_ERA) => seconds.max(-LIMIT),
            _ if *seconds < IBig::ZERO => -LIMIT,
            _ => LAST_ERA + seconds % SECONDS_PER_ERA,
        };
        // SAFETY: zeros are a valid `tm`; `localtime_r` leaves the name null or points it at a C string, read at once.
        let (fields, name) = unsafe {
            let mut fields: libc::tm = std::mem::zeroed();
            libc::localtime_r(&raw const seconds, &raw mut fields);
            (fields, (!fields.tm_zone.is_null()).then(|| CStr::from_ptr(fields.tm_zone).to_bytes()))
        };
        Self {
            place: Place::Local,
            is_dst: fields.tm_isdst > 0,
            offset: fields.tm_gmtoff as i32,
            excess: None,
            name: name.map_or(NIL, |name| Symbol::intern(name, Encoding::US_ASCII, true).into()),
        }
    }

    /// The system's zone when its clock shows a reading. In a gap, the offset is the one before it.
    pub fn local_showing(reading: &IBig, prefers_dst: Option<bool>) -> Self {
        let around = [reading - DAY, reading + DAY].map(|instant| Self::local_at(&instant));
        if around[0].offset == around[1].offset {
            return around[0];
        }
        let fits = |zone: &Self| Self::local_at(&(reading - zone.offset)).offset == zone.offset;
        match around.each_ref().map(fits) {
            [true, true] if prefers_dst == Some(true) => around[0],
            [_, true] => around[1],
            _ => around[0],
        }
    }

    pub fn fixed(vm: &Vm, offset: &RBig) -> Result<Self> {
        if *offset <= RBig::from(-DAY) || *offset >= RBig::from(DAY) {
            return Err(vm.error(ArgumentError, "utc_offset out of range"));
        }
        let whole = offset.floor();
        let excess = exact::store(vm, &(offset - &whole));
        Ok(Self { place: Place::Fixed, offset: whole.try_into().unwrap_or(0), excess, ..Self::UTC })
    }

    pub fn exact_offset(self) -> RBig {
        exact::load(self.excess) + IBig::from(self.offset)
    }

    /// What a zone argument means. A timezone object, known by having `conversion`, has no offset yet.
    pub fn from_argument(vm: &mut Vm, class: Class, zone: Value, conversion: Symbol) -> Result<Self> {
        let object = |name| Self { place: Place::Object, name, ..Self::UTC };
        if zone.is_nil() {
            return Ok(Self::LOCAL);
        }
        if !zone.is_integer() && zone.as_string().is_none() && vm.responds_to(zone, conversion, true)? {
            return Ok(object(zone));
        }
        let Some(text) = vm.try_to_string(zone)? else {
            return exact::from_value(vm, zone).and_then(|offset| Self::fixed(vm, &offset));
        };
        if text.encoding().is_ascii_compatible()
            && let Some(zone) = Self::from_text(vm, text.bytes(vm))?
        {
            return Ok(zone);
        }
        match vm.try_send(class.into(), sym!("find_timezone"), &[zone])?.and_then(Value::non_nil) {
            Some(found) if vm.responds_to(found, conversion, true)? => Ok(object(found)),
            _ => {
                let expected = r#""+HH:MM", "-HH:MM", "UTC" or "A".."I","K".."Z" expected for utc_offset"#;
                Err(vm.error(ArgumentError, format!("{expected}: {}", text.text(vm))))
            }
        }
    }

    fn from_text(vm: &Vm, text: &[u8]) -> Result<Option<Self>> {
        let hours = |hours: i32| Ok(Some(Self { place: Place::Fixed, offset: hours * 3600, ..Self::UTC }));
        let (sign, digits) = match *text {
            [b'Z'] => return Ok(Some(Self::UTC)),
            _ if text.eq_ignore_ascii_case(b"UTC") => return Ok(Some(Self::UTC)),
            [letter @ b'A'..=b'I'] => return hours(i32::from(letter - b'A') + 1),
            [letter @ b'K'..=b'M'] => return hours(i32::from(letter - b'A')),
            [letter @ b'N'..=b'Y'] => return hours(-i32::from(letter - b'M')),
            [sign, a, b] => (sign, [a, b, b'0', b'0', b'0', b'0']),
            [sign, a, b, c, d] | [sign, a, b, b':', c, d] => (sign, [a, b, c, d, b'0', b'0']),
            [sign, a, b, c, d, e, f] | [sign, a, b, b':', c, d, b':', e, f] => (sign, [a, b, c, d, e, f]),
            _ => return Ok(None),
        };
        if !b"+-".contains(&sign) || !digits.iter().all(u8::is_ascii_digit) {
            return Ok(None);
        }
        let [hour, minute, second] = [0, 2, 4].map(|at| i32::from((digits[at] - b'0') * 10 + digits[at + 1] - b'0'));
        if minute > 59 || second > 59 {
            return Ok(None);
        }
        if hour > 23 {
            return Err(vm.error(ArgumentError, "utc_offset out of range"));
        }
        Ok(Some(match (sign, hour * 3600 + minute * 60 + second) {
            (b'-', 0) => Self::UTC,
            (b'-', offset) => Self { place: Place::Fixed, offset: -offset, ..Self::UTC },
            (_, offset) => Self { place: Place::Fixed, offset, ..Self::UTC },
        }))
    }

    /// Asks the timezone object for its offset, by `Time.__offset_at` or `Time.__offset_showing`.
    pub fn consult(self, vm: &mut Vm, question: Symbol, seconds: Value) -> Result<Self> {
        let answer = vm.send(vm.class(known_class!(Time)).into(), question, &[self.name, seconds])?;
        let answer: boule_vm::Array = vm.convert(answer)?;
        let offset = exact::from_value(vm, answer.at(0))?;
        Ok(Self {
            place: Place::Object,
            name: self.name,
            is_dst: answer.at(1).is_truthy(),
            ..Self::fixed(vm, &offset)?
        })
    }

    /// The same place at another instant.
    pub fn at(self, vm: &mut Vm, instant: Instant) -> Result<Self> {
        match self.place {
            Place::Local => Ok(Self::LOCAL),
            Place::Object => self.consult(vm, sym!("__offset_at"), instant.seconds),
            _ => Ok(self),
        }
    }

    pub fn for_instant(vm: &mut Vm, class: Class, zone: Value, instant: Instant) -> Result<Self> {
        Self::from_argument(vm, class, zone, sym!("utc_to_local"))?.at(vm, instant)
    }
}

impl Time {
    pub(super) fn zone(self, vm: &Vm) -> Zone {
        if self.0.view(vm).zone.place == Place::Unresolved {
            self.0.edit(vm).zone = Zone::local_at(&self.instant(vm).whole_seconds());
        }
        self.0.view(vm).zone
    }

    pub(super) fn class(self, vm: &Vm) -> Class {
        vm.real_class_of(self.0.into())
    }
}

#[method(Time, "zone")]
pub fn zone_name(vm: &Vm, time: Time) -> Value {
    let zone = time.zone(vm);
    let loaded = || zone.name.as_string().map(|name| name.bytes(vm));
    match (zone.place, zone.name.as_symbol().map(Symbol::bytes).or_else(loaded)) {
        (Place::Utc, _) => string::ascii(vm, "UTC").into(),
        (Place::Object, _) | (_, None) => zone.name,
        (_, Some(name)) if name.is_ascii() => Str::from_bytes(vm, name, Encoding::US_ASCII).into(),
        (_, Some(name)) => encoding::external(vm, name).into(),
    }
}

#[method(Time, "utc_offset", "gmt_offset", "gmtoff")]
fn utc_offset(vm: &mut Vm, time: Time) -> Result<Value> {
    let zone = time.zone(vm);
    if zone.excess.is_none() { Ok(zone.offset.into()) } else { exact::to_rational(vm, &zone.exact_offset()) }
}

#[method(Time, "dst?", "isdst")]
fn is_dst(vm: &Vm, time: Time) -> bool {
    time.zone(vm).is_dst
}

#[method(Time, "utc?", "gmt?")]
fn is_utc(vm: &Vm, time: Time) -> bool {
    time.0.view(vm).zone.place == Place::Utc
}

fn move_to(vm: &Vm, time: Time, zone: Zone) -> Result<Time> {
    vm.check_frozen(time.0.into())?;
    time.0.edit(vm).zone = zone;
    time.zone(vm);
    Ok(time)
}

#[method(Time, "utc", "gmtime")]
fn utc(vm: &Vm, time: Time) -> Result<Time> {
    if is_utc(vm, time) { Ok(time) } else { move_to(vm, time, Zone::UTC) }
}

#[method(Time, "localtime")]
fn localtime(vm: &mut Vm, time: Time, zone: Option<Value>) -> Result<Time> {
    let zone = zone.unwrap_or(NIL);
    if zone.is_nil() && matches!(time.zone(vm).place, Place::Local | Place::Object) {
        return Ok(time);
    }
    let zone = Zone::for_instant(vm, time.class(vm), zone, time.instant(vm))?;
    move_to(vm, time, zone)
}

#[method(Time, "getutc", "getgm")]
fn getutc(vm: &Vm, time: Time) -> Time {
    Time::new(vm, time.class(vm), time.instant(vm), Zone::UTC)
}

#[method(Time, "getlocal")]
fn getlocal(vm: &mut Vm, time: Time, zone: Option<Value>) -> Result<Time> {
    let zone = Zone::for_instant(vm, time.class(vm), zone.unwrap_or(NIL), time.instant(vm))?;
    move_to(vm, Time::new(vm, time.class(vm), time.instant(vm), zone), zone)
}

/// Gives a loaded Time the abbreviation that it was dumped with.
#[method(Time, "__name_zone")]
fn name_zone(vm: &Vm, time: Gc<State>, name: Nilable<Str>) -> Gc<State> {
    if let (Some(name), Place::Fixed) = (name.0, time.view(vm).zone.place) {
        time.edit(vm).zone.name = name.duplicate(vm).into();
    }
    time
}
