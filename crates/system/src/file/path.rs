//! Taking paths apart and putting them together.

use crate::errno::os_error;
use crate::os::accounts;
use crate::path::{FilePath, check_encoding, os_path};
use boule_core::strings::encoding::{default_external, external};
use boule_text::characters::Text;
use boule_vm::Builtin::ArgumentError;
use boule_vm::{Array, Encoding, NIL, Nilable, Rest, Result, Str, Value, Vm, method, sym};
use std::ffi::CString;
use std::io;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Component, Path, PathBuf};

fn trim_slashes(path: &[u8]) -> &[u8] {
    &path[..path.iter().rposition(|&byte| byte != b'/').map_or(0, |last| last + 1)]
}

fn base_of(path: &[u8]) -> &[u8] {
    match trim_slashes(path) {
        [] => &path[..path.len().min(1)],
        trimmed => &trimmed[memchr::memrchr(b'/', trimmed).map_or(0, |slash| slash + 1)..],
    }
}

fn directory_of(path: &[u8]) -> &[u8] {
    let path = &path[path.iter().take_while(|&&byte| byte == b'/').count().saturating_sub(1)..];
    let trimmed = trim_slashes(path);
    match trim_slashes(&trimmed[..memchr::memrchr(b'/', trimmed).unwrap_or(0)]) {
        [] if path.starts_with(b"/") => b"/",
        [] => b".",
        directory => directory,
    }
}

fn extension_of(base: &[u8]) -> &[u8] {
    let name = &base[base.iter().take_while(|&&byte| byte == b'.').count()..];
    &name[memchr::memrchr(b'.', name).unwrap_or(name.len())..]
}

#[method(File, "path", singleton)]
fn path(vm: &Vm, _: Value, path: FilePath) -> Str {
    path.to_ruby(vm)
}

#[method(File, "basename", singleton)]
fn basename(vm: &mut Vm, _: Value, path: FilePath, suffix: Option<Str>) -> Result<Str> {
    suffix.map(|suffix| check_encoding(vm, suffix)).transpose()?;
    let base = base_of(path.bytes());
    let fits = |suffix: &Str| suffix.is_ascii() || suffix.encoding() == path.encoding;
    let suffix = suffix.filter(fits).map_or(&b""[..], |suffix| suffix.bytes(vm));
    let stem = base.strip_suffix(if suffix == b".*" { extension_of(base) } else { suffix });
    let is_whole = |stem: &&[u8]| base.is_ascii() || Text::unchecked(base, path.encoding).is_boundary(stem.len());
    Ok(path.derived(vm, stem.filter(|stem| !stem.is_empty()).filter(is_whole).unwrap_or(base)))
}

#[method(File, "dirname", singleton)]
fn dirname(vm: &Vm, _: Value, path: FilePath, levels: Option<i64>) -> Result<Str> {
    let levels = levels.unwrap_or(1);
    let levels = usize::try_from(levels).map_err(|_| vm.error(ArgumentError, format!("negative level: {levels}")))?;
    Ok(path.derived(vm, (0..levels.min(path.bytes().len() + 1)).fold(path.bytes(), |path, _| directory_of(path))))
}

#[method(File, "extname", singleton)]
fn extname(vm: &Vm, _: Value, path: FilePath) -> Str {
    path.derived(vm, extension_of(base_of(path.bytes())))
}

#[method(File, "split", singleton)]
fn split(vm: &Vm, _: Value, path: FilePath) -> [Str; 2] {
    [directory_of, base_of].map(|part| path.derived(vm, part(path.bytes())))
}

#[method(File, "join", singleton, borrows(strings))]
fn join(vm: &mut Vm, _: Value, parts: Rest<'_>) -> Result<Str> {
    let room = parts.iter().filter_map(|part| part.as_string()).map(|part| part.len() + 1).sum();
    join_all(vm, parts.iter().copied(), room)
}

fn join_all(vm: &mut Vm, parts: impl Iterator<Item = Value>, room: usize) -> Result<Str> {
    vm.check_machine_stack()?;
    let joined = Str::with_capacity(vm, room, Encoding::US_ASCII)?;
    for (index, part) in parts.enumerate() {
        let part = match (part.as_array(), part.as_string()) {
            (Some(array), _) => {
                let nested = vm.guard_recursion(sym!("File.join"), part, NIL, |vm| join_array(vm, array))?;
                nested.ok_or_else(|| vm.error(ArgumentError, "recursive array join"))?
            }
            (_, Some(string)) if string.encoding().is_ascii_compatible() => string,
            _ => vm.convert::<FilePath>(part)?.to_ruby(vm),
        };
        if part.bytes(vm).contains(&0) {
            return Err(vm.error(ArgumentError, "string contains null byte"));
        }
        if index == 0 {
            joined.set_encoding(part.encoding());
        } else if part.bytes(vm).starts_with(b"/") {
            joined.truncate(trim_slashes(joined.bytes(vm)).len());
        } else if !joined.bytes(vm).ends_with(b"/") {
            joined.append(vm, b"/")?;
        }
        joined.concat(vm, part)?;
        if joined.encoding() == Encoding::US_ASCII {
            joined.set_encoding(part.encoding());
        }
    }
    Ok(joined)
}

fn join_array(vm: &mut Vm, parts: Array) -> Result<Str> {
    vm.poll()?;
    join_all(vm, parts.iter(), 0)
}

/// The home of a user, or with no name that of the process.
pub(crate) fn home_directory(vm: &Vm, user: &[u8]) -> Result<Vec<u8>> {
    if let Some(home) = std::env::var_os("HOME").filter(|_| user.is_empty()) {
        return Ok(home.into_vec());
    }
    let home = CString::new(user).ok().and_then(|name| accounts::home(&name));
    home.ok_or_else(|| vm.error(ArgumentError, format!("user {} doesn't exist", String::from_utf8_lossy(user))))
}

/// The path from the root, with `.` and `..` still in it.
fn rooted(vm: &Vm, path: &[u8], base: Option<&FilePath>, expands_home: bool) -> Result<Vec<u8>> {
    let (start, rest) = match path {
        [b'/', ..] => return Ok(path.to_vec()),
        [b'~', rest @ ..] if expands_home => {
            let (user, rest) = rest.split_at(memchr::memchr(b'/', rest).unwrap_or(rest.len()));
            let home = Some(home_directory(vm, user)?).filter(|home| home.starts_with(b"/"));
            (home.ok_or_else(|| vm.error(ArgumentError, "non-absolute home"))?, rest)
        }
        _ if let Some(base) = base => (rooted(vm, base.bytes(), None, expands_home)?, path),
        _ => (
            std::env::current_dir().map_err(|error| os_error(vm, &error, " - getcwd"))?.into_os_string().into_vec(),
            path,
        ),
    };
    // The slashes at the root stay as many as they were.
    let separator: &[u8] = if start.ends_with(b"/") { b"" } else { b"/" };
    Ok([&start, separator, rest.strip_prefix(b"/").unwrap_or(rest)].concat())
}

fn absolute(vm: &Vm, path: &FilePath, base: Option<Nilable<FilePath>>, expands_home: bool) -> Result<Str> {
    let (base, system) = (base.and_then(|base| base.0), default_external(vm));
    if !system.is_ascii_compatible() && !base.iter().chain([path]).any(|given| given.bytes().starts_with(b"/")) {
        let message = format!("incompatible character encodings: {} and {}", path.encoding.name(), system.name());
        return Err(vm.error(boule_vm::Builtin::EncodingCompatibilityError, message));
    }
    let whole = rooted(vm, path.bytes(), base.as_ref(), expands_home)?;
    let mut names = Vec::new();
    for name in whole.split(|&byte| byte == b'/') {
        match name {
            b"" | b"." => {}
            b".." => drop(names.pop()),
            _ => names.push(name),
        }
    }
    let root = &whole[..whole.iter().take_while(|&&byte| byte == b'/').count()];
    let absolute = [root, &names.join(&b'/')].concat();
    let is_from_home = expands_home && path.bytes().starts_with(b"~") && path.bytes().is_ascii();
    // The base's encoding leads, and US-ASCII gives way to the other's, or to the current directory's.
    let is_rooted = |given: &FilePath| given.bytes().starts_with(b"/");
    let base = base.as_ref().filter(|_| !is_rooted(path));
    let gives_way = |base: &FilePath| base.encoding == Encoding::US_ASCII && is_rooted(base);
    let lead = base.filter(|base| path.bytes().is_ascii() && !gives_way(base)).unwrap_or(path);
    let is_from_current = lead.encoding == Encoding::US_ASCII && !is_rooted(base.unwrap_or(path));
    Ok(if is_from_home || is_from_current { external(vm, &absolute) } else { lead.derived(vm, &absolute) })
}

#[method(File, "expand_path", singleton)]
fn expand_path(vm: &Vm, _: Value, path: FilePath, base: Option<Nilable<FilePath>>) -> Result<Str> {
    absolute(vm, &path, base, true)
}

#[method(File, "absolute_path", singleton)]
fn absolute_path(vm: &Vm, _: Value, path: FilePath, base: Option<Nilable<FilePath>>) -> Result<Str> {
    absolute(vm, &path, base, false)
}

#[method(File, "absolute_path?", singleton)]
fn is_absolute(_: &Vm, _: Value, path: FilePath) -> bool {
    path.bytes().starts_with(b"/")
}

/// Follows each link in turn. Only the very last name may be absent, if that is allowed.
fn follow_links(path: &Path, must_exist: bool, links_left: &mut u32) -> io::Result<PathBuf> {
    let (mut resolved, mut parts) = (PathBuf::new(), path.components().peekable());
    while let Some(part) = parts.next() {
        if part == Component::ParentDir {
            resolved.pop();
            continue;
        }
        let (next, may_be_absent) = (resolved.join(part), !must_exist && parts.peek().is_none());
        resolved = match next.read_link() {
            Ok(target) => {
                *links_left = links_left.checked_sub(1).ok_or_else(|| io::Error::from_raw_os_error(libc::ELOOP))?;
                let target = resolved.join(target);
                // The system follows a link such as `/dev/fd/3` to a pipe, though its text is no path.
                if !target.exists() && next.exists() {
                    next
                } else {
                    follow_links(&target, !may_be_absent, links_left)?
                }
            }
            Err(error) if error.raw_os_error() == Some(libc::EINVAL) => next,
            Err(error) if may_be_absent && error.kind() == io::ErrorKind::NotFound => next,
            Err(error) => return Err(error),
        };
    }
    Ok(resolved)
}

fn resolve(vm: &mut Vm, path: &FilePath, base: Option<Nilable<FilePath>>, must_exist: bool) -> Result<Str> {
    const MOST_LINKS: u32 = 40;
    let whole = rooted(vm, path.bytes(), base.and_then(|base| base.0).as_ref(), false)?;
    let resolved =
        path.apply(vm, "rb_realpath_internal", |_| follow_links(os_path(&whole), must_exist, &mut { MOST_LINKS }))?;
    Ok(path.derived(vm, resolved.as_os_str().as_bytes()))
}

#[method(File, "realpath", singleton)]
fn realpath(vm: &mut Vm, _: Value, path: FilePath, base: Option<Nilable<FilePath>>) -> Result<Str> {
    resolve(vm, &path, base, true)
}

#[method(File, "realdirpath", singleton)]
fn realdirpath(vm: &mut Vm, _: Value, path: FilePath, base: Option<Nilable<FilePath>>) -> Result<Str> {
    resolve(vm, &path, base, false)
}
