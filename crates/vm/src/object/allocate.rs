//! Allocation and the write barrier. Neither ever collects.

use crate::guarded::{Guarded, Reading, Writing};
use crate::value::{Flag, Header, Object};
use crate::{Builtin, Interrupt, Result, Unwind, Value, Vm};
use boule_heap::{Address, Heap, OutsideBytes, Pool, Space};

/// The old objects that have been given references since the last collection.
#[derive(Default)]
pub(crate) struct Written {
    /// To be traced in full.
    pub whole: Guarded<Vec<Object>>,
    /// Those that have dirty cards.
    pub carded: Guarded<Vec<Object>>,
}

impl Vm {
    #[inline(always)]
    #[track_caller]
    pub(crate) fn heap(&self) -> Reading<'static, Heap> {
        self.realm.heap.read()
    }

    #[inline(always)]
    #[track_caller]
    pub(crate) fn heap_mut(&self) -> Writing<'static, Heap> {
        self.realm.heap.write()
    }

    /// A slot with only its header written.
    ///
    /// # Safety
    /// `slot_bytes` is the pool's. Before the next safepoint, the caller fills in all that the header describes.
    #[inline(always)]
    pub(crate) unsafe fn allocate_in(&self, pool: Pool, slot_bytes: usize, header: Header) -> Object {
        let slot = self.cursors.bump(pool, slot_bytes).unwrap_or_else(|| self.refill_and_bump(pool));
        // SAFETY: the slot is new, and the rest is the caller's promise.
        unsafe {
            let object = Object::at(slot);
            object.set_header(header);
            object
        }
    }

    /// An object of this header and contents.
    ///
    /// # Safety
    /// The header describes such contents.
    #[inline(always)]
    pub(crate) unsafe fn allocate_with<T>(&self, header: Header, contents: T) -> Object {
        const { assert!(align_of::<T>() <= 8 && 8 + size_of::<T>() <= boule_heap::LARGEST_SLOT) };
        // SAFETY: the slot is large enough and aligned, and the rest is the caller's promise.
        unsafe {
            let object = self.allocate(8 + size_of::<T>(), header);
            object.pointer::<T>(1).write(contents);
            object
        }
    }

    /// # Safety
    /// As for [`Vm::allocate_in`].
    #[inline(always)]
    pub(crate) unsafe fn allocate(&self, bytes: usize, header: Header) -> Object {
        let pool = self.pool_for(bytes);
        // SAFETY: the caller's promise.
        unsafe { self.allocate_in(pool, pool.slot_bytes(), header) }
    }

    #[inline(always)]
    pub fn pool_for(&self, bytes: usize) -> Pool {
        Pool::fitting(Space::Objects, bytes.max(*self.slot_bytes.start()))
    }

    /// The pool for an object of this size, unless its contents should spill.
    #[inline(always)]
    pub fn embedding_pool(&self, bytes: usize) -> Option<Pool> {
        (bytes <= self.largest_embedded()).then(|| self.pool_for(bytes))
    }

    #[inline(always)]
    pub fn largest_embedded(&self) -> usize {
        *self.slot_bytes.end()
    }

    #[cold]
    fn refill_and_bump(&self, pool: Pool) -> Address {
        self.refill(pool);
        let slot = self.cursors.bump(pool, pool.slot_bytes()).expect("a refilled cursor has room");
        // SAFETY: the slot is in use from here on, and these two only note its address.
        let object = unsafe { Object::at(slot) };
        if self.collector().traces_allocations() {
            self.tell_watchers(object);
        }
        if let Some(weight) = self.take_sample() {
            self.sample_object(object, weight);
        }
        slot
    }

    #[inline]
    pub(crate) fn take_sample(&self) -> Option<u32> {
        self.heap_mut().take_sample()
    }

    pub(crate) fn refill(&self, pool: Pool) {
        if !self.heap_mut().refill(&self.cursors, pool) {
            self.out_of_memory();
        }
        self.check_budget();
    }

    /// A buffer for `owner` and its real size, or `NoMemoryError`: for sizes that the program chooses.
    pub(crate) fn try_allocate_buffer(&self, owner: Object, bytes: usize) -> Result<(Address, usize)> {
        let buffer = (bytes <= self.runtime.largest_buffer)
            .then(|| self.heap_mut().allocate_buffer(&self.cursors, bytes))
            .flatten();
        self.check_budget();
        buffer.inspect(|&buffer| self.note_buffer(owner, buffer)).ok_or_else(|| self.no_memory())
    }

    /// `NoMemoryError` unless `malloc` has this much to give: for work in Rust, which would abort without it.
    #[inline]
    pub fn check_native_room(&self, bytes: usize) -> Result<()> {
        if boule_heap::outside::has_room(bytes) { Ok(()) } else { Err(self.no_memory()) }
    }

    #[cold]
    pub fn no_memory(&self) -> Unwind {
        self.error(Builtin::NoMemoryError, "failed to allocate memory")
    }

    /// For sizes no larger than something that exists already. Past the heap's limit, the next safepoint raises.
    pub(crate) fn allocate_buffer(&self, owner: Object, bytes: usize) -> (Address, usize) {
        let buffer = self.heap_mut().allocate_buffer_past_limit(&self.cursors, bytes);
        let buffer = buffer.unwrap_or_else(|| self.out_of_memory());
        self.note_buffer(owner, buffer);
        buffer
    }

    fn note_buffer(&self, owner: Object, (start, bytes): (Address, usize)) {
        self.check_budget();
        if let Some(weight) = self.take_sample() {
            self.sample_buffer(owner, start, weight);
        }
        self.count_if_large(owner, bytes);
    }

    /// A buffer that belongs to no object, and that only a major collection frees.
    pub(crate) fn allocate_old_buffer(&self, bytes: usize) -> Result<Address> {
        let buffer = self.heap_mut().allocate_buffer(&self.cursors, bytes);
        self.check_budget();
        self.take_sample();
        let (start, _) = buffer.ok_or_else(|| self.no_memory())?;
        self.heap_mut().marker().mark_buffer(start);
        Ok(start)
    }

    /// Counts memory outside the heap as part of it, for as long as the result is kept.
    pub fn outside_bytes(&self, bytes: usize) -> OutsideBytes {
        self.note_outside_bytes(bytes);
        OutsideBytes::new(bytes)
    }

    /// Counts memory that an object holds outside the heap towards the next collection.
    pub fn note_outside_bytes(&self, bytes: usize) {
        self.heap_mut().note_outside_bytes(bytes);
        self.check_budget();
    }

    #[inline]
    fn check_budget(&self) {
        if !self.heap().wants_collection() {
            return;
        }
        if !self.collector().disabled.get() {
            self.interrupts.request(Interrupt::Collect);
        } else if self.heap_mut().has_outgrown_limit() {
            self.interrupts.request(Interrupt::OutOfMemory);
        }
    }

    pub(crate) fn out_of_memory(&self) -> ! {
        (self.hooks().flush_output)(self);
        eprintln!("boule: failed to allocate memory (NoMemoryError)");
        std::process::exit(1);
    }

    /// Notes that `owner` may now refer to anything.
    #[inline]
    pub(crate) fn barrier(&self, owner: Object) {
        if owner.header().has(Header::OLD) {
            self.remember(owner);
        }
    }

    /// Notes that `owner` now refers to `value`.
    #[inline]
    pub(crate) fn barrier_for(&self, owner: Object, value: Value) {
        if owner.header().has(Header::OLD) && !value.is_immediate() {
            self.remember(owner);
        }
    }

    #[inline(never)]
    pub(crate) fn remember(&self, owner: Object) {
        owner.set_flag(Flag::Old, false);
        self.realm.written.whole.write().push(owner);
    }
}
