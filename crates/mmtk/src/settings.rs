//! What a user can choose, by the variables that CRuby reads.

use std::num::NonZeroUsize;

/// Every worker is woken several times in each collection, so more than this seldom pay.
const MOST_WORKERS_BY_DEFAULT: usize = 8;
const MOST_WORKERS: usize = 1024;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Plan {
    /// Every collection is major.
    Immix,
    /// Generational, by sticky mark bits.
    StickyImmix,
}

impl Plan {
    const ALL: [Self; 2] = [Self::Immix, Self::StickyImmix];

    pub fn name(self) -> &'static str {
        match self {
            Self::Immix => "Immix",
            Self::StickyImmix => "StickyImmix",
        }
    }

    fn named(name: &str) -> Result<Self, String> {
        let plan = Self::ALL.into_iter().find(|plan| plan.name() == name);
        let choices = || Self::ALL.map(Self::name).join(" or ");
        plan.ok_or_else(|| format!("unknown MMTK_PLAN '{}' (choose {})", name.escape_debug(), choices()))
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Settings {
    pub plan: Plan,
    pub workers: usize,
}

/// An empty one counts as unset.
fn variable(name: &str) -> Option<String> {
    std::env::var_os(name).filter(|value| !value.is_empty()).map(|value| value.to_string_lossy().into_owned())
}

fn worker_count(text: &str) -> Result<usize, String> {
    let count = text.parse().ok().filter(|count| (1..=MOST_WORKERS).contains(count));
    count.ok_or_else(|| format!("invalid MMTK_THREADS '{}' (choose from 1 to {MOST_WORKERS})", text.escape_debug()))
}

impl Settings {
    /// The error is one line for the user.
    pub fn from_environment() -> Result<Self, String> {
        let processors = || std::thread::available_parallelism().map_or(1, NonZeroUsize::get);
        Ok(Self {
            plan: variable("MMTK_PLAN").map_or(Ok(Plan::Immix), |name| Plan::named(&name))?,
            workers: match variable("MMTK_THREADS") {
                Some(text) => worker_count(&text)?,
                None => processors().min(MOST_WORKERS_BY_DEFAULT),
            },
        })
    }
}
