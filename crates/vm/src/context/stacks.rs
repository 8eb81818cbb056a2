//! The memory of stacks: how much each thread and fiber gets, and the spares that save mapping it anew.

use boule_heap::Mapping;
use corosensei::stack::{DefaultStack, Stack};
use std::cell::RefCell;
use std::ops::Range;
use std::sync::LazyLock;

/// In bytes.
#[derive(Clone, Copy)]
pub struct StackSize {
    /// For registers and frames.
    pub values: usize,
    pub machine: usize,
}

pub struct StackSizes {
    pub main: StackSize,
    pub thread: StackSize,
    pub fiber: StackSize,
}

impl StackSize {
    const LEAST_VALUES: usize = 64 << 10;
    const MOST: usize = 1 << 36;

    /// Applies `RUBY_*_VM_STACK_SIZE` and `RUBY_*_MACHINE_STACK_SIZE`. They are scaled, so that a program gets at
    /// least the depth that they give it in CRuby, whose frames are smaller.
    fn configured(self, kind: &str) -> Self {
        let given = |stack: &str, scale: usize| {
            let bytes: usize = std::env::var(format!("RUBY_{kind}_{stack}_STACK_SIZE")).ok()?.trim().parse().ok()?;
            Some(bytes.saturating_mul(scale).min(Self::MOST).next_multiple_of(Self::LEAST_VALUES))
        };
        let values = given("VM", 2).map_or(self.values, |bytes| bytes.max(Self::LEAST_VALUES));
        // Compiled code recurses on the machine stack, so that has to grow with the other.
        let for_compiled_code = if values > self.values { 4 * values } else { 0 };
        Self { values, machine: self.machine.max(for_compiled_code).max(given("MACHINE", 4).unwrap_or(0)) }
    }
}

impl StackSizes {
    pub fn get() -> &'static Self {
        static SIZES: LazyLock<StackSizes> = LazyLock::new(|| {
            // Enough for about 17,000 levels of a small method.
            let thread = StackSize { values: 2 << 20, machine: 16 << 20 }.configured("THREAD");
            let fiber = StackSize { values: 512 << 10, machine: 1 << 20 }.configured("FIBER");
            StackSizes { main: StackSize { machine: thread.machine.max(64 << 20), ..thread }, thread, fiber }
        });
        &SIZES
    }
}

/// So many spares keep whatever pages they have.
const MOST_WARM: usize = 16;
/// A collection can free hundreds of fibers at once, and as many will be made before the next.
const MOST_SPARE: usize = 512;
/// What a spare that is not warm keeps at an end that a stack grows from.
const KEPT_BYTES: usize = 64 << 10;

/// Shared with the contexts and strands, which give their memory back even when they are collected.
#[derive(Default)]
pub(crate) struct Spares {
    regions: RefCell<Vec<Mapping>>,
    machine_stacks: RefCell<Vec<DefaultStack>>,
}

fn keep<T>(spares: &RefCell<Vec<T>>, spare: T, seldom_used: Range<usize>) {
    let mut spares = spares.borrow_mut();
    if (MOST_WARM..MOST_SPARE).contains(&spares.len()) && !seldom_used.is_empty() {
        // SAFETY: the pages belong to the spare, whose contents nothing will read.
        unsafe { libc::madvise(seldom_used.start as *mut libc::c_void, seldom_used.len(), libc::MADV_DONTNEED) };
    }
    if spares.len() < MOST_SPARE {
        spares.push(spare);
    }
}

impl Spares {
    pub fn region(&self, bytes: usize) -> Option<Mapping> {
        let mut spares = self.regions.borrow_mut();
        let found = spares.iter().rposition(|region| region.end() - region.start() == bytes);
        found.map(|index| spares.swap_remove(index)).or_else(|| Mapping::new(bytes))
    }

    pub fn keep_region(&self, region: Mapping) {
        let middle = region.start() + KEPT_BYTES..region.end() - KEPT_BYTES;
        keep(&self.regions, region, middle);
    }

    /// For a fiber.
    pub fn machine_stack(&self) -> std::io::Result<DefaultStack> {
        self.machine_stacks.borrow_mut().pop().map_or_else(|| DefaultStack::new(StackSizes::get().fiber.machine), Ok)
    }

    pub fn keep_machine_stack(&self, stack: DefaultStack) {
        let depths = stack.limit().get()..stack.base().get() - KEPT_BYTES;
        keep(&self.machine_stacks, stack, depths);
    }
}
