//! Times as text.

use super::Time;
use super::strftime::{Moment, Problem};
use super::zone::{Place, zone_name};
use crate::errno::os_error;
use boule_vm::Builtin::ArgumentError;
use boule_vm::{Encoding, Result, Str, Vm, known_class, method, sym};

fn format(vm: &Vm, time: Time, template: &[u8], zone_name: &[u8], encoding: Encoding) -> Result<Str> {
    let ((civil, years), zone, instant) = (time.reading(vm), time.zone(vm), time.instant(vm));
    let moment = Moment {
        civil,
        years,
        seconds: instant.whole_seconds(),
        nanoseconds: instant.nanoseconds,
        subsecond: (instant.excess.is_some() || zone.excess.is_some()).then(|| time.shown_subsecond(vm)),
        offset: if zone.excess.is_some() { zone.exact_offset().round().try_into().unwrap_or(0) } else { zone.offset },
        zone: zone_name,
        is_utc: zone.place == Place::Utc,
    };
    let mut output = Vec::with_capacity(64);
    let shown = || String::from_utf8_lossy(template);
    match moment.write(&mut output, template) {
        Ok(()) => Str::try_from_bytes(vm, &output, encoding),
        Err(Problem::NoMemory) => Err(vm.no_memory()),
        Err(Problem::Unfinished) => Err(vm.error(ArgumentError, format!("invalid format: {}", shown()))),
        Err(Problem::TooWide) => {
            Err(os_error(vm, &std::io::Error::from_raw_os_error(libc::ERANGE), &format!(" - {}", shown())))
        }
    }
}

fn plain(vm: &Vm, time: Time, template: &str) -> Result<Str> {
    format(vm, time, template.as_bytes(), b"", Encoding::US_ASCII)
}

#[method(Time, "strftime", borrows(strings))]
fn strftime(vm: &mut Vm, time: Time, template: Str) -> Result<Str> {
    if !template.encoding().is_ascii_compatible() {
        return Err(vm.error(ArgumentError, "format should have ASCII compatible encoding"));
    }
    if template.is_empty() && vm.is_verbose() {
        vm.warn("strftime called with empty format string")?;
    }
    let name = match time.zone(vm) {
        _ if !template.bytes(vm).contains(&b'Z') => None,
        zone if zone.place == Place::Object => {
            let arguments = [zone.name, time.instant(vm).seconds];
            vm.send(vm.class(known_class!(Time)).into(), sym!("__abbreviation"), &arguments)?.as_string()
        }
        _ => zone_name(vm, time).as_string(),
    };
    format(vm, time, template.bytes(vm), name.map_or(b"", |name| name.bytes(vm)), template.encoding())
}

#[method(Time, "to_s")]
fn to_s(vm: &Vm, time: Time) -> Result<Str> {
    plain(vm, time, if time.0.view(vm).zone.place == Place::Utc { "%F %T UTC" } else { "%F %T %z" })
}

#[method(Time, "ctime", "asctime")]
fn ctime(vm: &Vm, time: Time) -> Result<Str> {
    plain(vm, time, "%c")
}

#[method(Time, "inspect")]
fn inspect(vm: &Vm, time: Time) -> Result<Str> {
    let (instant, zone) = (time.instant(vm), time.zone(vm));
    let fraction = match instant.excess {
        Some(_) => format!(" {}", instant.subsecond()),
        None => format!(".{:09}", instant.nanoseconds).trim_end_matches('0').trim_end_matches('.').into(),
    };
    let seconds = i32::try_from(zone.exact_offset().round()).unwrap_or(0).abs() % 60;
    let place = match (zone.place, seconds) {
        (Place::Utc, _) => "UTC".into(),
        (_, 0) => "%z".into(),
        _ => format!("%z{seconds:02}"),
    };
    plain(vm, time, &format!("%F %T{fraction} {place}"))
}

#[method(Time, "xmlschema", "iso8601")]
fn xmlschema(vm: &Vm, time: Time, digits: Option<i64>) -> Result<Str> {
    let is_utc = time.0.view(vm).zone.place == Place::Utc;
    match digits {
        Some(digits @ 1..) => {
            plain(vm, time, &format!("%Y-%m-%dT%H:%M:%S.%{digits}N{}", if is_utc { "Z" } else { "%:z" }))
        }
        _ => plain(vm, time, if is_utc { "%Y-%m-%dT%H:%M:%SZ" } else { "%Y-%m-%dT%H:%M:%S%:z" }),
    }
}
