//! Whose code a file is, and a profile's totals by gem and by the user's own lines.

use crate::Sources;
use boule_vm::profiler::{Profile, Totals};
use indexmap::IndexMap;
use std::path::{Component, Path, PathBuf};
use std::rc::Rc;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Owner {
    User,
    /// By the name of its folder.
    Gem(String),
    StandardLibrary,
    Boule,
}

impl Owner {
    pub fn name(&self) -> &str {
        match self {
            Self::User => "(your code)",
            Self::Gem(name) => name,
            Self::StandardLibrary => "(standard library)",
            Self::Boule => "(Boule)",
        }
    }
}

fn name_of(folder: &Path) -> Owner {
    Owner::Gem(folder.file_name().unwrap_or(folder.as_os_str()).to_string_lossy().into())
}

/// The innermost folder that is directly inside one of this name.
pub(crate) fn folder_in<'a>(path: &'a Path, parent: &str) -> Option<&'a Path> {
    path.ancestors().skip(1).find(|folder| folder.parent().is_some_and(|outer| outer.ends_with(parent)))
}

impl Sources {
    /// Without `.` and `..`, and without asking the file system.
    pub(crate) fn full_path(&self, file: &str) -> PathBuf {
        let mut path = PathBuf::new();
        for component in self.folder.join(file).components() {
            match component {
                Component::ParentDir => _ = path.pop(),
                _ => path.push(component),
            }
        }
        path
    }

    pub fn owner_of(&self, file: &str) -> Owner {
        if let Some((evaluating, _line)) = file.strip_prefix("(eval at ").and_then(|place| place.rsplit_once(':')) {
            return self.owner_of(evaluating);
        }
        if file == "boule" || file.starts_with("<internal:") {
            return Owner::Boule;
        }
        let path = self.full_path(file);
        if self.library.as_ref().is_some_and(|library| path.starts_with(library)) {
            return Owner::StandardLibrary;
        }
        let within_project = self.projects.iter().find_map(|project| path.strip_prefix(project).ok());
        match (folder_in(within_project.unwrap_or(&path), "gems"), within_project) {
            (Some(gem), _) => name_of(gem),
            (None, Some(_)) => Owner::User,
            // A checkout on the load path.
            (None, None) => {
                let library = path.ancestors().find(|folder| folder.ends_with("lib"));
                name_of(library.unwrap_or(&path).parent().unwrap_or(&path))
            }
        }
    }

    /// As short as it can be while still telling which file it is.
    pub fn short_name<'a>(&self, file: &'a str) -> &'a str {
        let within = |folder: &Path| Path::new(file).strip_prefix(folder).ok()?.to_str();
        let short = match self.owner_of(file) {
            Owner::Gem(name) => {
                let start = file.find(&format!("/{name}/lib/")).or_else(|| file.rfind(&format!("/{name}/")));
                start.map(|start| &file[start + 1..])
            }
            Owner::User => within(&self.folder),
            Owner::StandardLibrary => self.library.as_deref().and_then(|library| within(library.parent()?.parent()?)),
            Owner::Boule => None,
        };
        short.unwrap_or(file)
    }
}

/// All that was allocated while one line was the innermost of the user's.
pub struct Line {
    pub file: Rc<str>,
    pub number: i32,
    pub totals: Totals,
    /// Whose code made the most bytes of that.
    pub mostly_in: Owner,
}

/// Both lists have the most bytes first.
pub struct Summary {
    /// By whose line made the object.
    pub gems: Vec<(Owner, Totals)>,
    pub lines: Vec<Line>,
    /// With none of the user's code on the stack.
    pub elsewhere: Totals,
    /// For each of the profile's sites.
    pub site_owners: Vec<Owner>,
}

impl Summary {
    pub fn of(profile: &Profile, sources: &Sources) -> Self {
        let mut known = IndexMap::new();
        let mut owner_of = |file: &Rc<str>| known.entry(file.clone()).or_insert_with(|| sources.owner_of(file)).clone();
        let site_owners: Vec<Owner> = profile.sites.iter().map(|site| owner_of(&site.file)).collect();
        let is_users: Vec<bool> = profile.places.iter().map(|place| owner_of(&place.file) == Owner::User).collect();

        let (mut gems, mut elsewhere) = (IndexMap::<&Owner, Totals>::new(), Totals::default());
        let mut lines = IndexMap::<_, (Totals, IndexMap<&Owner, u64>)>::new();
        for stack in &profile.stacks {
            let owner = &site_owners[stack.site];
            *gems.entry(owner).or_default() += stack.totals;
            match stack.places.iter().find(|&&place| is_users[place as usize]) {
                None => elsewhere += stack.totals,
                Some(&place) => {
                    let place = &profile.places[place as usize];
                    let (totals, by_owner) = lines.entry((&place.file, place.line)).or_default();
                    *totals += stack.totals;
                    *by_owner.entry(owner).or_default() += stack.totals.bytes;
                }
            }
        }
        gems.sort_by(|_, totals, _, other| other.bytes.cmp(&totals.bytes));
        lines.sort_by(|_, (totals, _), _, (other, _)| other.bytes.cmp(&totals.bytes));
        let lines = lines.into_iter().map(|((file, number), (totals, by_owner))| {
            let most = by_owner.into_iter().max_by_key(|&(_, bytes)| bytes);
            Line { file: file.clone(), number, totals, mostly_in: most.map_or(Owner::User, |(owner, _)| owner.clone()) }
        });
        let (gems, lines) =
            (gems.into_iter().map(|(owner, totals)| (owner.clone(), totals)).collect(), lines.collect());
        Self { gems, lines, elsewhere, site_owners }
    }
}
