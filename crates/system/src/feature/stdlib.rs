//! Finding the Ruby half of the standard library, which belongs to an installed Ruby 4.0, and Boule's own folder.

use boule_vm::{Gc, Trace, Vm, record, state};
use std::env;
use std::path::{Path, PathBuf};

/// The name of the library's folder under `lib/ruby`.
pub const API_VERSION: &str = "4.0.0";

/// Where things are, as the environment said at start-up.
#[derive(Trace)]
pub struct Installation {
    /// The `lib/ruby` that holds the standard library and the bundled gems, or why there is none.
    #[plain]
    pub library_root: Result<PathBuf, String>,
    /// Where gems and site libraries are installed. It need not exist.
    pub home: PathBuf,
    pub executable: PathBuf,
}
record!(Installation as "installation");
state!(Installation, Process);

impl Default for Installation {
    fn default() -> Self {
        let executable = env::current_exe().unwrap_or_else(|_| "boule".into());
        let data = env::var_os("XDG_DATA_HOME").map(PathBuf::from).filter(|folder| folder.is_absolute());
        let home = data.unwrap_or_else(|| env::home_dir().unwrap_or_else(|| "/".into()).join(".local/share"));
        Self { library_root: find_library_root(&executable), home: home.join("boule"), executable }
    }
}

impl Installation {
    pub fn of(vm: &Vm) -> Gc<Self> {
        vm.state()
    }

    pub fn library(&self) -> Option<PathBuf> {
        self.library_root.as_ref().ok().map(|root| root.join(API_VERSION))
    }

    /// Where the commands of installed gems are, and then those that come with the standard library.
    pub fn command_folders(&self) -> Vec<PathBuf> {
        let prefix = self.library_root.as_ref().ok().and_then(|root| root.parent()?.parent());
        [Some(&*self.home), prefix].into_iter().flatten().map(|prefix| prefix.join("bin")).collect()
    }

    /// Where the linked libraries are said to be, which is `RbConfig`'s `archdir`. It need not exist.
    pub fn native_library(&self) -> PathBuf {
        self.home.join(API_VERSION).join(format!("{}-{}", env::consts::ARCH, env::consts::OS))
    }

    pub fn site_library(&self) -> PathBuf {
        self.home.join("site_ruby").join(API_VERSION)
    }
}

fn holds_library(folder: &Path) -> bool {
    folder.join("rubygems.rb").is_file()
}

/// The `lib/ruby` of the prefix whose `bin` holds this program.
fn root_around(program: &Path) -> Option<PathBuf> {
    Some(program.parent()?.parent()?.join("lib/ruby"))
}

/// What a `ruby` on `PATH` is or, if it is a version manager's shim, may start: the latest version first.
fn programs_behind(ruby: PathBuf) -> Vec<PathBuf> {
    let Some(root) = ruby.parent().filter(|folder| folder.ends_with("shims")).and_then(Path::parent) else {
        return ruby.canonicalize().into_iter().collect();
    };
    let lists = ["versions", "installs/ruby"].into_iter().filter_map(|list| root.join(list).read_dir().ok());
    let mut versions: Vec<PathBuf> = lists.flatten().flatten().map(|version| version.path()).collect();
    versions.sort_by_cached_key(|version| {
        let name = version.file_name().unwrap_or_default().to_string_lossy();
        let numbers: Vec<u32> = name.split(['.', '-']).filter_map(|part| part.parse().ok()).collect();
        std::cmp::Reverse((name.ends_with(crate::identity::VERSION), numbers))
    });
    versions.into_iter().map(|version| version.join("bin/ruby")).collect()
}

fn find_library_root(executable: &Path) -> Result<PathBuf, String> {
    let is_usable = |root: &PathBuf| holds_library(&root.join(API_VERSION));
    if let Some(chosen) = env::var_os("BOULE_STDLIB").filter(|chosen| !chosen.is_empty()) {
        let chosen = Path::new(&chosen).canonicalize().unwrap_or_else(|_| chosen.into());
        let outer = chosen.parent().filter(|_| holds_library(&chosen)).map(Path::to_path_buf);
        let roots = outer.map_or_else(|| vec![chosen.join("lib/ruby"), chosen.clone()], |root| vec![root]);
        let absent = || format!("BOULE_STDLIB is {}, which holds no standard library", chosen.display());
        return roots
            .iter()
            .find(|root| is_usable(root))
            .cloned()
            .ok_or_else(|| refusal(&roots).unwrap_or_else(absent));
    }
    let path = env::var_os("PATH").unwrap_or_default();
    let rubies = env::split_paths(&path).map(|folder| folder.join("ruby")).filter(|ruby| ruby.is_file());
    let programs = [executable.to_path_buf()].into_iter().chain(rubies.flat_map(programs_behind));
    let mut tried = Vec::new();
    for root in programs.filter_map(|program| root_around(&program)) {
        if is_usable(&root) {
            return Ok(root);
        }
        tried.push(root);
    }
    Err(refusal(&tried).unwrap_or_else(|| "Boule found no standard library".into()))
}

/// Names the first library of another version in these folders.
fn refusal(roots: &[PathBuf]) -> Option<String> {
    let mut folders = roots.iter().filter_map(|root| root.read_dir().ok()).flatten().flatten();
    let other = folders.find(|entry| {
        entry.file_name().to_string_lossy().starts_with(|first: char| first.is_ascii_digit())
            && entry.path().join("fileutils.rb").is_file()
    })?;
    let version = other.file_name().to_string_lossy().split('.').take(2).collect::<Vec<_>>().join(".");
    Some(format!("the standard library in {} is Ruby {version}'s, which Boule cannot use", other.path().display()))
}
