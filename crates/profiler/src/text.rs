//! The report for a terminal.

use crate::owners::{Owner, Summary};
use crate::{Sources, verdict_in_words};
use boule_vm::profiler::{Profile, Site, Totals, Verdict};
use std::fmt::Write;

const MOST_SHARES: usize = 12;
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

/// The first rows, and the sum of the rest.
fn shares(heading: &str, rest: &str, all: Totals, rows: &[(String, Totals)]) -> String {
    let row = |[bytes, share, objects]: [&str; 3], name: &str| format!("{bytes:>9} {share:>5} {objects:>13}  {name}\n");
    let share = |name: &str, Totals { bytes, objects, .. }| {
        row([&size(bytes), &format!("{:.0}%", 100.0 * bytes as f64 / all.bytes.max(1) as f64), &count(objects)], name)
    };
    let (top, others) = rows.split_at(rows.len().min(MOST_SHARES));
    let mut text = row(["bytes", "share", "objects"], heading);
    text.extend(top.iter().map(|(name, totals)| share(name, *totals)));
    if !others.is_empty() {
        let mut sum = Totals::default();
        others.iter().for_each(|&(_, totals)| sum += totals);
        text += &share(&format!("{} {rest}", count(others.len() as u64)), sum);
    }
    text + "\n"
}

/// A program that is all the user's has nothing to say here that its sites do not.
fn summary(profile: &Profile, sources: &Sources) -> String {
    let Summary { gems, lines, elsewhere, .. } = Summary::of(profile, sources);
    if gems.iter().all(|(owner, _)| matches!(owner, Owner::User | Owner::Boule)) {
        return String::new();
    }
    let lines = lines.iter().map(|line| {
        let place = format!("{}:{}", sources.short_name(&line.file), line.number);
        let maker = Some(&line.mostly_in).filter(|&owner| *owner != Owner::User);
        (maker.map_or(place.clone(), |owner| format!("{place}, mostly in {}", owner.name())), line.totals)
    });
    let mut lines: Vec<_> = lines.collect();
    if elsewhere.bytes > 0 {
        let place = lines.partition_point(|(_, totals)| totals.bytes > elsewhere.bytes);
        lines.insert(place, ("(none on the stack)".into(), elsewhere));
    }
    let gems: Vec<_> = gems.iter().map(|(owner, totals)| (owner.name().into(), *totals)).collect();
    shares("nearest line of your code", "other lines", profile.totals, &lines)
        + &shares("gem", "other gems", profile.totals, &gems)
}

/// The user's lines and the gems, the sites with the most bytes, then some of those that the optimiser removed.
pub fn table(profile: &Profile, sources: &Sources) -> String {
    let title = |site: &Site| format!("{} at {}:{}", site.class_name, sources.short_name(&site.file), site.line);
    let (totals, samples) = (profile.totals, count(profile.samples));
    let mut text =
        format!("Allocated {} in {} objects, from {samples} samples.\n\n", size(totals.bytes), count(totals.objects));
    text += &summary(profile, sources);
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
