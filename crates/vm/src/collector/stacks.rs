//! Stacks as roots. They are scanned conservatively: any word that points into a slot in use keeps it.

use crate::context::{Context, Found};
use crate::frame::{Frame, FramePtr};
use crate::{NIL, Value, Vm};
use boule_bytecode::Liveness;
use boule_heap::{Address, Collection, Slot};
use rustc_hash::FxHashMap;

/// Wipes what a frame will never read, so that a large result that is done with does not linger in it.
fn clear_stale_words(mut frame: FramePtr, known: &mut FxHashMap<Value, Liveness>) {
    (frame.env, frame.notes) =
        (frame.env.filter(|_| frame.is(Frame::HAS_ENV)), frame.notes.filter(|_| frame.is(Frame::HAS_NOTES)));
    let Some(code) = frame.ruby_code() else { return };
    if let Some(site) = frame.inline_site() {
        // SAFETY: the site lists registers of its own frame.
        return unsafe { frame.regs.fill(site.unused.start as usize..site.unused.end as usize, NIL) };
    }
    let (unit, pc) = (&code.unit, frame.position());
    let Some(insn) = unit.insns.get(pc as usize) else { return };
    let liveness = known.entry(code.value()).or_insert_with(|| Liveness::new(unit));
    for reg in code.locals_end..insn.window().unwrap_or(code.registers) {
        if !liveness.is_live(pc, reg.into()) && !unit.rescuing.iter().any(|range| range.reg == reg) {
            // SAFETY: it is one of its code's registers.
            unsafe { frame.regs.set(reg, NIL) };
        }
    }
}

impl Vm {
    /// Finds what the stacks of every context that has run point at. The others' findings still stand.
    pub(super) fn scan_stacks(&self, collection: Collection, resolve: impl Fn(Address) -> Option<Slot>) {
        let mut known = FxHashMap::default();
        let mut contexts = Vec::new();
        for vm in self.realms() {
            contexts.append(&mut vm.realm.contexts_run.write());
            let partly_scanned = vm.realm.contexts_partly_scanned.take().into_iter();
            contexts.extend(partly_scanned.filter(|it| it.is_partly_scanned.replace(false) && !it.has_run.get()));
        }
        for context in contexts {
            let frames = context.suspended_frame().filter(|_| collection == Collection::Major);
            frames.into_iter().flat_map(FramePtr::stack).for_each(|frame| clear_stale_words(frame, &mut known));
            self.scan_context(&context.for_writing(self), &resolve);
        }
    }

    /// The same for a realm that collects alone. `resolve` knows only its young pages, so all must be done again later.
    pub(super) fn scan_own_stacks(&self, resolve: &impl Fn(Address) -> Option<Slot>) {
        for context in self.realm.contexts_run.write().drain(..) {
            self.scan_context(&context.for_writing(self), resolve);
            if !context.is_partly_scanned.replace(true) {
                self.realm.contexts_newly_scanned.write().push(context);
            }
        }
    }

    fn scan_context(&self, context: &Context, resolve: &impl Fn(Address) -> Option<Slot>) {
        context.has_run.set(false);
        context.wiped_below.set(0);
        let mut found = context.found.write();
        found.clear();
        for range in context.ranges_in_use() {
            for address in range.step_by(8) {
                // SAFETY: the range is an aligned part of a stack that is mapped while its context lives.
                Found::gather(&mut found, resolve, unsafe { (address as *const usize).read_volatile() });
            }
        }
    }
}
