//! Finding and reading the main script.

use crate::options::Options;
use boule_system::feature::stdlib::Installation;
use boule_system::program::Script;
use std::env;
use std::ffi::OsString;
use std::io::{self, Read};
use std::ops::Range;
use std::path::PathBuf;

/// The system's words for an error, without Rust's `(os error 2)`.
pub fn reason(error: &io::Error) -> String {
    error.to_string().split(" (os error").next().unwrap_or_default().into()
}

/// Goes to the directory that the options name, reads the script, and adds the options on its `#!` line.
pub fn read(options: &mut Options) -> Result<Script, String> {
    for directory in &options.directories {
        env::set_current_dir(directory).map_err(|_| format!("Can't chdir to {} (fatal)", directory.display()))?;
    }
    if let Some(lines) = options.inline.take() {
        return Ok(Script { name: "-e".into(), source: lines, is_file: false });
    }
    let file = options.file.take().filter(|file| file != "-" && !file.is_empty());
    let file = file.map(|file| if options.searches_path { search(file) } else { file.into() });
    let name = file.as_ref().map_or("-".into(), |file| file.to_string_lossy().into_owned());
    let mut source = Vec::new();
    match &file {
        Some(file) => std::fs::File::open(file).and_then(|mut file| file.read_to_end(&mut source)),
        None => io::stdin().read_to_end(&mut source),
    }
    .map_err(|error| format!("{} -- {name} (LoadError)", reason(&error)))?;
    if let Some(interpreter) = shebang_interpreter(&source, options.settings.switches.contains('x')) {
        let line = &mut source[interpreter];
        options.add_from_shebang(line)?;
        // Prism takes a `#!` line without the word "ruby" for another language's, and skips what follows it.
        line[..4].copy_from_slice(b"ruby");
    }
    Ok(Script { name, source, is_file: file.is_some() })
}

/// For `-S`: in `RUBYPATH`, among the commands of Boule's gems and of its standard library, then in `PATH`.
fn search(name: OsString) -> PathBuf {
    let folders = |variable| env::split_paths(&env::var_os(variable).unwrap_or_default()).collect::<Vec<_>>();
    let commands = Installation::default().command_folders();
    let places = [folders("RUBYPATH"), commands, folders("PATH")].concat();
    let mut candidates = places.iter().filter(|folder| !folder.as_os_str().is_empty()).map(|folder| folder.join(&name));
    candidates.find(|path| path.is_file()).unwrap_or_else(|| name.into())
}

/// From the interpreter's name to the end of the `#!` line at which the Ruby starts.
fn shebang_interpreter(source: &[u8], skips_text: bool) -> Option<Range<usize>> {
    let mut offset = 0;
    for line in source.split(|&byte| byte == b'\n').take_while(|_| skips_text || source.starts_with(b"#!")) {
        let names = |&start: &usize| line[start..].starts_with(b"ruby") || line[start..].starts_with(b"boule");
        if line.starts_with(b"#!")
            && let Some(start) = (0..line.len()).find(names)
        {
            return Some(offset + start..offset + line.len());
        }
        offset += line.len() + 1;
    }
    None
}
