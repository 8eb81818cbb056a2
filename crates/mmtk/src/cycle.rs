//! One collection. The workers mark, the thread that holds the lock purges, and the workers sweep.

use crate::Mmtk;
use crate::marking::{Marking, Survivors};
use crate::pace::LEAST_YOUNG;
use boule_heap::{Address, Collection, Slice};
use boule_vm::collector::{Collector, Program};

const POISON: u8 = 0xd8;
const MOST_POISONED_BYTES: usize = 64;

impl Mmtk {
    pub(crate) fn run_cycle(&self, program: Program<'_>, collection: Collection, is_asked_for: bool) {
        if let Err(problem) = self.workers.borrow_mut().start() {
            program.give_up(&problem);
        }
        let (workers, is_major) = (self.workers.borrow(), collection == Collection::Major);
        // Borrowed throughout, since nothing may be allocated while MMTk is collecting.
        let objects = &mut *self.objects.borrow_mut();
        objects.end_strips();

        program.scan_stacks(collection, |address| self.resolve(address));
        Marking::new(program, collection, self.lines, &self.buffers.borrow()).run(|| workers.mark(is_major));
        if program.is_verifying() {
            let is_marked = |address| self.is_marked(address, || self.buffers.borrow().is_marked(collection, address));
            let marked = objects.blocks.resident().flat_map(|block| self.lines.marks.each_in(block));
            // SAFETY: a marked object is in use.
            unsafe { program.verify(marked, &is_marked) };
        }

        if is_major {
            self.buffers.borrow_mut().condemn();
            self.survivors.replace(Survivors::default());
        }
        workers.tallies.iter().for_each(|tally| self.survivors.borrow_mut().add(tally));
        program.purge(collection, &|address| self.is_marked(address, || self.buffers.borrow().has_survived(address)));
        if program.is_verifying() {
            objects.blocks.resident().flat_map(|block| self.lines.valid.each_in(block)).for_each(|it| self.poison(it));
        }

        program.sweep(|| {
            let is_thorough = is_major && is_asked_for;
            workers.sweep();
            self.sweep_buffers(collection, is_thorough, program.is_verifying());
            if self.pace.is_release_due() {
                objects.blocks.release(self.lines, is_thorough);
            }
        });
    }

    /// For an object, or else for a buffer.
    fn is_marked(&self, address: Address, is_buffer_marked: impl FnOnce() -> bool) -> bool {
        if self.lines.contains(address) { self.lines.marks.has(address) } else { is_buffer_marked() }
    }

    /// Overwrites an object if it has died, so that a dangling reference is soon noticed.
    fn poison(&self, object: Address) {
        if !self.lines.marks.has(object) {
            let bytes = self.lines.pool_of(object).slot_bytes().min(MOST_POISONED_BYTES);
            // SAFETY: its slot is at least this large, and the purge has left nothing that refers to it.
            unsafe { std::ptr::write_bytes(object as *mut u8, POISON, bytes) };
        }
    }

    fn sweep_buffers(&self, collection: Collection, is_thorough: bool, poisons: bool) {
        let (buffers, object_bytes) = (&mut *self.buffers.borrow_mut(), self.survivors.borrow().bytes);
        buffers.poisons = poisons;
        buffers.file_young_pages();
        if collection == Collection::Major {
            buffers.sweep(&Slice::unlimited());
            let kept_bytes = buffers.budget.after_major(object_bytes + buffers.old_bytes(), 0, false);
            buffers.release(kept_bytes + LEAST_YOUNG, &Slice::unlimited());
        }
        if is_thorough {
            buffers.release_everything();
        }
        buffers.budget.renew(object_bytes + buffers.old_bytes());
    }
}
