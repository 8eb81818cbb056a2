//! What running a script takes besides its unit, so that a binary does all that its source would.

use serde::{Deserialize, Serialize};
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::sync::Arc;

#[derive(Clone, Serialize, Deserialize)]
pub struct Origin {
    /// `None` if the script has only its name.
    pub real_path: Option<Vec<u8>>,
    /// Tells whether the file is still the one that was compiled.
    pub source_checksum: u32,
    pub frozen_string_literal: Option<bool>,
    pub names_top_level_binding: bool,
    /// The line and message of each, and whether it is only for `$VERBOSE`.
    pub warnings: Vec<(i32, String, bool)>,
    /// What the outermost unit was loaded from.
    #[serde(skip)]
    pub image: Arc<[u8]>,
    /// This process has shown the warnings.
    #[serde(skip)]
    pub has_warned: bool,
}

impl Origin {
    pub fn real_path(&self) -> Option<&Path> {
        self.real_path.as_deref().map(|bytes| Path::new(OsStr::from_bytes(bytes)))
    }
}
