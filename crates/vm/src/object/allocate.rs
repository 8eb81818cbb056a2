//! Allocation's slow paths. None ever collects.

use crate::value::{Header, Object};
use crate::{Builtin, Interrupt, Result, Unwind, Vm};
use boule_heap::{Address, LARGEST_OBJECT, LARGEST_SLOT, OutsideBytes, Pool, Space};

impl Vm {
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
        const { assert!(align_of::<T>() <= 8 && 8 + size_of::<T>() <= LARGEST_OBJECT) };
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
        if self.gc().traces_allocations() {
            self.tell_watchers(object);
        }
        if let Some(weight) = self.take_sample() {
            self.sample_object(object, weight);
        }
        slot
    }

    #[inline]
    pub(crate) fn take_sample(&self) -> Option<u32> {
        self.realm.runs.write().take_sample()
    }

    pub(crate) fn refill(&self, pool: Pool) {
        if !self.try_refill(pool) {
            self.out_of_memory();
        }
    }

    #[inline]
    fn try_refill(&self, pool: Pool) -> bool {
        let has_run = self.realm.runs.write().begin(&self.cursors, pool, |most| self.collector().take_run(pool, most));
        self.check_budget();
        has_run
    }

    /// Makes the next allocation from each pool take the slow path.
    pub(crate) fn end_runs(&self) {
        self.realm.runs.write().end(&self.cursors, |pool, unused| self.collector().return_run(pool, unused));
    }

    /// A buffer and its real size, and how many allocations it stands for if it is a sample.
    #[inline]
    fn find_buffer(&self, bytes: usize) -> Option<((Address, usize), Option<u32>)> {
        let pool = (bytes <= LARGEST_SLOT).then(|| Pool::fitting(Space::Buffers, bytes));
        let bump = |pool: Pool| Some((self.cursors.bump(pool, pool.slot_bytes())?, pool.slot_bytes()));
        match pool.and_then(bump) {
            Some(buffer) => Some((buffer, None)),
            None => self.find_buffer_slowly(pool, bytes),
        }
    }

    #[inline(never)]
    fn find_buffer_slowly(&self, pool: Option<Pool>, bytes: usize) -> Option<((Address, usize), Option<u32>)> {
        let Some(pool) = pool else {
            let buffer = self.collector().allocate_large(bytes);
            self.check_budget();
            return Some((buffer?, self.realm.runs.read().is_sampling().then_some(1)));
        };
        let start = self.try_refill(pool).then(|| self.cursors.bump(pool, pool.slot_bytes()))??;
        Some(((start, pool.slot_bytes()), self.take_sample()))
    }

    #[inline]
    fn check_limit(&self, bytes: usize) -> Result<()> {
        if bytes <= LARGEST_SLOT { Ok(()) } else { self.check_limit_for_large(bytes) }
    }

    #[cold]
    fn check_limit_for_large(&self, bytes: usize) -> Result<()> {
        let in_use = self.collector().statistics().bytes_in_use;
        if bytes > self.runtime.largest_buffer || self.with_budget(|budget| budget.refuses(bytes, in_use)) {
            self.check_budget();
            return Err(self.no_memory());
        }
        Ok(())
    }

    /// A buffer for `owner` and its real size, or `NoMemoryError`: for sizes that the program chooses.
    pub(crate) fn try_allocate_buffer(&self, owner: Object, bytes: usize) -> Result<(Address, usize)> {
        self.check_limit(bytes)?;
        self.allocate_buffer_for(owner, bytes).ok_or_else(|| self.no_memory())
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
        self.allocate_buffer_for(owner, bytes).unwrap_or_else(|| self.out_of_memory())
    }

    #[inline]
    fn allocate_buffer_for(&self, owner: Object, bytes: usize) -> Option<(Address, usize)> {
        let ((start, bytes), weight) = self.find_buffer(bytes)?;
        if let Some(weight) = weight {
            self.sample_buffer(owner, start, weight);
        }
        self.count_if_large(owner, bytes);
        Some((start, bytes))
    }

    /// A buffer that belongs to no object, and that only a major collection frees.
    pub(crate) fn allocate_old_buffer(&self, bytes: usize) -> Result<Address> {
        self.check_limit(bytes)?;
        let ((start, _), _) = self.find_buffer(bytes).ok_or_else(|| self.no_memory())?;
        self.collector().keep_buffer(start);
        Ok(start)
    }

    /// Counts memory outside the heap as part of it, for as long as the result is kept.
    pub fn outside_bytes(&self, bytes: usize) -> OutsideBytes {
        self.note_outside_bytes(bytes);
        OutsideBytes::new(bytes)
    }

    /// Counts memory that an object holds outside the heap towards the next collection.
    pub fn note_outside_bytes(&self, bytes: usize) {
        self.collector().with_budget(&mut |budget| budget.spend(bytes));
        self.check_budget();
    }

    #[inline]
    fn check_budget(&self) {
        if !self.collector().wants_collection() {
            return;
        }
        if !self.gc().disabled.get() {
            return self.interrupts.request(Interrupt::Collect);
        }
        let in_use = self.collector().statistics().bytes_in_use;
        if self.with_budget(|budget| budget.has_outgrown_limit(in_use)) {
            self.interrupts.request(Interrupt::OutOfMemory);
        }
    }

    pub(crate) fn out_of_memory(&self) -> ! {
        self.give_up("failed to allocate memory (NoMemoryError)")
    }

    pub(crate) fn give_up(&self, problem: &str) -> ! {
        (self.hooks().flush_output)(self);
        eprintln!("boule: {problem}");
        std::process::exit(1);
    }
}
