//! Compiling a script to a `RubyVM::InstructionSequence`, and running it later.
//!
//! Coverage's probes belong to one measurement, so a sequence has none. One that is run while Coverage is set up is
//! compiled again from its file, if that is unchanged.

use super::compile_option::frozen_literals;
use super::{Prober, Purpose, compile_quietly, refuse_utf_16, show_warnings};
use crate::errno::or_raise;
use crate::feature::sources::{path_string, set_real_path};
use crate::feature::to_path;
use crate::io::read_path;
use crate::ruby_vm::{InstructionSequence, Origin, sequence_of};
use boule_bytecode::{SharedUnit, Unit, UnitKind};
use boule_compiler::Options;
use boule_core::objects::binding::top_level;
use boule_vm::{Builtin, Encoding, Gc, NIL, Nilable, Result, Str, Value, Vm, known_class, method, sym};
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

const UNNAMED: &str = "<compiled>";

/// `size` is that of the source or the binary, which stands for the unit's own.
pub(super) fn with_origin(vm: &Vm, unit: SharedUnit, origin: Origin, size: usize) -> Gc<InstructionSequence> {
    vm.note_outside_bytes(size);
    let sequence = sequence_of(vm, unit);
    sequence.edit(vm).origin = Some(Arc::new(origin));
    sequence
}

fn build(vm: &mut Vm, source: &[u8], real_path: Option<PathBuf>, options: Options) -> Result<Gc<InstructionSequence>> {
    let frozen_string_literal = options.frozen_string_literal;
    let compiled = compile_quietly(vm, source, options, Purpose::Keeping)?;
    let warnings = compiled.warnings.into_iter().map(|warning| (warning.line, warning.message, warning.verbose));
    let origin = Origin {
        real_path: real_path.map(|path| path.into_os_string().into_vec()),
        source_checksum: crc32fast::hash(source),
        frozen_string_literal,
        names_top_level_binding: top_level::is_named_in(source),
        warnings: warnings.collect(),
        image: compiled.image.into(),
        has_warned: true,
    };
    warn(vm, &compiled.unit, &origin)?;
    Ok(with_origin(vm, compiled.unit, origin, source.len()))
}

fn warn(vm: &mut Vm, unit: &Unit, origin: &Origin) -> Result<()> {
    show_warnings(vm, unit.file(), origin.warnings.iter().map(|(line, message, verbose)| (*line, &**message, *verbose)))
}

#[method(RubyVM::InstructionSequence, "compile", "compile_prism", "new", singleton)]
fn compile(
    vm: &mut Vm,
    _: Value,
    source: Value,
    file: Option<Nilable<Str>>,
    real_path: Option<Nilable<Str>>,
    line: Option<Value>,
    options: Option<Value>,
) -> Result<Gc<InstructionSequence>> {
    let is_stream = vm.is_a(source, vm.class(known_class!(File)));
    let source = if is_stream { vm.send(source, sym!("read"), &[])? } else { source };
    let source: Str = vm.convert(source)?;
    let real_path = real_path.and_then(|path| path.0).map(|path| to_path(vm, path.into())).transpose()?;
    let options = Options {
        file: file.and_then(|file| file.0).map_or(UNNAMED.into(), |file| file.text(vm).into_owned()),
        first_line: vm.convert::<Nilable<i64>>(line.unwrap_or(NIL))?.0.unwrap_or(1) as i32,
        label: UNNAMED.into(),
        encoding: Some(source.encoding()).filter(|&own| own != Encoding::UTF_8).map(|own| own.name().into()),
        frozen_string_literal: frozen_literals(vm, options.unwrap_or(NIL))?,
        ..Options::default()
    };
    let source = source.bytes(vm).to_vec();
    build(vm, &source, real_path, options)
}

#[method(RubyVM::InstructionSequence, "compile_file", "compile_file_prism", singleton)]
fn compile_file(vm: &mut Vm, _: Value, file: Value, options: Option<Value>) -> Result<Gc<InstructionSequence>> {
    let (path, frozen_string_literal) = (to_path(vm, file)?, frozen_literals(vm, options.unwrap_or(NIL))?);
    let (file, source) = (path.to_string_lossy().into_owned(), read_path(vm, &path)?);
    let source = or_raise(vm, source, &file)?;
    refuse_utf_16(vm, &source, &file)?;
    build(vm, &source, path.canonicalize().ok(), Options { file, frozen_string_literal, ..Options::default() })
}

/// The unit with Coverage's probes, if it wants any and the source can be had.
fn probed(vm: &mut Vm, unit: &Unit, origin: &Origin) -> Result<Option<SharedUnit>> {
    if !vm.state::<Prober>().view(vm).is_set_up.is_some_and(|is_set_up| is_set_up(vm)) {
        return Ok(None);
    }
    let Some(path) = origin.real_path().filter(|path| path.is_file()) else { return Ok(None) };
    let source = read_path(vm, path)?.ok().filter(|source| crc32fast::hash(source) == origin.source_checksum);
    let options = Options {
        file: unit.file().to_owned(),
        first_line: unit.first_line,
        label: unit.label().to_owned(),
        encoding: unit.encoding().map(Into::into),
        frozen_string_literal: origin.frozen_string_literal,
        ..Options::default()
    };
    source.map(|source| Ok(compile_quietly(vm, &source, options, Purpose::Running)?.unit)).transpose()
}

/// Does what compiling the source just now would have, and gives the unit to run.
fn prepare(vm: &mut Vm, sequence: Gc<InstructionSequence>) -> Result<SharedUnit> {
    let (unit, origin) = (sequence.view(vm).unit.clone(), sequence.view(vm).origin.clone());
    if unit.kind != UnitKind::Script {
        return Err(vm.error(Builtin::TypeError, "Not a toplevel InstructionSequence"));
    }
    let Some(origin) = origin else { return Ok(unit) };
    if !origin.has_warned && !origin.warnings.is_empty() {
        sequence.edit(vm).origin = Some(Arc::new(Origin { has_warned: true, ..Origin::clone(&origin) }));
        warn(vm, &unit, &origin)?;
    }
    if origin.names_top_level_binding {
        top_level::expect_use(vm);
    }
    if let Some(real_path) = origin.real_path() {
        set_real_path(vm, unit.file(), real_path);
    }
    Ok(probed(vm, &unit, &origin)?.unwrap_or(unit))
}

#[method(RubyVM::InstructionSequence, "eval")]
fn eval(vm: &mut Vm, sequence: Gc<InstructionSequence>) -> Result<Value> {
    let unit = prepare(vm, sequence)?;
    vm.run_unit(unit, vm.main(), vm.top_nesting())
}

/// What a program's `load_iseq` offers in place of a file that is being loaded.
pub(super) fn from_hook(vm: &mut Vm, path: &Path) -> Result<Option<SharedUnit>> {
    let class = vm.class(known_class!(RubyVM::InstructionSequence)).value();
    if vm.find_method(class, sym!("load_iseq")).method.is_none() || !path.is_file() {
        return Ok(None);
    }
    let Some(offered) = vm.send(class, sym!("load_iseq"), &[path_string(vm, path).into()])?.non_nil() else {
        return Ok(None);
    };
    let sequence = offered.as_record().ok_or_else(|| vm.wrong_type(offered, "RubyVM::InstructionSequence"))?;
    prepare(vm, sequence).map(Some)
}
