//! Where a profile's files are, and the text of their lines.

use crate::owners::folder_in;
use boule_system::feature::stdlib::Installation;
use boule_system::program::Script;
use boule_vm::Vm;
use std::collections::HashMap;
use std::path::PathBuf;

/// Generated code can have lines of any length.
const LONGEST_LINE: usize = 200;

pub struct Sources {
    /// What the profile is of.
    pub title: String,
    /// Relative names start here, wherever the program has gone since.
    pub(crate) folder: PathBuf,
    /// The folders that hold the user's own code.
    pub(crate) projects: Vec<PathBuf>,
    pub(crate) library: Option<PathBuf>,
    /// The main script's name and text, which need not be in a file.
    script: Option<(String, Vec<u8>)>,
}

impl Sources {
    /// `starter` is the file that the profile begins in.
    pub fn new(vm: &Vm, title: &str, starter: &str, script: Option<&Script>) -> Self {
        let folder = std::env::current_dir().unwrap_or_default();
        let script = script.map(|script| (script.name.clone(), script.source.clone()));
        let library = Installation::of(vm).library();
        let mut sources = Self { title: title.into(), projects: vec![folder.clone()], folder, library, script };
        let mut project = sources.full_path(starter);
        project.pop();
        if project.ends_with("bin") || project.ends_with("exe") {
            project.pop();
        }
        if folder_in(&project.join("_"), "gems").is_none() {
            sources.projects.push(project);
        }
        sources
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

    /// The text of each line, or an empty one.
    pub fn excerpts<'a>(&self, lines: impl Iterator<Item = (&'a str, i32)>) -> Vec<String> {
        let mut files = HashMap::new();
        let excerpt = |(file, number): (&'a str, i32)| {
            let lines = files.entry(file).or_insert_with(|| self.lines_of(file));
            lines.get(usize::try_from(number).ok()?.checked_sub(1)?).cloned()
        };
        lines.map(excerpt).map(Option::unwrap_or_default).collect()
    }
}
