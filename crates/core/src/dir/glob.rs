//! Finding the paths that a shell pattern matches.

use super::fnmatch::{CASEFOLD, DOTMATCH, NOESCAPE, expand_braces, matches_name};
use crate::file::{FilePath, os_path};
use boule_vm::{Array, Nilable, Result, Value, Vm, method};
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

    fn children(&self, directory: &[u8]) -> impl Iterator<Item = (Vec<u8>, bool)> + use<> {
        let entries = self.locate(directory).read_dir().into_iter().flatten().flatten();
        entries.map(|entry| (entry.file_name().into_vec(), entry.file_type().is_ok_and(|kind| kind.is_dir())))
    }

    /// The name that a piece of pattern without wildcards stands for.
    fn plain_name(&self, piece: &[u8]) -> Option<Vec<u8>> {
        let (mut name, mut bytes) = (Vec::new(), piece.iter());
        while let Some(byte) = bytes.next() {
            name.push(match byte {
                b'*' | b'?' | b'[' => return None,
                b'\\' if self.flags & NOESCAPE == 0 => *bytes.next().unwrap_or(byte),
                _ => *byte,
            });
        }
        Some(name)
    }

    /// `directory` is empty or ends with a slash. Only where no wildcard led can one match `.`.
    fn walk(&mut self, vm: &mut Vm, directory: &[u8], pieces: &[&[u8]], lists_dot: bool) -> Result<()> {
        vm.poll()?;
        vm.check_machine_stack()?;
        let Some((&piece, rest)) = pieces.split_first() else { return Ok(()) };
        if piece == b"**" && !rest.is_empty() {
            if directory.is_empty() && rest == [b""] && self.has_base {
                self.found.push(b"/".to_vec());
            }
            self.walk(vm, directory, rest, lists_dot && self.flags & DOTMATCH != 0)?;
            for (name, is_directory) in self.children(directory).collect::<Vec<_>>() {
                if is_directory && (self.flags & DOTMATCH != 0 || !name.starts_with(b".")) {
                    self.walk(vm, &[directory, &name, b"/"].concat(), pieces, false)?;
                }
            }
            return Ok(());
        }
        let plain = self.plain_name(piece);
        let lists_dot_below = lists_dot && plain.is_some();
        let names: Vec<_> = match plain {
            Some(name) => vec![name],
            None => {
                let names = self.children(directory).map(|child| child.0).chain(lists_dot.then(|| b".".to_vec()));
                names.filter(|name| matches_name(piece, name, self.flags)).collect()
            }
        };
        for name in names {
            let path = [directory, &name].concat();
            if !rest.is_empty() {
                self.walk(vm, &[&path[..], b"/"].concat(), rest, lists_dot_below)?;
            } else if !path.is_empty() && self.locate(&path).symlink_metadata().is_ok() {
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
    for alternative in expand_braces(pattern.bytes(), search.flags) {
        search.walk(vm, b"", &alternative.split(|&byte| byte == b'/').collect::<Vec<_>>(), true)?;
        search.found.sort_by(|left, right| left.split(|&byte| byte == b'/').cmp(right.split(|&byte| byte == b'/')));
        search.found.dedup();
        search.found.drain(..).try_for_each(|path| paths.push(vm, pattern.derived(vm, &path).into()))?;
    }
    Ok(paths)
}
