//! What libyaml reads: a String, or an IO as it is needed.

use crate::memory::notice_growth;
use boule_vm::OutsideBytes;
use boule_vm::{Result, Str, Unwind, Value, Vm, sym};
use std::collections::VecDeque;
use std::ffi::c_void;

/// libyaml's memory for a scalar, per byte: its buffer doubles, and is copied then.
const SCALAR_COST: usize = 3;

/// It lies on the stack of the call that parses, which keeps what it refers to alive.
pub struct Input {
    /// Set for each call into libyaml.
    vm: *mut Vm,
    io: Option<Value>,
    /// Its own String, which has been given out up to `at`.
    text: Str,
    at: usize,
    total: u64,
    /// The places of the bytes that continue a character of UTF-8, from the latest mark on, and how many came before.
    continuations: (VecDeque<u64>, u64),
    /// How much has been read for the next event, and what stands for libyaml's memory for that.
    unparsed: (usize, OutsideBytes),
    failure: Option<Unwind>,
}

impl Input {
    pub fn new(vm: &Vm, source: Value) -> Self {
        let text = source.as_string().map(|text| text.duplicate(vm));
        Self {
            vm: std::ptr::null_mut(),
            io: text.is_none().then_some(source),
            text: text.unwrap_or_else(|| Str::new(vm, "")),
            at: 0,
            total: 0,
            continuations: Default::default(),
            unparsed: (0, OutsideBytes::default()),
            failure: None,
        }
    }

    /// Runs a call into libyaml that may read. An exception waits until that has returned.
    ///
    /// # Safety
    /// `this` is alive, and is what libyaml passes to [`Input::supply`].
    pub unsafe fn supplying<T>(this: *mut Self, vm: &mut Vm, call: impl FnOnce() -> T) -> Result<T> {
        // SAFETY: the caller's promise; no reference to it lasts across the call.
        unsafe {
            (*this).vm = vm;
            let result = call();
            if (*this).unparsed.0 > 0 {
                (*this).unparsed = (0, OutsideBytes::default());
            }
            (*this).failure.take().map_or(Ok(result), Err)
        }
    }

    /// libyaml's read handler.
    ///
    /// # Safety
    /// It is called within [`Input::supplying`], with room for `size` bytes.
    pub unsafe fn supply(this: *mut c_void, room: *mut u8, size: u64, written: *mut u64) -> i32 {
        // SAFETY: the caller's promise. `supplying` has lent the VM until libyaml returns.
        unsafe {
            let (this, room) = (&mut *this.cast::<Self>(), std::slice::from_raw_parts_mut(room, size as usize));
            let vm = &mut *this.vm;
            this.failure = this.read(vm, room).map(|count| *written = count as u64).err();
            this.failure.is_none().into()
        }
    }

    fn read(&mut self, vm: &mut Vm, room: &mut [u8]) -> Result<usize> {
        vm.poll()?;
        if let Some(io) = self.io.filter(|_| self.at == self.text.len()) {
            let Some(piece) = vm.send(io, sym!("read"), &[vm.value(room.len())])?.non_nil() else { return Ok(0) };
            (self.text, self.at) = (vm.convert::<Str>(piece)?.duplicate(vm), 0);
        }
        let piece = &self.text.bytes(vm)[self.at..];
        let piece = &piece[..piece.len().min(room.len())];
        room[..piece.len()].copy_from_slice(piece);
        if !piece.is_ascii() {
            let places = (self.total..).zip(piece).filter(|(_, byte)| (0x80..0xc0).contains(*byte));
            self.continuations.0.try_reserve(piece.len()).map_err(|_| vm.no_memory())?;
            self.continuations.0.extend(places.map(|(place, _)| place));
        }
        (self.at, self.total) = (self.at + piece.len(), self.total + piece.len() as u64);
        let unparsed = self.unparsed.0 + piece.len();
        self.unparsed = (unparsed, OutsideBytes::new(unparsed));
        notice_growth(vm);
        vm.check_native_room(SCALAR_COST * unparsed).map(|()| piece.len())
    }

    /// How many characters of UTF-8 come before a place. The places that are asked about never go back.
    pub fn characters_before(&mut self, place: u64) -> u64 {
        let (ahead, passed) = &mut self.continuations;
        while ahead.pop_front_if(|next| *next < place).is_some() {
            *passed += 1;
        }
        place - *passed
    }
}
