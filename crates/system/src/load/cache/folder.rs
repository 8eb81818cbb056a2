//! The cache's files. They are private to one user, appear whole or not at all, and are spread over *shelves*, each of
//! which loses its oldest when it is full.

use nix::unistd::{geteuid, getuid};
use std::fs::{self, DirBuilder, File, Metadata};
use std::hash::{BuildHasher, RandomState};
use std::io::{self, ErrorKind, Read, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::{env, process};

const SHELVES: usize = 64;
const SHELF_BYTES: u64 = 4 << 20;
/// What a process may add to a shelf before it looks again at how full that is. A shelf is trimmed to leave this much room.
const ALLOWANCE: u64 = SHELF_BYTES / 4;
const BLOCK_BYTES: u64 = 4096;
/// In hexadecimal digits.
const NAME_LENGTH: usize = 32;

pub struct Folder {
    path: PathBuf,
    /// The user for whom it has been found to be private.
    checked_for: Option<u32>,
    /// Cleared by the first write that fails.
    is_writable: bool,
    allowances: [u64; SHELVES],
}

fn is_private(metadata: &Metadata, user: u32) -> bool {
    metadata.uid() == user && metadata.mode() & 0o077 == 0
}

/// Makes at most `levels` folders, and none in another user's, as `sudo` would otherwise leave them there.
fn make_private_folder(path: &Path, levels: usize, user: u32) -> io::Result<()> {
    let parent = path.parent().ok_or(ErrorKind::NotFound)?;
    if levels > 1 && !parent.exists() {
        make_private_folder(parent, levels - 1, user)?;
    }
    let parent = parent.metadata()?;
    let is_for_anyone = parent.mode() & libc::S_ISVTX != 0;
    if parent.uid() != user && !is_for_anyone {
        return Err(ErrorKind::PermissionDenied.into());
    }
    match DirBuilder::new().mode(0o700).create(path) {
        Err(error) if error.kind() == ErrorKind::AlreadyExists => Ok(()),
        result => result,
    }
}

/// Removes the oldest entries, until there is room for [`ALLOWANCE`]. What a writer has abandoned counts as one.
fn trim(shelf: &Path) -> io::Result<()> {
    let mut entries = Vec::new();
    for entry in shelf.read_dir()? {
        let entry = entry?;
        let name = entry.file_name();
        let is_ours =
            name.as_encoded_bytes().get(..NAME_LENGTH).is_some_and(|name| name.iter().all(u8::is_ascii_hexdigit));
        // Another process may be trimming too.
        if let Some(metadata) = is_ours.then(|| entry.metadata().ok()).flatten() {
            entries.push((metadata.modified()?, metadata.len().next_multiple_of(BLOCK_BYTES), name));
        }
    }
    entries.sort_unstable();
    let mut total: u64 = entries.iter().map(|&(_, bytes, _)| bytes).sum();
    for (_, bytes, name) in entries {
        if total + ALLOWANCE <= SHELF_BYTES {
            break;
        }
        match fs::remove_file(shelf.join(name)) {
            Err(error) if error.kind() != ErrorKind::NotFound => return Err(error),
            _ => total -= bytes,
        }
    }
    Ok(())
}

/// Writing past this limit would bring a signal.
fn may_write(bytes: u64) -> bool {
    nix::sys::resource::getrlimit(nix::sys::resource::Resource::RLIMIT_FSIZE).is_ok_and(|(limit, _)| bytes <= limit)
}

impl Folder {
    /// `None` if there is to be no cache.
    pub fn from_environment() -> Option<Self> {
        let absolute = |name| env::var_os(name).map(PathBuf::from).filter(|path| path.is_absolute());
        let path = match env::var_os("BOULE_BYTECODE_CACHE").filter(|chosen| !chosen.is_empty()) {
            Some(chosen) if chosen == "off" => return None,
            Some(chosen) => std::path::absolute(chosen).ok()?,
            None => {
                absolute("XDG_CACHE_HOME").or_else(|| Some(absolute("HOME")?.join(".cache")))?.join("boule/bytecode")
            }
        };
        Some(Self { path, checked_for: None, is_writable: true, allowances: [0; SHELVES] })
    }

    /// The user whom the process runs as, if the folder is that user's alone.
    fn user(&mut self) -> Option<u32> {
        let user = geteuid().as_raw();
        if self.checked_for != Some(user) {
            let is_usable = self.path.metadata().is_ok_and(|folder| folder.is_dir() && is_private(&folder, user));
            self.checked_for = (is_usable && getuid().as_raw() == user).then_some(user);
        }
        self.checked_for
    }

    fn shelf(&self, name: u128) -> PathBuf {
        self.path.join(format!("{:02x}", name as usize % SHELVES))
    }

    pub fn read(&mut self, name: u128) -> Option<Vec<u8>> {
        let (user, path) = (self.user()?, self.shelf(name).join(format!("{name:032x}")));
        let mut file = File::options().read(true).custom_flags(libc::O_NOFOLLOW | libc::O_NONBLOCK).open(path).ok()?;
        let metadata = file.metadata().ok().filter(|file| file.is_file() && is_private(file, user))?;
        let mut entry = vec![0; Some(metadata.len()).filter(|&bytes| bytes <= ALLOWANCE)? as usize];
        file.read_exact(&mut entry).ok().map(|()| entry)
    }

    pub fn write(&mut self, name: u128, entry: &[u8]) {
        let bytes = (entry.len() as u64).next_multiple_of(BLOCK_BYTES);
        if self.is_writable && bytes <= ALLOWANCE && may_write(bytes) {
            self.is_writable = self.make_room(name, bytes).and_then(|()| self.put(name, entry)).is_ok();
        }
    }

    fn make_room(&mut self, name: u128, bytes: u64) -> io::Result<()> {
        if self.user().is_none() {
            make_private_folder(&self.path, 3, geteuid().as_raw())?;
        }
        let (user, shelf) = (self.user().ok_or(ErrorKind::PermissionDenied)?, self.shelf(name));
        let allowance = &mut self.allowances[name as usize % SHELVES];
        if *allowance < bytes {
            make_private_folder(&shelf, 1, user)?;
            trim(&shelf)?;
            *allowance = ALLOWANCE;
        }
        *allowance -= bytes;
        Ok(())
    }

    fn put(&self, name: u128, entry: &[u8]) -> io::Result<()> {
        let path = self.shelf(name).join(format!("{name:032x}"));
        // Process ids repeat in containers, and a forked child has its parent's random keys.
        let unfinished = path.with_extension(RandomState::new().hash_one(process::id()).to_string());
        let mut file = File::options().write(true).create_new(true).mode(0o600).open(&unfinished)?;
        let result = file.write_all(entry).and_then(|()| fs::rename(&unfinished, path));
        result.or_else(|error| fs::remove_file(&unfinished).and(Err(error)))
    }
}
