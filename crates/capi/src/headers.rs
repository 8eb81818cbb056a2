//! What an extension is built against, beside the installed Ruby's headers. The binary carries it.

use boule_system::feature::extension::dynamic_symbols;
use std::path::Path;

/// Changes whenever [`files`] may.
pub const VERSION: &str = env!("BOULE_HEADERS_VERSION");

/// Each file's path and text: the headers, and a stand-in for a library that lets `have_func` find the API's functions.
pub fn files(program: &Path) -> Option<Vec<(&'static str, String)>> {
    let headers = include!(concat!(env!("OUT_DIR"), "/headers.rs"));
    let is_ours =
        |name: &&String| ["rb_", "ruby_", "onig", "strl", "boule_"].iter().any(|start| name.starts_with(start));
    let names = dynamic_symbols(program, false)?;
    let labels: String = names.iter().filter(is_ours).map(|name| format!(".weak {name}\n{name}:\n")).collect();
    let symbols = format!(".text\n{labels}ret\n.section .note.GNU-stack,\"\",%progbits\n");
    Some(headers.into_iter().map(|(path, text)| (path, text.into())).chain([("symbols.s", symbols)]).collect())
}
