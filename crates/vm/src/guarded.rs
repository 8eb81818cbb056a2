//! The cell for tables that change through `&Vm`, since allocating, raising and caching are not safepoints.
//!
//! It has a `RefCell`'s rules, and one more: no borrow lasts over a safepoint. Assertions check both. A release build
//! checks neither, so that reading a table writes nothing, and a forked child keeps sharing its page.
//!
//! The threads that help to trace may read a table too. Nothing writes one meanwhile, so their borrows are not counted.

use std::cell::UnsafeCell;
use std::ops::{Deref, DerefMut};

#[derive(Default)]
pub(crate) struct Guarded<T> {
    value: UnsafeCell<T>,
    borrows: checks::Borrows,
}

pub(crate) struct Borrow<'a, R> {
    reference: R,
    _claim: checks::Claim<'a>,
}

pub(crate) type Reading<'a, T> = Borrow<'a, &'a T>;
pub(crate) type Writing<'a, T> = Borrow<'a, &'a mut T>;

impl<T> Guarded<T> {
    pub fn new(value: T) -> Self {
        Self { value: UnsafeCell::new(value), borrows: Default::default() }
    }

    #[inline(always)]
    #[track_caller]
    pub fn read(&self) -> Reading<'_, T> {
        let claim = self.borrows.claim(false);
        // SAFETY: only the thread that holds the lock writes, and the claim has found no writer.
        Borrow { reference: unsafe { &*self.value.get() }, _claim: claim }
    }

    /// For a table that other realms may be reading too, unless `is_alone`.
    #[inline(always)]
    #[track_caller]
    pub fn read_with_others(&self, is_alone: impl FnOnce() -> bool) -> Reading<'_, T> {
        let claim = self.borrows.claim_with_others(is_alone);
        // SAFETY: nothing writes it unless every other realm waits, and none waits with such a borrow.
        Borrow { reference: unsafe { &*self.value.get() }, _claim: claim }
    }

    #[inline(always)]
    #[track_caller]
    pub fn write(&self) -> Writing<'_, T> {
        let claim = self.borrows.claim(true);
        // SAFETY: only the thread that holds the lock gets here, and the claim has found no other borrow.
        Borrow { reference: unsafe { &mut *self.value.get() }, _claim: claim }
    }

    #[track_caller]
    pub fn take(&self) -> T
    where
        T: Default,
    {
        std::mem::take(&mut self.write())
    }
}

impl<R: Deref> Deref for Borrow<'_, R> {
    type Target = R::Target;

    #[inline(always)]
    fn deref(&self) -> &R::Target {
        &self.reference
    }
}

impl<R: DerefMut> DerefMut for Borrow<'_, R> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut R::Target {
        &mut self.reference
    }
}

pub(crate) use checks::{assert_no_borrows, note_claim, while_shared};

#[cfg(debug_assertions)]
mod checks {
    use crate::Vm;
    use std::cell::Cell;
    use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

    thread_local!(static CLAIMS: Cell<usize> = const { Cell::new(0) });
    thread_local!(static SHARED_READS: Cell<usize> = const { Cell::new(0) });
    thread_local!(static HAS_CLAIMED: Cell<bool> = const { Cell::new(false) });
    static IS_SHARED: AtomicBool = AtomicBool::new(false);

    pub fn while_shared(wait: impl FnOnce()) {
        IS_SHARED.store(true, Relaxed);
        wait();
        IS_SHARED.store(false, Relaxed);
    }

    /// How many readers there are, or -1 for a writer.
    #[derive(Default)]
    pub struct Borrows(Cell<isize>);

    /// The flag is for a read of a table that realms share.
    pub struct Claim<'a>(Option<&'a Borrows>, bool);

    impl Borrows {
        #[inline]
        #[track_caller]
        pub fn claim(&self, writes: bool) -> Claim<'_> {
            let others = self.0.get();
            assert!(others == 0 || others > 0 && !writes, "a table is borrowed while it is being changed");
            if IS_SHARED.load(Relaxed) {
                // An extension's marking function stands in for the lock's holder, and some of what it may read takes `write`.
                assert!(!writes || Vm::current().is_some(), "a table is changed while several threads trace");
                return Claim(None, false);
            }
            self.0.set(if writes { -1 } else { others + 1 });
            CLAIMS.set(CLAIMS.get() + 1);
            Claim(Some(self), false)
        }

        #[inline]
        #[track_caller]
        pub fn claim_with_others(&self, is_alone: impl FnOnce() -> bool) -> Claim<'_> {
            let mut claim = if is_alone() { self.claim(false) } else { Claim(None, false) };
            SHARED_READS.set(SHARED_READS.get() + 1);
            claim.1 = true;
            claim
        }
    }

    impl Drop for Claim<'_> {
        #[inline]
        fn drop(&mut self) {
            SHARED_READS.set(SHARED_READS.get() - usize::from(self.1));
            let Some(Borrows(count)) = self.0 else { return };
            count.update(|borrows| borrows.max(1) - 1);
            CLAIMS.set(CLAIMS.get() - 1);
        }
    }

    #[inline]
    #[track_caller]
    pub fn assert_no_borrows() {
        assert!(CLAIMS.get() == 0 && SHARED_READS.get() == 0, "a table is borrowed at a safepoint");
        HAS_CLAIMED.set(false);
    }

    /// Checked even with one Ractor, so that every test finds the claims that would wait with a borrow.
    #[inline]
    #[track_caller]
    pub fn note_claim() {
        assert!(HAS_CLAIMED.replace(true) || SHARED_READS.get() == 0, "the world is claimed while a table is borrowed");
    }
}

#[cfg(not(debug_assertions))]
mod checks {
    #[derive(Default)]
    pub struct Borrows(());

    pub struct Claim<'a>(std::marker::PhantomData<&'a ()>);

    impl Borrows {
        #[inline(always)]
        pub fn claim(&self, _writes: bool) -> Claim<'_> {
            Claim(std::marker::PhantomData)
        }

        #[inline(always)]
        pub fn claim_with_others(&self, _: impl FnOnce() -> bool) -> Claim<'_> {
            Claim(std::marker::PhantomData)
        }
    }

    #[inline(always)]
    pub fn note_claim() {}

    #[inline(always)]
    pub fn assert_no_borrows() {}

    #[inline(always)]
    pub fn while_shared(wait: impl FnOnce()) {
        wait();
    }
}

#[cfg(all(test, debug_assertions))]
mod tests {
    use super::*;

    #[test]
    fn readers_share_a_table_and_a_writer_follows_them() {
        let table = Guarded::new(vec![1]);
        let sum = table.read()[0] + table.read()[0];
        table.write().push(sum);
        assert_eq!(table.take(), [1, 2]);
        assert_no_borrows();
    }

    #[test]
    #[should_panic = "while it is being changed"]
    fn writing_under_a_reader_is_caught() {
        let table = Guarded::new(vec![1]);
        table.read().iter().for_each(|&item| table.write().push(item));
    }

    #[test]
    #[should_panic = "at a safepoint"]
    fn a_borrow_at_a_safepoint_is_caught() {
        let table = Guarded::new(1);
        let _kept = table.read();
        assert_no_borrows();
    }
}
