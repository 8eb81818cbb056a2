//! What the command line says about how to run a script, and putting that into effect.

use crate::feature::gems;
use crate::load::PlacesLiterals;
use crate::report::BacktraceLimit;
use boule_vm::global::read_only;
use boule_vm::warning::Category;
use boule_vm::{Array, Builtin, Encoding, NIL, Result, Str, Symbol, TRUE, Value, Vm, known_class, sym};

/// The values of `$VERBOSE`: nil, false and true.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Verbosity {
    Silent,
    #[default]
    Normal,
    Verbose,
}

#[derive(Debug, Default)]
pub struct Settings {
    pub arguments: Vec<Vec<u8>>,
    pub load_path: Vec<Vec<u8>>,
    pub libraries: Vec<Vec<u8>>,
    pub verbosity: Verbosity,
    pub warning_categories: Vec<(String, bool)>,
    pub frozen_string_literal: Option<bool>,
    /// `--debug-frozen-string-literal`
    pub places_literals: bool,
    pub gems: bool,
    pub did_you_mean: bool,
    pub error_highlight: bool,
    pub syntax_suggest: bool,
    /// The options that are only a letter: those of `adelnpsx` that were given.
    pub switches: String,
    /// `$/`, where the inner `None` is nil.
    pub record_separator: Option<Option<Vec<u8>>>,
    pub field_pattern: Option<Vec<u8>>,
    pub backup_extension: Option<Vec<u8>>,
    pub source_encoding: Option<&'static str>,
    pub external_encoding: Option<String>,
    pub internal_encoding: Option<String>,
    pub backtrace_limit: Option<usize>,
    pub crash_report: Option<String>,
}

fn string(vm: &Vm, bytes: &[u8]) -> Value {
    Str::from_bytes(vm, bytes, Encoding::UTF_8).value()
}

impl Settings {
    fn has(&self, switch: char) -> bool {
        self.switches.contains(switch)
    }

    pub(super) fn apply(&self, vm: &mut Vm) -> Result<()> {
        // `$VERBOSE` is nil for the while, since some of these warn when a program sets them.
        vm.set_global(sym!("$VERBOSE"), Value::default())?;
        self.set_encodings(vm)?;
        self.set_separators(vm)?;
        self.set_warnings(vm)?;
        if self.source_encoding.is_some() && vm.is_verbose() {
            vm.warn("-K is specified; it is for 1.8 compatibility and may cause odd behavior")?;
        }
        vm.state::<PlacesLiterals>().edit(vm).0 = self.places_literals;
        vm.set_global(sym!("$DEBUG"), self.has('d').into())?;
        for switch in ['a', 'l', 'p'] {
            vm.define_global(&format!("$-{switch}"), None, Some(read_only), self.has(switch).into());
        }
        if self.has('n') {
            vm.send(vm.class(known_class!(Kernel)).into(), sym!("__define_line_editing"), &[])?;
        }
        vm.state::<BacktraceLimit>().edit(vm).0 = self.backtrace_limit;
        self.define_arguments(vm)?;
        if self.gems {
            gems::defer(vm, [self.error_highlight, self.did_you_mean, self.syntax_suggest])?;
        }
        for library in &self.libraries {
            vm.send(vm.main(), sym!("require"), &[string(vm, library)])?;
        }
        Ok(())
    }

    fn set_warnings(&self, vm: &mut Vm) -> Result<()> {
        let is_verbose = self.verbosity == Verbosity::Verbose;
        vm.set_global(sym!("$VERBOSE"), if self.verbosity == Verbosity::Silent { NIL } else { is_verbose.into() })?;
        vm.set_shown(Category::Deprecated, is_verbose);
        for (name, is_shown) in &self.warning_categories {
            match Category::find(name.as_bytes()) {
                Some(category) => vm.set_shown(category, *is_shown),
                None => vm.warn(format!("unknown warning category: '{name}'"))?,
            }
        }
        Ok(())
    }

    fn set_encodings(&self, vm: &mut Vm) -> Result<()> {
        let setters = [sym!("default_external="), sym!("default_internal=")];
        for (setter, name) in setters.into_iter().zip([&self.external_encoding, &self.internal_encoding]) {
            if let Some(name) = name {
                vm.send(vm.class(known_class!(Encoding)).into(), setter, &[vm.value(&**name)])?;
            }
        }
        Ok(())
    }

    fn set_separators(&self, vm: &mut Vm) -> Result<()> {
        if let Some(separator) = &self.record_separator {
            let separator = separator.as_ref().map(|bytes| vm.interned_string(bytes, Encoding::UTF_8));
            vm.set_global(sym!("$/"), vm.value(separator))?;
        }
        if self.has('l') {
            let separator = vm.global(sym!("$/"))?;
            vm.set_global(sym!("$\\"), separator)?;
        }
        if let Some(pattern) = &self.field_pattern {
            let pattern = vm.send(vm.class(known_class!(Regexp)).into(), sym!("new"), &[string(vm, pattern)])?;
            vm.set_global(sym!("$;"), pattern)?;
        }
        if let Some(extension) = &self.backup_extension {
            vm.set_global(sym!("$-i"), string(vm, extension))?;
        }
        Ok(())
    }

    fn define_arguments(&self, vm: &mut Vm) -> Result<()> {
        let mut given = self.arguments.iter().peekable();
        while let Some(switch) = given.next_if(|word| self.has('s') && word.len() > 1 && word[0] == b'-') {
            if switch == b"--" {
                break;
            }
            define_switch(vm, switch)?;
        }
        let arguments = Array::from_slice(vm, &given.map(|bytes| string(vm, bytes)).collect::<Vec<_>>());
        vm.define_constant(vm.class(Builtin::Object), "ARGV", arguments.into());
        vm.define_global("$*", None, Some(read_only), arguments.into());
        Ok(())
    }
}

/// Under `-s`, `-name=value` sets `$name`.
fn define_switch(vm: &mut Vm, switch: &[u8]) -> Result<()> {
    let mut parts = switch.splitn(2, |&byte| byte == b'=');
    let flag = String::from_utf8_lossy(parts.next().unwrap_or_default());
    let name = flag[1..].replace('-', "_");
    if !name.chars().all(|letter| letter == '_' || letter.is_alphanumeric()) {
        return Err(vm.error(Builtin::NameError, format!("invalid name for global variable - {flag}")));
    }
    vm.set_global(Symbol::new(&format!("${name}")), parts.next().map_or(TRUE, |value| string(vm, value))).map(drop)
}
