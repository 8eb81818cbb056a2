//! Finding the text of a profile's sites.

use boule_system::program::Script;
use boule_vm::profiler::Site;
use std::collections::HashMap;
use std::path::PathBuf;

/// Generated code can have lines of any length.
const LONGEST_LINE: usize = 200;

pub struct Sources {
    /// What the profile is of.
    pub title: String,
    /// Relative names start here, wherever the program has gone since.
    folder: PathBuf,
    /// The main script's name and text, which need not be in a file.
    script: Option<(String, Vec<u8>)>,
}

impl Sources {
    pub fn new(title: &str, script: Option<&Script>) -> Self {
        Self {
            title: title.into(),
            folder: std::env::current_dir().unwrap_or_default(),
            script: script.map(|script| (script.name.clone(), script.source.clone())),
        }
    }

    fn lines_of(&self, file: &str) -> Vec<String> {
        let text = match &self.script {
            Some((name, text)) if name == file => text.clone(),
            // `eval` can give any name, and reading a pipe or a device might never end.
            _ => Some(self.folder.join(file))
                .filter(|path| path.is_file())
                .and_then(|path| std::fs::read(path).ok())
                .unwrap_or_default(),
        };
        String::from_utf8_lossy(&text).lines().map(|line| line.trim().chars().take(LONGEST_LINE).collect()).collect()
    }

    /// The line of each site, or an empty one.
    pub fn excerpts(&self, sites: &[Site]) -> Vec<String> {
        let mut files = HashMap::new();
        let excerpt = |site: &Site| {
            let lines = files.entry(site.file.clone()).or_insert_with(|| self.lines_of(&site.file));
            lines.get(usize::try_from(site.line).ok()?.checked_sub(1)?).cloned()
        };
        sites.iter().map(excerpt).map(Option::unwrap_or_default).collect()
    }
}
