//! Allocation profiles for users: `Boule.profile_allocations`, and the reports. The VM does the recording.

mod api;
mod html;
mod owners;
mod pprof;
mod sources;
mod text;

pub use api::install;
pub use sources::Sources;
pub use text::table;

use boule_vm::profiler::{Profile, Verdict};
use std::io;
use std::path::Path;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Html,
    Pprof,
}

impl Format {
    /// Other names are refused, so that a slip cannot overwrite a script.
    pub fn of(path: &Path) -> Result<Self, String> {
        match path.as_os_str().as_encoded_bytes() {
            name if name.ends_with(b".html") => Ok(Self::Html),
            name if name.ends_with(b".pb.gz") => Ok(Self::Pprof),
            _ => Err(format!("the name of a profile must end in .html or .pb.gz: '{}'", path.display())),
        }
    }

    pub fn write(self, path: &Path, profile: &Profile, sources: &Sources) -> io::Result<()> {
        let contents = match self {
            Self::Html => html::page(profile, sources).into_bytes(),
            Self::Pprof => pprof::encode(profile, sources)?,
        };
        std::fs::write(path, contents)
    }
}

fn verdict_in_words(verdict: &Verdict) -> String {
    match verdict {
        Verdict::NotCompiled => "not compiled".into(),
        Verdict::Removed => "removed".into(),
        Verdict::Kept(reason) => format!("kept: {reason}"),
    }
}
