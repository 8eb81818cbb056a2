//! Adding samples up, by stack and by site.

use super::stacks::{Name, Place, StackId, Stacks};
use super::verdict::{Decisions, Evidence, Reason, SiteKey, Verdict};
use super::{Clock, Sample};
use crate::PoolStatistics;
use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};
use std::rc::Rc;

/// Estimates. Bytes are those of slots and of buffers.
#[derive(Clone, Copy, Debug, Default)]
pub struct Totals {
    /// Only those that programs can see.
    pub objects: u64,
    pub bytes: u64,
    /// Alive at the first collection after their allocation.
    pub surviving_bytes: u64,
    /// The part of the objects' slots that held nothing at that collection.
    pub wasted_bytes: u64,
    /// Buffers, for contents that did not fit their slot or their last buffer.
    pub spills: u64,
}

impl std::ops::AddAssign for Totals {
    fn add_assign(&mut self, other: Self) {
        self.objects += other.objects;
        self.bytes += other.bytes;
        self.surviving_bytes += other.surviving_bytes;
        self.wasted_bytes += other.wasted_bytes;
        self.spills += other.spills;
    }
}

impl Totals {
    /// From 0 to 1.
    pub fn survived(&self) -> f64 {
        self.surviving_bytes as f64 / self.bytes.max(1) as f64
    }
}

/// The allocations of one class on one line.
#[derive(Clone, Debug)]
pub struct Site {
    pub file: Rc<str>,
    pub line: i32,
    pub class_name: Rc<str>,
    pub totals: Totals,
    pub verdict: Verdict,
}

/// The allocations of one class with one stack.
#[derive(Clone, Debug)]
pub struct StackTotals {
    /// Indices into [`Profile::places`], innermost first.
    pub places: Vec<u32>,
    /// An index into [`Profile::sites`].
    pub site: usize,
    pub totals: Totals,
}

#[derive(Clone, Debug, Default)]
pub struct Profile {
    /// The most bytes first.
    pub sites: Vec<Site>,
    pub stacks: Vec<StackTotals>,
    pub places: Vec<Place>,
    pub totals: Totals,
    pub samples: u64,
    /// At the end.
    pub pools: Vec<PoolStatistics>,
}

pub(super) struct Recording {
    pub id: u64,
    started_at: Clock,
    samples: u64,
    totals: IndexMap<(StackId, Name), Totals, FxBuildHasher>,
    evidence: FxHashMap<(StackId, Name, Reason), Evidence>,
}

impl Recording {
    pub fn new(id: u64, started_at: Clock) -> Self {
        Self { id, started_at, samples: 0, totals: IndexMap::default(), evidence: FxHashMap::default() }
    }

    pub fn add(&mut self, sample: &Sample, class: Name, totals: Totals) {
        if sample.taken_at < self.started_at {
            return;
        }
        self.samples += 1;
        *self.totals.entry((sample.stack, class)).or_default() += totals;
        if let Some(reason) = sample.reason {
            let evidence = self.evidence.entry((sample.stack, class, reason)).or_default();
            *evidence = Evidence { bytes: evidence.bytes + totals.bytes, latest: sample.taken_at };
        }
    }

    pub fn finish(self, stacks: &Stacks, decisions: &Decisions) -> Profile {
        let site_of = |stack: StackId, class: Name| -> SiteKey {
            let place = stacks.path(stack).next().map(|index| &stacks.places[index as usize]);
            let (file, line) = place.map_or_else(|| ("boule".into(), 0), |place| (place.file.clone(), place.line));
            (file, line, stacks.text(class))
        };
        let mut sites = IndexMap::<SiteKey, (Totals, FxHashMap<Reason, Evidence>), FxBuildHasher>::default();
        let mut all = Totals::default();
        for (&(stack, class), &totals) in &self.totals {
            sites.entry(site_of(stack, class)).or_default().0 += totals;
            all += totals;
        }
        for (&(stack, class, reason), more) in &self.evidence {
            let evidence = sites.entry(site_of(stack, class)).or_default().1.entry(reason).or_default();
            *evidence = Evidence { bytes: evidence.bytes + more.bytes, latest: evidence.latest.max(more.latest) };
        }
        for site in decisions.removed_since(self.started_at) {
            sites.entry(site.clone()).or_default();
        }
        sites
            .sort_by(|key, (totals, _), other_key, (other, _)| other.bytes.cmp(&totals.bytes).then(key.cmp(other_key)));

        let by_stack = self.totals.iter().map(|(&(stack, class), &totals)| StackTotals {
            places: stacks.path(stack).collect(),
            site: sites.get_index_of(&site_of(stack, class)).expect("every stack's site was added"),
            totals,
        });
        let by_site = sites.iter().map(|(key, (totals, evidence))| {
            let (file, line, class_name) = key.clone();
            Site { file, line, class_name, totals: *totals, verdict: decisions.verdict(key, evidence, stacks) }
        });
        Profile {
            sites: by_site.collect(),
            stacks: by_stack.collect(),
            places: stacks.places.iter().cloned().collect(),
            totals: all,
            samples: self.samples,
            pools: Vec::new(),
        }
    }
}
