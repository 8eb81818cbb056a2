//! Which steps lead from one encoding to another.
//!
//! The encodings that can be converted form a tree with UTF-8 at its root. The Japanese ones also have shortcuts.

use super::step::{Decorator, Kind, Step};
use crate::charset::Charset;
use boule_encoding::Encoding;

/// Each encoding that does not convert straight to UTF-8, with the one that it does convert to.
const PARENTS: [(&str, &str); 8] = [
    ("IBM037", "ISO-8859-1"),
    ("stateless-ISO-2022-JP", "EUC-JP"),
    ("ISO-2022-JP", "stateless-ISO-2022-JP"),
    ("CP50220", "CP51932"),
    ("CP50221", "CP51932"),
    ("SJIS-DoCoMo", "UTF8-DoCoMo"),
    ("SJIS-KDDI", "UTF8-KDDI"),
    ("SJIS-SoftBank", "UTF8-SoftBank"),
];

/// Pairs that hold the same rows of characters, so that arithmetic converts them.
const SHORTCUTS: [(&str, &str); 3] = [("EUC-JP", "Shift_JIS"), ("eucJP-ms", "Windows-31J"), ("CP51932", "Windows-31J")];

fn is_computed(encoding: Encoding) -> bool {
    encoding.index() <= Encoding::UTF_32.index() || matches!(encoding.name(), "ISO-8859-1" | "CESU-8")
}

fn parent(encoding: Encoding) -> Option<Encoding> {
    match PARENTS.iter().find(|(child, _)| *child == encoding.name()) {
        _ if encoding == Encoding::UTF_8 => None,
        Some((_, parent)) => Encoding::find(parent),
        None => (is_computed(encoding) || Charset::exists(encoding)).then_some(Encoding::UTF_8),
    }
}

fn lineage(encoding: Encoding) -> Vec<Encoding> {
    std::iter::successors(Some(encoding), |&encoding| parent(encoding)).collect()
}

fn are_siblings(left: Encoding, right: Encoding) -> bool {
    SHORTCUTS.contains(&(left.name(), right.name())) || SHORTCUTS.contains(&(right.name(), left.name()))
}

/// The step between two neighbours.
pub fn direct(from: Encoding, to: Encoding) -> Option<Step> {
    let (child, decodes) = match (parent(from) == Some(to), parent(to) == Some(from)) {
        (true, _) => (from, true),
        (_, true) => (to, false),
        _ => return are_siblings(from, to).then(|| Step::new(from, to, Kind::JapaneseRows)),
    };
    let kind = match (child.name(), decodes) {
        ("UTF-16" | "UTF-32", true) => Kind::ReadMarked(None),
        ("UTF-16" | "UTF-32", false) => Kind::WriteMarked { is_marked: false },
        ("UTF8-MAC", true) => Kind::Compose(None),
        ("stateless-ISO-2022-JP", _) => Kind::JapaneseRows,
        ("ISO-2022-JP" | "CP50220" | "CP50221", true) => Kind::ReadShifted(Default::default()),
        ("ISO-2022-JP" | "CP50220" | "CP50221", false) => Kind::WriteShifted(Default::default()),
        _ if is_computed(child) => Kind::SameCodes,
        (_, true) => Kind::Decode(&Charset::of(child)?.decoding),
        (_, false) => Kind::Encode(&Charset::of(child)?.encoding),
    };
    Some(Step::new(from, to, kind))
}

pub fn between(from: Encoding, to: Encoding) -> Option<Vec<Step>> {
    let (up, down) = (lineage(from), lineage(to));
    let (turn, met) = up.iter().enumerate().find_map(|(turn, &ours)| {
        Some((turn, down.iter().position(|&theirs| ours == theirs || are_siblings(ours, theirs))?))
    })?;
    let mut path: Vec<Encoding> = up[..=turn].iter().chain(down[..=met].iter().rev()).copied().collect();
    path.dedup();
    path.windows(2).map(|pair| direct(pair[0], pair[1])).collect::<Option<Vec<_>>>().filter(|steps| !steps.is_empty())
}

/// Adds decorators, which work on ASCII, as late as they can be.
pub fn decorate(steps: &mut Vec<Step>, decorators: &[Decorator]) {
    let at = steps.len() - usize::from(steps.last().is_some_and(|last| !last.to.is_ascii_compatible()));
    steps.splice(at..at, decorators.iter().map(|&decorator| Step::decorator(decorator)));
}

/// The encoding in which a converter takes what is inserted into its output.
pub fn ascii_compatible_form(encoding: Encoding) -> Option<Encoding> {
    parent(encoding).filter(|_| !encoding.is_ascii_compatible())
}
