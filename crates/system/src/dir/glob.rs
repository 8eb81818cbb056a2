//! Finding the paths that a shell pattern matches.

use crate::errno::os_error;
use crate::file::fnmatch::{CASEFOLD, DOTMATCH, NOESCAPE, expand_braces, first_braces, matches_name};
use crate::io::with_room;
use crate::path::{FilePath, os_path};
use crate::thread;
use boule_vm::{Array, Nilable, Result, Value, Vm, method};
use libc::{EACCES, ELOOP, ENAMETOOLONG, ENOENT, ENOTDIR, EPERM};
use std::io;
use std::os::unix::ffi::OsStringExt;
use std::path::PathBuf;

struct Search {
    base: PathBuf,
    has_base: bool,
    flags: i32,
    found: Vec<Vec<u8>>,
}

impl Search {
    fn locate(&self, path: &[u8]) -> PathBuf {
        self.base.join(os_path(path))
    }

    /// Each name, and whether it is a directory's. One that is absent or forbidden has none.
    fn children(&self, vm: &mut Vm, directory: &[u8]) -> Result<Vec<(Vec<u8>, bool)>> {
        let describe = |entry: std::fs::DirEntry| {
            (entry.file_name().into_vec(), entry.file_type().is_ok_and(|kind| kind.is_dir()))
        };
        let list =
            || self.locate(directory).read_dir()?.map(|entry| entry.map(describe)).collect::<io::Result<Vec<_>>>();
        let listed = with_room(vm, |vm| thread::blocking_call(vm, list))?;
        listed.or_else(|error| match error.raw_os_error() {
            Some(ENOENT | ENOTDIR | EACCES | EPERM | ELOOP | ENAMETOOLONG) => Ok(Vec::new()),
            _ => Err(os_error(vm, &error, &format!(" - {}", os_path(directory).display()))),
        })
    }

    /// The pattern up to its first slash outside braces and brackets, and what follows that.
    fn split<'a>(&self, pattern: &'a [u8]) -> (&'a [u8], Option<&'a [u8]>) {
        let mut at = 0;
        while let Some(rest @ [byte, ..]) = pattern.get(at..) {
            let last = match byte {
                b'/' => return (&pattern[..at], Some(&rest[1..])),
                b'\\' if self.flags & NOESCAPE == 0 && !rest.starts_with(b"\\/") => Some(1),
                b'{' => first_braces(rest, self.flags).and_then(|mut marks| marks.pop()),
                b'[' => memchr::memchr(b']', rest),
                _ => None,
            };
            at += 1 + last.unwrap_or(0);
        }
        (pattern, None)
    }

    /// The name that a piece of pattern without wildcards stands for.
    fn plain_name(&self, piece: &[u8]) -> Option<Vec<u8>> {
        let (mut name, mut bytes) = (Vec::new(), piece.iter());
        while let Some(byte) = bytes.next() {
            name.push(match byte {
                b'*' | b'?' | b'[' => return None,
                b'\\' if self.flags & NOESCAPE == 0 => match bytes.next() {
                    Some(&escaped) => escaped,
                    None => break,
                },
                _ => *byte,
            });
        }
        Some(name)
    }

    /// Matches `rest` at every depth.
    fn descend(&mut self, vm: &mut Vm, directory: &[u8], rest: &[u8], lists_dot: bool) -> Result<()> {
        vm.check_machine_stack()?;
        if directory.is_empty() && rest.is_empty() && self.has_base {
            self.found.push(b"/".to_vec());
        }
        // An empty name is none, and at the top would stand for the root.
        let name = self.split(rest).0;
        for choice in expand_braces(name, self.flags).filter(|choice| !choice.is_empty() || rest.is_empty()) {
            let pattern = [&choice, &rest[name.len()..]].concat();
            self.walk(vm, directory, &pattern, lists_dot && self.flags & DOTMATCH != 0)?;
        }
        for (name, is_directory) in self.children(vm, directory)? {
            if is_directory && (self.flags & DOTMATCH != 0 || !name.starts_with(b".")) {
                self.descend(vm, &[directory, &name, b"/"].concat(), rest, false)?;
            }
        }
        Ok(())
    }

    /// `directory` is empty or ends with a slash. Only where no wildcard led can one match `.`.
    ///
    /// Braces are expanded, in their own order, once the walk reaches them. All that `**` finds is sorted together.
    fn walk(&mut self, vm: &mut Vm, directory: &[u8], pattern: &[u8], lists_dot: bool) -> Result<()> {
        vm.poll()?;
        vm.check_machine_stack()?;
        let (piece, rest) = self.split(pattern);
        let below =
            rest.filter(|_| piece == b"**").map(|rest| &rest[rest.iter().take_while(|&&byte| byte == b'/').count()..]);
        let spans_names = below.map(|rest| self.split(rest).0).filter(|next| next.contains(&b'/'));
        if first_braces(spans_names.unwrap_or(piece), self.flags).is_some() {
            return expand_braces(pattern, self.flags).try_for_each(|choice| match directory {
                // An empty last name stands for the directory's own.
                [name @ .., b'/'] if choice.is_empty() && !name.is_empty() => {
                    let exists = thread::unlocked(vm, || self.locate(name).symlink_metadata().is_ok());
                    self.found.extend(exists.then(|| name.to_vec()));
                    Ok(())
                }
                _ => self.walk(vm, directory, &choice, lists_dot),
            });
        }
        if let Some(rest) = below {
            let start = self.found.len();
            self.descend(vm, directory, rest, lists_dot)?;
            let mut found = self.found.split_off(start);
            found.sort_by(|left, right| left.split(|&byte| byte == b'/').cmp(right.split(|&byte| byte == b'/')));
            found.dedup();
            self.found.append(&mut found);
            return Ok(());
        }
        let plain = self.plain_name(piece);
        let is_plain = plain.is_some();
        let names: Vec<_> = match plain {
            Some(name) => vec![name],
            None => {
                let children = self.children(vm, directory)?.into_iter().map(|child| child.0);
                let mut names: Vec<_> = children.chain(lists_dot.then(|| b".".to_vec())).collect();
                names.retain(|name| matches_name(piece, name, self.flags));
                names.sort();
                names
            }
        };
        for name in names {
            let path = [directory, &name].concat();
            let exists = || self.locate(&path).symlink_metadata().is_ok();
            if let Some(rest) = rest {
                self.walk(vm, &[&path[..], b"/"].concat(), rest, lists_dot && is_plain)?;
            } else if !is_plain && name != b"." || !path.is_empty() && thread::unlocked(vm, exists) {
                self.found.push(path);
            }
        }
        Ok(())
    }
}

#[method(Dir, "__glob", singleton)]
fn glob(vm: &mut Vm, _: Value, pattern: FilePath, flags: i64, base: Value) -> Result<Array> {
    let has_base = !base.is_nil() && base.as_string().is_none_or(|base| !base.is_empty());
    let base = match super::stream::location(vm, base)? {
        Some(location) => location.into(),
        None => {
            let Nilable::<FilePath>(base) = vm.convert(base)?;
            base.filter(|base| !base.bytes().is_empty()).map_or(".".into(), |base| base.as_ref().into())
        }
    };
    let (mut search, paths) =
        (Search { base, has_base, flags: flags as i32 & !CASEFOLD, found: Vec::new() }, Array::new(vm));
    search.walk(vm, b"", pattern.bytes(), true)?;
    search.found.iter().try_for_each(|path| paths.push(vm, pattern.derived(vm, path).into()))?;
    Ok(paths)
}
