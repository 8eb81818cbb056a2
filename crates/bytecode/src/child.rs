//! The units inside a unit.

use crate::{SharedUnit, Source};
use std::sync::{Arc, OnceLock};

pub enum Child {
    /// A block or a module's body, which is decoded with the unit around it.
    Inline(SharedUnit),
    Method(LazyUnit),
}

impl Child {
    pub fn unit(&self) -> &SharedUnit {
        match self {
            Self::Inline(unit) => unit,
            Self::Method(method) => method.unit(),
        }
    }
}

/// A method's unit, which is decoded when it is first asked for: most of those that a program loads never run.
#[derive(Clone)]
pub struct LazyUnit(Arc<Encoded>);

struct Encoded {
    source: Arc<Source>,
    /// Where it is among the source's methods.
    start: u32,
    uses_block: bool,
    decoded: OnceLock<SharedUnit>,
}

impl LazyUnit {
    pub(crate) fn new(source: Arc<Source>, start: u32, uses_block: bool) -> Self {
        Self(Arc::new(Encoded { source, start, uses_block, decoded: OnceLock::new() }))
    }

    pub fn uses_block(&self) -> bool {
        self.0.uses_block
    }

    pub fn source(&self) -> &Arc<Source> {
        &self.0.source
    }

    pub fn is_core(&self) -> bool {
        self.0.source.is_core
    }

    pub fn unit(&self) -> &SharedUnit {
        let Encoded { source, start, decoded, .. } = &*self.0;
        decoded.get_or_init(|| crate::decode::group(source, &source.methods()[*start as usize..]))
    }
}
