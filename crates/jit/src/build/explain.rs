//! Telling the allocation profiler where each object is made, and in a user's words why it is allocated.
//!
//! All of this does nothing unless the VM has a profiler.

use super::Builder;
use super::activation::Activation;
use crate::ir::Id;
use boule_bytecode::Insn;
use boule_heap::Pool;
use boule_vm::Vm;
use boule_vm::class::Body;
use boule_vm::code::{CallSite, Effort};
use boule_vm::frame::Frame;
use boule_vm::profiler::{AllocationPoint, Decision};
use rustc_hash::FxHashMap;

/// What needs a virtual object to be real.
#[derive(Clone, Copy, Default)]
pub enum Need {
    /// The current instruction uses it.
    #[default]
    Use,
    /// It is live across a call.
    Call,
    Loop,
    /// Paths meet, and disagree about it.
    Merge,
}

struct Origin {
    /// The tagged address of an `InlineSite`.
    made_at: u64,
    /// `None` if only the core library's code is in sight.
    decision: Option<Decision>,
}

#[derive(Default)]
pub struct Explanations {
    /// By the virtual object's key.
    origins: FxHashMap<u32, Origin>,
    need: Need,
    /// How many objects are being allocated, each for the one before.
    pub nesting: usize,
}

impl Explanations {
    pub fn into_decisions(self) -> Vec<Decision> {
        self.origins.into_values().filter_map(|origin| origin.decision).collect()
    }
}

/// `Logger#info`, or just `info` if the site calls many methods.
fn callee_of(site: &CallSite) -> String {
    let mut methods = site.targets().filter_map(|target| target.entry.method);
    let only = methods.next().filter(|&first| !site.is_megamorphic() && methods.all(|other| other == first));
    format!("{}{}", only.and_then(boule_vm::backtrace::owner_prefix).unwrap_or_default(), site.name)
}

/// The site that the activation's current instruction calls through.
fn current_site(activation: &Activation) -> Option<&CallSite> {
    use Insn::*;
    let (code, insn) = (&activation.code, activation.code.unit.insns[activation.pc as usize]);
    let index = match insn {
        OptNew { site, .. } if code.sites[site as usize + 1].targets().next().is_some() => site + 1,
        Send { site, .. } | SendForward { site, .. } | OptNew { site, .. } => site,
        SetIndex { site, .. } | Not { site, .. } | IsNil { site, .. } => site,
        _ => insn.as_operator()?.site,
    };
    Some(&code.sites[index as usize])
}

impl Builder<'_> {
    /// Runs `body`, whose allocations are for this need.
    pub fn for_need<T>(&mut self, need: Need, body: impl FnOnce(&mut Self) -> T) -> T {
        let before = std::mem::replace(&mut self.explanations.need, need);
        let result = body(self);
        self.explanations.need = before;
        result
    }

    /// The innermost activation of the program's own code.
    fn program_activation(&self) -> Option<&Activation> {
        self.activations.iter().rfind(|activation| !activation.code.unit.is_core)
    }

    pub fn note_origin(&mut self, key: u32, class_id: u32) {
        if self.vm.has_profiler() {
            let decision = self.program_activation().map(|activation| Decision {
                file: activation.code.unit.file().into(),
                line: activation.code.unit.line_at(activation.pc),
                class_name: self.vm.class_with_id(class_id).real().display_name(self.vm).into(),
                kept_because: None,
            });
            let origin = Origin { made_at: self.inline_site_bits(0..0), decision };
            self.explanations.origins.insert(key, origin);
        }
    }

    /// The address of an [`AllocationPoint`] for allocating this virtual object here, or zero.
    pub fn allocation_point(&mut self, key: u32, pool: Pool) -> u64 {
        let Some(mut origin) = self.explanations.origins.remove(&key) else { return 0 };
        let reason = self.reason(origin.decision.as_ref().map(|decision| &*decision.file));
        if let Some(decision) = &mut origin.decision {
            decision.kept_because.get_or_insert_with(|| reason.clone());
        }
        let point = AllocationPoint { pool, made_at: origin.made_at, reason };
        self.explanations.origins.insert(key, origin);
        self.keep(point)
    }

    /// The same, for a Float that turns out not to fit in a word.
    pub fn boxing_point(&mut self, pool: Pool) -> u64 {
        if !self.vm.has_profiler() {
            return 0;
        }
        let made_at = self.inline_site_bits(0..0);
        self.keep(AllocationPoint { pool, made_at, reason: "too large or too small to be an immediate".into() })
    }

    /// Calls a runtime function that needs no frame, but allocates: a profiler reads the frame then.
    pub fn call_allocating(&mut self, function: *const (), arguments: &[Id]) -> Id {
        if self.vm.has_profiler() {
            let site = self.inline_site(0..0, false);
            self.store(self.frame, std::mem::offset_of!(Frame, pc), site);
            self.store(self.vm_pointer, Vm::FRAME_OFFSET, self.frame);
        }
        self.call_runtime(function, arguments)
    }

    /// For an object that was made in `file`.
    fn reason(&self, file: Option<&str>) -> String {
        if self.keeps_allocations {
            return "--jit-keep-allocations is on".into();
        }
        let Some(activation) = self.program_activation() else {
            return format!("made by {}, which was not inlined", self.compiled.code.unit.label());
        };
        let (unit, line) = (&activation.code.unit, activation.code.unit.line_at(activation.pc));
        let at = match unit.file().rsplit('/').next() {
            Some(name) if file != Some(unit.file()) => format!("at {name}:{line}"),
            _ => format!("at line {line}"),
        };
        let callee = current_site(activation).map(callee_of);
        let reason = match (self.explanations.need, callee) {
            (Need::Loop, _) => format!("in use across the iterations of a loop {at}"),
            (Need::Merge, _) => format!("one of several values where branches meet {at}"),
            (Need::Call, Some(callee)) => format!("still in use after the call to {callee} {at}"),
            (Need::Call, None) => format!("still in use after a call {at}"),
            (Need::Use, Some(callee)) if self.top().code.unit.is_core => format!("needed by {callee} {at}"),
            (Need::Use, _) => self.use_by_instruction(activation, &at),
        };
        if self.explanations.nesting > 1 { format!("held by an object that is {reason}") } else { reason }
    }

    fn use_by_instruction(&self, activation: &Activation, at: &str) -> String {
        use Insn::*;
        let code = activation.code;
        let not_inlined = match self.compiled.effort {
            Effort::Quick => "which was not hot enough to inline",
            Effort::Thorough => "which was not inlined",
        };
        if let Some(site) = current_site(activation) {
            return match site
                .targets()
                .next()
                .and_then(|target| target.entry.method)
                .as_ref()
                .map(|method| &method.body)
            {
                Some(Body::Writer(name)) => format!("stored in {name} {at}"),
                Some(Body::Ruby { .. } | Body::Proc(_)) => format!("passed to {} {at}, {not_inlined}", callee_of(site)),
                _ => format!("passed to {} {at}", callee_of(site)),
            };
        }
        match code.unit.insns[activation.pc as usize] {
            SetField { site, .. } => format!("stored in {} {at}", code.fields[site as usize].name),
            SetGlobal { name, .. } => format!("stored in {} {at}", code.name(name)),
            SetOuter { .. } => format!("stored in a variable outside its block {at}"),
            Return { .. } if code.block_depth.get() > 0 => format!("returned by a block {at}, which was not inlined"),
            Return { .. } => format!("returned by {} {at}, which was not inlined", code.unit.label()),
            ReturnFromBlock { .. } | Break { .. } => format!("returned out of a block {at}"),
            Yield { .. } => format!("yielded {at} to a block that was not inlined"),
            InvokeSuper { .. } | InvokeSuperForward { .. } => format!("passed to super {at}, {not_inlined}"),
            ToString { .. } | Interpolate { .. } => format!("interpolated {at}"),
            ArrayPush { .. } | ArraySplat { .. } | Splat { .. } | Destructure { .. } => format!("part of a splat {at}"),
            NewHash { .. } | HashInsert { .. } | HashSplat { .. } => format!("stored in a Hash {at}"),
            _ if self.depth() == 0 && self.is_captured() => format!("stored {at} in a variable that a Proc can see"),
            _ => format!("needed {at}"),
        }
    }
}
