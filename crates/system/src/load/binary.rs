//! A script's bytecode as a String, for caches such as bootsnap's.
//!
//! The interpreter trusts its instructions, so nothing is decoded unless it is whole and comes from this very build.
//! A binary is [`MAGIC`], the build's id, a checksum of the rest, and then the extra data, the origin and the image.

use super::sequence::with_origin;
use crate::ruby_vm::{InstructionSequence, Origin};
use boule_bytecode::{SharedUnit, UnitKind};
use boule_vm::{Builtin, Encoding, Gc, Nilable, Result, Str, Trace, Unwind, Value, Vm, method, record, state};
use rustc_hash::FxHashSet;

const MAGIC: &[u8] = b"BOULE";

/// A digest of the sources that give bytecode its form and meaning.
pub const BUILD_ID: &str = env!("BOULE_BUILD_ID");

/// The checksums of binaries with warnings that this process has shown, and has not loaded since. A cache that
/// compiles a file and at once loads the binary thus warns once.
#[derive(Default, Trace)]
struct Warned(FxHashSet<u32>);
record!(mut Warned as "binaries that have warned");
state!(Warned, Main);

/// bootsnap compiles a file afresh for this message, and no other.
fn broken(vm: &Vm) -> Unwind {
    vm.error(Builtin::RuntimeError, "broken binary format")
}

/// The checksum, and the bytes that have it.
fn verified(binary: &[u8]) -> Option<(u32, &[u8])> {
    let (checksum, contents) = binary.strip_prefix(MAGIC)?.strip_prefix(BUILD_ID.as_bytes())?.split_first_chunk()?;
    let checksum = u32::from_le_bytes(*checksum);
    (crc32fast::hash(contents) == checksum).then_some((checksum, contents))
}

#[method(RubyVM::InstructionSequence, "to_binary")]
fn to_binary(vm: &Vm, sequence: Gc<InstructionSequence>, extra: Option<Nilable<Str>>) -> Result<Str> {
    let InstructionSequence { unit, origin, .. } = sequence.view(vm);
    if matches!(unit.kind, UnitKind::Block | UnitKind::Eval) {
        return Err(vm.error(Builtin::RuntimeError, "should be top of iseq"));
    }
    let unknown = "only a script from compile, compile_file or load_from_binary can be made a binary";
    let origin = origin.as_deref().filter(|_| unit.kind == UnitKind::Script);
    let origin = origin.ok_or_else(|| vm.error(Builtin::NotImplementedError, unknown))?;
    let extra = extra.and_then(|extra| extra.0).map_or(&[][..], |extra| extra.bytes(vm));
    let mut contents = postcard::to_allocvec(&(extra, origin)).expect("an origin is plain data");
    contents.extend(&*origin.image);
    let checksum = crc32fast::hash(&contents);
    if origin.has_warned && !origin.warnings.is_empty() {
        vm.state::<Warned>().edit(vm).0.insert(checksum);
    }
    let binary = [MAGIC, BUILD_ID.as_bytes(), &checksum.to_le_bytes(), &contents].concat();
    Ok(Str::from_bytes(vm, &binary, Encoding::BINARY))
}

#[method(RubyVM::InstructionSequence, "load_from_binary", singleton)]
fn load_from_binary(vm: &Vm, _: Value, binary: Str) -> Result<Gc<InstructionSequence>> {
    let (checksum, contents) = verified(binary.bytes(vm)).ok_or_else(|| broken(vm))?;
    let ((_, origin), image): ((&[u8], Origin), _) = postcard::take_from_bytes(contents).map_err(|_| broken(vm))?;
    let has_warned = vm.state::<Warned>().edit(vm).0.remove(&checksum);
    Ok(with_origin(
        vm,
        SharedUnit::load(image, None),
        Origin { has_warned, image: image.into(), ..origin },
        contents.len(),
    ))
}

#[method(RubyVM::InstructionSequence, "load_from_binary_extra_data", singleton)]
fn extra_data(vm: &Vm, _: Value, binary: Str) -> Result<Str> {
    let (_, contents) = verified(binary.bytes(vm)).ok_or_else(|| broken(vm))?;
    Ok(Str::from_bytes(vm, postcard::from_bytes(contents).map_err(|_| broken(vm))?, Encoding::BINARY))
}
