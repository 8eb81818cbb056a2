//! Copying and moving what is not shareable.
//!
//! The copy is made by native code alone, so the sender cannot keep hold of any part of it. An object that only its own
//! `initialize_copy` can copy is cloned beforehand.

use crate::io::{self, Stream};
use boule_core::objects::kernel::copy::clone_object;
use boule_core::strings::regexp::{Match, Regexp};
use boule_vm::class::Body;
use boule_vm::isolation::Unshareable;
use boule_vm::value::Kind;
use boule_vm::{Array, Gc, Hash, Result, Trace, Unwind, Value, Vm, known_class, sym};
use rustc_hash::FxHashMap;

#[derive(Clone, Copy, Default, Trace)]
pub struct Message {
    value: Value,
    /// The Hashes in it whose keys are copies. Hashing those runs Ruby code, so it is left to the receiver.
    stale: Option<Array>,
    /// Some of it is still in another Ractor's reach, so the two must take turns.
    entangles: bool,
}

impl Message {
    /// For what is shareable, or what nothing else can reach any more.
    pub fn of(value: Value) -> Self {
        Self { value, ..Self::default() }
    }

    pub fn entangling(self, entangles: bool) -> Self {
        Self { entangles: self.entangles || entangles, ..self }
    }

    /// A deep copy of all that is not shareable. With `moves`, the originals can no longer be used.
    pub fn pack(vm: &mut Vm, root: Value, moves: bool) -> Result<Self> {
        if root.is_known_shareable() {
            return Ok(Self::of(root));
        }
        if let Some(message) = Copier::new(vm, moves, None).copy_all(root)? {
            return Ok(message);
        }
        let clones = clone_special(vm, root, moves)?;
        Ok(Copier::new(vm, moves, Some(clones)).copy_all(root)?.expect("it has its clones"))
    }

    pub fn publish(&self, vm: &mut Vm) {
        vm.publish(&[self.value, vm.value(self.stale)]);
    }

    /// For the receiver.
    pub fn open(self, vm: &mut Vm) -> Result<Value> {
        if self.entangles {
            vm.use_main_ractor();
        }
        // The innermost come first, since they may be keys of the others.
        while let Some(hash) = self.stale.and_then(Array::pop).and_then(Value::as_hash) {
            hash.rehash(vm, hash.is_by_identity())?;
        }
        Ok(self.value)
    }
}

pub fn identity_hash(vm: &mut Vm) -> Result<Hash> {
    let hash = Hash::new(vm);
    hash.rehash(vm, true).map(|()| hash)
}

fn refusal(vm: &Vm, value: Value, moves: bool) -> Unwind {
    let (action, class) = (if moves { "move" } else { "copy" }, vm.real_class_of(value).display_name(vm));
    vm.error(known_class!(Ractor::Error), format!("can not {action} {class} object."))
}

fn has_own_way_of_copying(vm: &Vm, value: Value) -> bool {
    [sym!("initialize_clone"), sym!("initialize_copy")].into_iter().any(|name| {
        vm.find_method(value, name).method.is_none_or(|method| match method.body {
            Body::Native(native) => native.is_foreign(),
            _ => !method.code(vm).is_some_and(|code| code.unit.is_core),
        })
    })
}

fn is_of(value: Value, kind: Kind) -> bool {
    value.as_object().is_some_and(|object| object.header().is(kind))
}

/// Whether `Vm::plain_copy` would lose some of it.
fn is_special(vm: &Vm, value: Value) -> bool {
    let is_plain = [Kind::Instance, Kind::String, Kind::Array, Kind::Hash].map(|kind| is_of(value, kind));
    !is_plain.contains(&true) || vm.existing_singleton_class(value).is_some()
}

fn needs_clone(vm: &Vm, value: Value, moves: bool) -> bool {
    is_special(vm, value)
        || is_of(value, Kind::Instance) && vm.is_opaque(value)
        || !moves && has_own_way_of_copying(vm, value)
}

/// These hold only what can be copied in CRuby, which lets them move.
fn is_movable_record(value: Value) -> bool {
    value.as_record::<Stream>().is_some()
        || value.as_record::<Match>().is_some()
        || value.as_record::<Regexp>().is_some()
}

/// Gives each object that it has met what that is to be copied from: itself, or a clone.
fn clone_special(vm: &mut Vm, root: Value, moves: bool) -> Result<Hash> {
    let (pending, sources) = (Array::from_slice(vm, &[root]), identity_hash(vm)?);
    while let Some(value) = pending.pop() {
        if value.is_frozen() && vm.is_shareable(value) || sources.get(vm, value)?.is_some() {
            continue;
        }
        let is_data = is_of(value, Kind::Record) || value.as_proc().is_some();
        let source = match value.as_record::<Stream>() {
            Some(_) if moves => Gc::new(vm, vm.real_class_of(value), Stream::default()).value(),
            _ if moves && is_data && !is_movable_record(value) => return Err(refusal(vm, value, moves)),
            _ if vm.is_opaque(value) => return Err(refusal(vm, value, moves)),
            _ if !needs_clone(vm, value, moves) => value,
            _ if let Some(found) = value.as_record::<Match>() => {
                let copy = found.view(vm).to_object(vm).value();
                vm.copy_fields(value, copy);
                copy
            }
            _ if is_movable_record(value) => clone_object(vm, value, None)?,
            // What has no allocator cannot be sent, even if `clone` can copy it.
            _ => vm.allocate_instance(vm.real_class_of(value)).and_then(|_| clone_object(vm, value, None))?,
        };
        if moves && value.as_record::<Stream>().is_some() {
            vm.copy_fields(value, source);
        }
        sources.insert(vm, value, source)?;
        let mut parts = Vec::new();
        match is_data {
            true => parts.extend(vm.fields(source).into_iter().map(|field| field.1)),
            false => vm.each_unshared_part(source, |part| parts.push(part)),
        }
        parts.retain(|part| !part.is_known_shareable() && part.class_id() != 0);
        pending.extend(vm, &parts)?;
    }
    Ok(sources)
}

/// It is no root, so no safepoint may come while it is in use.
struct Copier<'a> {
    vm: &'a Vm,
    moves: bool,
    sources: Option<Hash>,
    unshareable: Unshareable,
    copies: FxHashMap<Value, Value>,
    /// Each original, and its copy.
    made: Vec<(Value, Value)>,
    lacks_clones: bool,
    entangles: bool,
}

/// Up to this many objects are searched for in turn.
const MOST_UNINDEXED: usize = 8;

impl<'a> Copier<'a> {
    fn new(vm: &'a Vm, moves: bool, sources: Option<Hash>) -> Self {
        let (unshareable, copies, made) =
            (Unshareable::default(), FxHashMap::default(), Vec::with_capacity(MOST_UNINDEXED));
        Self { vm, moves, sources, unshareable, copies, made, lacks_clones: false, entangles: false }
    }

    /// `None` if it needs clones, and has none.
    fn copy_all(mut self, root: Value) -> Result<Option<Message>> {
        let (vm, mut stale, mut next) = (self.vm, None, 0);
        let value = self.copy_of(root, root)?;
        while let Some(&(original, copy)) = self.made.get(next).filter(|_| !self.lacks_clones) {
            if vm.replace_parts(copy, |part| self.copy_of(part, original))? {
                stale.get_or_insert_with(|| Array::new(vm)).push(vm, copy)?;
            }
            if is_of(copy, Kind::Record) && self.holds_unshareable(copy) {
                self.entangles |=
                    is_movable_record(copy).then_some(true).ok_or_else(|| refusal(vm, original, false))?;
            }
            next += 1;
        }
        if self.lacks_clones {
            return Ok(None);
        }
        for (original, copy) in std::mem::take(&mut self.made) {
            self.finish(original, copy);
        }
        if self.entangles {
            vm.use_main_ractor();
        }
        Ok(Some(Message { value, stale, entangles: self.entangles }))
    }

    fn finish(&mut self, original: Value, copy: Value) {
        let vm = self.vm;
        if let Some((from, to)) = original.as_record().zip(copy.as_record()).filter(|_| self.moves) {
            io::hand_over(vm, from, to);
            self.entangles |= self.holds_unshareable(copy);
        }
        if original.is_frozen() {
            copy.freeze();
        }
        if self.moves {
            vm.mark_moved(original, vm.class(known_class!(Ractor::MovedObject)));
        }
    }

    /// For a record, in which only instance variables can be replaced.
    fn holds_unshareable(&mut self, record: Value) -> bool {
        let (vm, fields, mut found) = (self.vm, self.vm.fields(record), false);
        record.as_record().inspect(|&stream| io::share_path(vm, stream));
        vm.each_unshared_part(record, |part| {
            found |=
                fields.iter().all(|field| field.1 != part) && !vm.is_shareable_knowing(part, &mut self.unshareable);
        });
        found
    }

    fn known_copy(&mut self, value: Value) -> Option<Value> {
        if self.made.len() <= MOST_UNINDEXED {
            return self.made.iter().find(|pair| pair.0 == value).map(|pair| pair.1);
        }
        self.copies.extend(self.made[self.copies.len()..].iter().copied());
        self.copies.get(&value).copied()
    }

    /// A new copy still has the original's parts.
    fn copy_of(&mut self, value: Value, holder: Value) -> Result<Value> {
        let vm = self.vm;
        if let Some(copy) = self.known_copy(value) {
            return Ok(copy);
        }
        if vm.is_shareable_knowing(value, &mut self.unshareable) {
            return Ok(value);
        }
        if value.class_id() == 0 {
            return Err(refusal(vm, holder, self.moves));
        }
        let copy = match self.sources.map(|sources| source_in(vm, sources, value)) {
            None if needs_clone(vm, value, self.moves) => {
                self.lacks_clones = true;
                Some(value)
            }
            Some(clone) if clone != value && is_special(vm, clone) => {
                self.entangles |= has_own_way_of_copying(vm, clone);
                Some(clone)
            }
            source => vm.plain_copy(source.unwrap_or(value))?,
        };
        let copy = copy.ok_or_else(|| refusal(vm, value, self.moves))?;
        self.made.push((value, copy));
        Ok(copy)
    }
}

/// Another thread may have added the object since the clones were made.
fn source_in(vm: &Vm, sources: Hash, value: Value) -> Value {
    sources.position_of_plain(vm, value).flatten().and_then(|at| sources.entry(at)).map_or(value, |entry| entry.1)
}
