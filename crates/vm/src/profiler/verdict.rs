//! Why a site's objects had to exist, or that they did not.
//!
//! A site may be compiled many times, alone and inlined, quickly and thoroughly. So its verdict rests on evidence:
//! it is removed if some code removes it, and no sample since that code was installed shows otherwise.

use super::Clock;
use super::stacks::{Name, Stacks};
use crate::Vm;
use boule_heap::Pool;
use rustc_hash::FxHashMap;
use std::rc::Rc;

/// A file, a line and a class.
pub(super) type SiteKey = (Rc<str>, i32, Rc<str>);

/// A place where compiled code allocates inline.
pub struct AllocationPoint {
    pub pool: Pool,
    /// The tagged address of the `InlineSite` where the program makes the object, which may be well before.
    pub made_at: u64,
    pub reason: String,
}

/// What one compilation did with one place that makes an object.
pub struct Decision {
    pub file: Rc<str>,
    pub line: i32,
    pub class_name: Rc<str>,
    /// Why some path allocates it.
    pub kept_because: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// Only the interpreter made these objects.
    NotCompiled,
    Removed,
    Kept(String),
}

/// Why a sample was allocated.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Reason {
    /// In the optimiser's words.
    Escaped(Name),
    /// By the native method with this label, or by interpolation or an operator.
    MadeBy(Name),
    /// By a function that compiled code called.
    Runtime,
    /// A buffer, and the native method that asked for it.
    Spill(Option<Name>),
}

/// The samples of one site that have one reason.
#[derive(Clone, Copy, Default)]
pub(super) struct Evidence {
    pub bytes: u64,
    pub latest: Clock,
}

#[derive(Default)]
struct History {
    removed_at: Option<Clock>,
    kept_because: Option<String>,
}

#[derive(Default)]
pub(super) struct Decisions {
    /// By the id of code that is not yet installed.
    pending: FxHashMap<u32, Vec<Decision>>,
    sites: FxHashMap<SiteKey, History>,
}

impl Decisions {
    pub fn removed_since(&self, start: Clock) -> impl Iterator<Item = &SiteKey> {
        self.sites.iter().filter(move |(_, history)| history.removed_at >= Some(start)).map(|(site, _)| site)
    }

    pub fn verdict(&self, site: &SiteKey, evidence: &FxHashMap<Reason, Evidence>, stacks: &Stacks) -> Verdict {
        let history = self.sites.get(site);
        let removed_at = history.and_then(|history| history.removed_at);
        let recent = evidence.iter().filter(|(_, evidence)| Some(evidence.latest) > removed_at);
        // That an object spilled says less than why it was made, but its buffers count for the method that made it.
        let weightiest = recent.max_by_key(|&(&reason, own)| match reason {
            Reason::Spill(_) => (false, own.bytes, own.latest),
            Reason::MadeBy(method) => {
                let buffers = evidence.get(&Reason::Spill(Some(method)));
                (true, own.bytes + buffers.map_or(0, |buffers| buffers.bytes), own.latest)
            }
            _ => (true, own.bytes, own.latest),
        });
        let words = weightiest.map(|(&reason, _)| match reason {
            Reason::Escaped(words) => stacks.text(words).to_string(),
            Reason::MadeBy(method) => format!("made by {}", stacks.text(method)),
            Reason::Runtime => "made in a way that is never removed".into(),
            Reason::Spill(_) => "its contents do not fit its slot".into(),
        });
        match (words, removed_at) {
            (Some(words), Some(_)) => Verdict::Kept(format!("{words}; others here are removed")),
            (Some(words), None) => Verdict::Kept(words),
            (None, Some(_)) => Verdict::Removed,
            (None, None) => {
                history.and_then(|history| history.kept_because.clone()).map_or(Verdict::NotCompiled, Verdict::Kept)
            }
        }
    }
}

impl Vm {
    /// They count once the code with this id is installed.
    pub fn note_decisions(&self, compiled: u32, decisions: Vec<Decision>) {
        if let Some(mut profiler) = self.profiler() {
            profiler.decisions.pending.insert(compiled, decisions);
        }
    }

    pub(crate) fn settle_decisions(&self, compiled: u32, is_installed: bool) {
        let mut borrowed = self.profiler();
        let Some(profiler) = borrowed.as_deref_mut() else { return };
        let decisions = profiler.decisions.pending.remove(&compiled).filter(|_| is_installed);
        for Decision { file, line, class_name, kept_because } in decisions.into_iter().flatten() {
            let history = profiler.decisions.sites.entry((file, line, class_name)).or_default();
            match kept_because {
                Some(_) => history.kept_because = kept_because,
                None => history.removed_at = Some(profiler.clock),
            }
        }
    }
}
