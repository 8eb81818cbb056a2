//! A stream's encodings and conversion options, and the ways in which programs name them.

use boule_core::strings::encoding::{self, Options, default_external, default_internal};
use boule_vm::Builtin::ArgumentError;
use boule_vm::{Encoding, Keywords, Result, Trace, Value, Vm, record, sym};

#[derive(Clone, Copy, Default, Trace)]
pub struct Coding {
    pub is_binary: bool,
    /// It was opened with `t`.
    pub is_text: bool,
    /// `None` follows the default, and converts nothing that is written.
    pub external: Option<Encoding>,
    pub internal: Option<Encoding>,
    /// The internal encoding that was asked for, even if it is the external one: a byte order mark may change that.
    pub(super) wanted: Option<Encoding>,
    pub options: Options,
}
record!(Coding as "coding", Frozen);

/// What a program says about the internal encoding.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Internal {
    Default,
    Nothing,
    Given(Encoding),
}

impl Coding {
    pub const fn binary(options: Options) -> Self {
        Self {
            is_binary: true,
            is_text: false,
            external: Some(Encoding::BINARY),
            internal: None,
            wanted: None,
            options,
        }
    }

    pub(super) fn choose(&mut self, vm: &Vm, external: Option<Encoding>, internal: Internal) {
        let actual = external.unwrap_or_else(|| default_external(vm));
        let internal = match internal {
            _ if actual == Encoding::BINARY => None,
            Internal::Default => default_internal(vm),
            Internal::Nothing => None,
            Internal::Given(internal) => Some(internal),
        };
        self.wanted = internal;
        (self.external, self.internal) =
            (internal.map(|_| actual).or(external), internal.filter(|&other| other != actual));
    }

    /// Takes `"external:internal"`. True if that starts with `BOM|`.
    pub(super) fn choose_by_names(&mut self, vm: &mut Vm, names: &str) -> Result<bool> {
        let (mut external, internal) = names.rsplit_once(':').unwrap_or((names, ""));
        let starts_with =
            |name: &str, prefix: &str| name.get(..prefix.len()).is_some_and(|start| start.eq_ignore_ascii_case(prefix));
        let mut allows_mark = false;
        if starts_with(external, "bom|") {
            external = &external[4..];
            allows_mark = starts_with(external, "utf");
            if !allows_mark {
                vm.warn(format!("BOM with non-UTF encoding {external} is nonsense"))?;
            }
        }
        let mut find = |name: &str| match encoding::named(vm, name) {
            None => vm.warn(format!("Unsupported encoding {name} ignored")).map(|()| None),
            found => Ok(found),
        };
        let (external, internal) = match (find(external)?, internal) {
            (external, "") => (external, Internal::Default),
            (external, "-") => (external, Internal::Nothing),
            (external, name) => (external, find(name)?.map_or(Internal::Default, Internal::Given)),
        };
        self.choose(vm, external, internal);
        Ok(allows_mark)
    }

    /// Takes the conversion options, and checks that they suit the rest.
    pub(super) fn finish(&mut self, vm: &mut Vm, keywords: Keywords<'_>, is_readable: bool) -> Result<()> {
        if !keywords.is_empty() {
            self.options = Options::from_keywords(vm, keywords)?;
        }
        if is_readable {
            self.check_readable(vm)?;
        }
        if self.is_binary && !self.options.is_plain() && self.options.converts_newlines() {
            return Err(vm.error(ArgumentError, "newline decorator with binary mode"));
        }
        Ok(())
    }

    pub(super) fn check_readable(&self, vm: &Vm) -> Result<()> {
        if self.is_binary || self.internal.is_some() || self.external(vm).is_ascii_compatible() {
            return Ok(());
        }
        Err(vm.error(ArgumentError, "ASCII incompatible encoding needs binmode"))
    }

    pub(super) fn external(&self, vm: &Vm) -> Encoding {
        self.external.unwrap_or_else(|| default_external(vm))
    }

    /// The encoding of the text that is read.
    #[inline]
    pub(super) fn of_text(&self, vm: &Vm) -> Encoding {
        self.internal.unwrap_or_else(|| self.external(vm))
    }

    #[inline]
    pub(super) fn converts_input(&self) -> bool {
        self.internal.is_some() || self.is_text || self.options.has_universal_newlines()
    }

    #[inline]
    pub(super) fn keeps_ascii_output(&self) -> bool {
        self.options.is_plain() && self.external.is_none_or(Encoding::is_ascii_compatible)
    }

    /// Takes an Encoding, or names. True if they start with `BOM|`.
    pub(super) fn choose_by_value(&mut self, vm: &mut Vm, value: Value) -> Result<bool> {
        if let Some(names) = vm.try_to_string(value)?.filter(|names| names.encoding().is_ascii_compatible()) {
            let names = names.text(vm).into_owned();
            return self.choose_by_names(vm, &names);
        }
        let external = value.non_nil().map(|value| encoding::from_value(vm, value)).transpose()?;
        self.choose(vm, external, Internal::Default);
        Ok(false)
    }
}

pub(super) fn internal_from(vm: &mut Vm, value: Value) -> Result<Internal> {
    if value.is_nil() || value.as_string().is_some_and(|name| name.bytes(vm) == b"-") {
        return Ok(Internal::Nothing);
    }
    encoding::from_value(vm, value).map(Internal::Given)
}

/// The `encoding:`, `external_encoding:` and `internal_encoding:` options. `None` without any, or else whether a byte
/// order mark is allowed.
pub(super) fn choose_by_keywords(vm: &mut Vm, coding: &mut Coding, keywords: Keywords<'_>) -> Result<Option<bool>> {
    let [both, external] = [sym!("encoding"), sym!("external_encoding")].map(|name| keywords.get(vm, name)?.non_nil());
    let internal = keywords.get(vm, sym!("internal_encoding"));
    if external.is_none() && internal.is_none() {
        return both.map(|both| coding.choose_by_value(vm, both)).transpose();
    }
    if let Some(both) = both {
        let (name, side) = (vm.to_s(both)?.text(vm), if external.is_some() { "external" } else { "internal" });
        vm.warn(format!("Ignoring encoding parameter '{name}': {side}_encoding is used"))?;
    }
    let external = external.map(|name| encoding::from_value(vm, name)).transpose()?;
    let internal = internal.map_or(Ok(Internal::Default), |name| internal_from(vm, name))?;
    coding.choose(vm, external, internal);
    Ok(Some(false))
}
