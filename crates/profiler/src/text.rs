//! The report for a terminal.

use crate::verdict_in_words;
use boule_vm::profiler::{Profile, Site, Verdict};
use std::fmt::Write;

const MOST_SITES: usize = 20;
const MOST_REMOVED_SITES: usize = 10;

fn count(number: u64) -> String {
    let digits = number.to_string();
    let groups: Vec<_> = digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy).collect();
    groups.join(",")
}

fn size(bytes: u64) -> String {
    let units = [(1 << 30, "GB"), (1 << 20, "MB"), (1 << 10, "KB")];
    match units.into_iter().find(|&(unit, _)| bytes >= unit) {
        Some((unit, name)) => format!("{:.1} {name}", bytes as f64 / unit as f64),
        None => format!("{bytes} B"),
    }
}

fn row([bytes, objects, survived, wasted, spills]: [&str; 5], rest: &str) -> String {
    format!("{bytes:>9} {objects:>13} {survived:>8} {wasted:>9} {spills:>10}  {rest}\n")
}

fn title(site: &Site) -> String {
    // A gem's own folder says enough.
    let file = site.file.rsplit_once("/gems/").map_or(&*site.file, |(_, within)| within);
    format!("{} at {file}:{}", site.class_name, site.line)
}

/// The sites with the most bytes, then some of those that the optimiser removed.
pub fn table(profile: &Profile) -> String {
    let (totals, samples) = (profile.totals, count(profile.samples));
    let mut text =
        format!("Allocated {} in {} objects, from {samples} samples.\n\n", size(totals.bytes), count(totals.objects));
    text += &row(["bytes", "objects", "survived", "wasted", "spills"], "site and verdict");
    let (top, others) = profile.sites.split_at(profile.sites.len().min(MOST_SITES));
    for site in top {
        let totals = site.totals;
        let survived = format!("{:.0}%", 100.0 * totals.survived());
        let (bytes, wasted) = (size(totals.bytes), size(totals.wasted_bytes));
        text += &row([&bytes, &count(totals.objects), &survived, &wasted, &count(totals.spills)], &title(site));
        text += &row([""; 5], &format!("  {}", verdict_in_words(&site.verdict)));
    }
    if !others.is_empty() {
        let bytes = others.iter().map(|site| site.totals.bytes).sum();
        let _ = writeln!(text, "{:>9} at {} other sites", size(bytes), count(others.len() as u64));
    }
    let removed: Vec<_> = others.iter().filter(|site| site.verdict == Verdict::Removed).collect();
    if !removed.is_empty() {
        let _ = writeln!(text, "\nThe JIT removed {} of those, such as:", count(removed.len() as u64));
        text.extend(removed.iter().take(MOST_REMOVED_SITES).map(|site| format!("  {}\n", title(site))));
    }
    text
}
