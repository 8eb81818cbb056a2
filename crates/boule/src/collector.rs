//! Choosing the collector.

use boule_vm::collector::{Collector, Pools};

#[derive(Clone, Copy, Debug)]
pub enum Choice {
    Boule,
    Mmtk,
}

impl Choice {
    /// `default` is CRuby's name for whichever is built in.
    pub fn named(name: &str, origin: &str) -> Result<Self, String> {
        match name {
            "boule" | "default" => Ok(Self::Boule),
            "mmtk" => Ok(Self::Mmtk),
            _ => Err(format!("unknown collector '{}' in {origin} (choose boule or mmtk)", name.escape_debug())),
        }
    }

    pub fn from_environment() -> Result<Self, String> {
        let name = std::env::var_os("RUBY_GC_LIBRARY").filter(|name| !name.is_empty());
        name.map_or(Ok(Self::Boule), |name| Self::named(&name.to_string_lossy(), "RUBY_GC_LIBRARY"))
    }

    pub fn start(self, most_bytes: Option<usize>) -> Result<&'static dyn Collector, String> {
        Ok(match self {
            Self::Boule => Pools::start(most_bytes).ok_or(crate::NO_MEMORY)?,
            #[cfg(feature = "mmtk")]
            Self::Mmtk => {
                Box::leak(Box::new(boule_mmtk::Mmtk::new(boule_mmtk::Settings::from_environment()?, most_bytes)?))
            }
            #[cfg(not(feature = "mmtk"))]
            Self::Mmtk => return Err("this build leaves MMTk out".into()),
        })
    }
}
