//! `Digest::Base`: a running hash of one of the algorithms that Boule has.

use crate::unlocked;
use boule_vm::{Builtin, Class, Encoding, Gc, Result, Str, Trace, Value, Vm, class, method, module, record, sym};
use sha2::digest::DynDigest;
use sha2::digest::core_api::BlockSizeUser;
use std::any::TypeId;

library!("digest.so");
module!(Digest);
class!(Digest::Class < Object);
class!(Digest::Base < Digest::Class, allocator = allocate);

#[derive(Trace)]
struct Running {
    /// `None` in an instance of the abstract class.
    #[plain]
    state: Option<Box<dyn DynDigest>>,
    block_length: usize,
    #[plain]
    algorithm: Option<TypeId>,
    /// Tells a long update whether another thread has used the state meanwhile.
    uses: u64,
}
record!(mut Running as "Digest::Base");

fn start<D: DynDigest + BlockSizeUser + Default + 'static>() -> Running {
    Running {
        state: Some(Box::new(D::default())),
        block_length: D::block_size(),
        algorithm: Some(TypeId::of::<D>()),
        uses: 0,
    }
}

fn allocate(vm: &Vm, class: Class) -> Value {
    let named = class.ancestors().find_map(|ancestor| vm.field(ancestor.into(), sym!("@__algorithm")).as_symbol());
    let running = match named.map(boule_vm::Symbol::bytes) {
        Some(b"MD5") => start::<md5::Md5>(),
        Some(b"RMD160") => start::<ripemd::Ripemd160>(),
        Some(b"SHA1") => start::<sha1::Sha1>(),
        Some(b"SHA256") => start::<sha2::Sha256>(),
        Some(b"SHA384") => start::<sha2::Sha384>(),
        Some(b"SHA512") => start::<sha2::Sha512>(),
        _ => Running { state: None, block_length: 0, algorithm: None, uses: 0 },
    };
    Gc::new(vm, class, running).into()
}

fn state(vm: &Vm, digest: Gc<Running>) -> Result<&mut Box<dyn DynDigest>> {
    let refusal = || vm.error(Builtin::NotImplementedError, "Digest::Base is an abstract class");
    digest.edit(vm).uses += 1;
    digest.edit(vm).state.as_mut().ok_or_else(refusal)
}

#[method(Digest::Base, "initialize", private)]
#[method(Digest::Base, "reset")]
fn reset(vm: &Vm, digest: Gc<Running>) -> Result<Gc<Running>> {
    state(vm, digest)?.reset();
    Ok(digest)
}

#[method(Digest::Base, "initialize_copy", private, mutates)]
fn initialize_copy(vm: &Vm, digest: Gc<Running>, original: Gc<Running>) -> Result<Gc<Running>> {
    let copy = state(vm, original)?.box_clone();
    if digest.view(vm).algorithm != original.view(vm).algorithm {
        return Err(vm.error(Builtin::TypeError, "different algorithms"));
    }
    *state(vm, digest)? = copy;
    Ok(digest)
}

/// A long update is made on a copy, without the lock. So it happens whole or not at all, as a short one does.
#[method(Digest::Base, "update", "<<")]
fn update(vm: &mut Vm, digest: Gc<Running>, data: Str) -> Result<Gc<Running>> {
    if data.len() >= unlocked::LEAST_BYTES {
        let (mut copy, uses) = (state(vm, digest)?.box_clone(), digest.view(vm).uses);
        unlocked::in_pieces(vm, data, |piece| copy.update(piece))?;
        if digest.view(vm).uses == uses {
            *state(vm, digest)? = copy;
            return Ok(digest);
        }
    }
    state(vm, digest)?.update(data.bytes(vm));
    Ok(digest)
}

#[method(Digest::Base, "finish", private)]
fn finish(vm: &Vm, digest: Gc<Running>) -> Result<Str> {
    Ok(Str::from_bytes(vm, &state(vm, digest)?.finalize_reset(), Encoding::BINARY))
}

#[method(Digest::Base, "digest_length")]
fn digest_length(vm: &Vm, digest: Gc<Running>) -> Result<usize> {
    Ok(state(vm, digest)?.output_size())
}

#[method(Digest::Base, "block_length")]
fn block_length(vm: &Vm, digest: Gc<Running>) -> usize {
    digest.view(vm).block_length
}

#[method(Digest, "hexencode", module_function)]
fn hexencode(vm: &Vm, _: Value, data: Str) -> Result<Str> {
    let digits = Str::with_capacity(vm, 2 * data.len(), Encoding::US_ASCII)?;
    digits.resize(vm, 2 * data.len())?;
    for (pair, byte) in digits.bytes_mut(vm)?.as_chunks_mut().0.iter_mut().zip(data.bytes(vm)) {
        *pair = [byte >> 4, byte & 15].map(|nibble| b"0123456789abcdef"[usize::from(nibble)]);
    }
    Ok(digits)
}
