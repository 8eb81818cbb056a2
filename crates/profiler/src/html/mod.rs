//! The report as one page that needs nothing else. The page's script draws it from JSON, and only ever puts
//! that in text nodes.

mod flame;

use crate::owners::Summary;
use crate::{Sources, verdict_in_words};
use boule_vm::profiler::{Profile, Totals};

/// A JSON string that is also safe inside a `<script>`.
fn quote(text: &str) -> String {
    let mut quoted = String::from('"');
    for character in text.chars() {
        match character {
            '"' | '\\' | '<' | '>' | '&' | '\0'..' ' => quoted += &format!("\\u{:04x}", u32::from(character)),
            _ => quoted.push(character),
        }
    }
    quoted + "\""
}

fn list(items: impl Iterator<Item = String>) -> String {
    format!("[{}]", items.collect::<Vec<_>>().join(",\n"))
}

fn data(profile: &Profile, sources: &Sources) -> String {
    let summary = Summary::of(profile, sources);
    let excerpts = sources.excerpts(profile.sites.iter().map(|site| (&*site.file, site.line)));
    let sites = profile.sites.iter().zip(excerpts).zip(&summary.site_owners).map(|((site, source), owner)| {
        let (file, verdict) = (sources.short_name(&site.file), verdict_in_words(&site.verdict));
        let [file, gem, class, verdict, source] = [file, owner.name(), &site.class_name, &verdict, &source].map(quote);
        let (line, totals, survived) = (site.line, site.totals, site.totals.survived());
        let place =
            format!(r#""file":{file},"line":{line},"class":{class},"gem":{gem},"verdict":{verdict},"source":{source}"#);
        format!(
            r#"{{{place},"bytes":{},"objects":{},"survived":{survived:.3},"wasted":{},"spills":{}}}"#,
            totals.bytes, totals.objects, totals.wasted_bytes, totals.spills
        )
    });
    let share = |name: &str, note: &str, source: &str, totals: Totals| {
        let [name, note, source] = [name, note, source].map(quote);
        format!(
            r#"{{"name":{name},"note":{note},"source":{source},"bytes":{},"objects":{}}}"#,
            totals.bytes, totals.objects
        )
    };
    let excerpts = sources.excerpts(summary.lines.iter().map(|line| (&*line.file, line.number)));
    let lines = summary.lines.iter().zip(excerpts).map(|(line, source)| {
        let place = format!("{}:{}", sources.short_name(&line.file), line.number);
        share(&place, line.mostly_in.name(), &source, line.totals)
    });
    let elsewhere = (summary.elsewhere.bytes > 0).then(|| share("(none on the stack)", "", "", summary.elsewhere));
    let gems = summary.gems.iter().map(|(owner, totals)| share(owner.name(), "", "", *totals));
    let frames = flame::frames(profile).into_iter().map(|frame| {
        let (name, place) = (quote(&frame.name), quote(&frame.place));
        format!("[{},{name},{place},{},{},{}]", frame.parent, frame.is_class, frame.bytes, frame.objects)
    });
    let pools =
        profile.pools.iter().filter(|pool| pool.pages > 0).map(|pool| {
            format!(r#"{{"slot":{},"slots":{},"used":{}}}"#, pool.slot_bytes, pool.slots, pool.slots_in_use)
        });
    format!(
        r#"{{"title":{},"samples":{},"lines":{},"gems":{},"sites":{},"frames":{},"pools":{}}}"#,
        quote(&sources.title),
        profile.samples,
        list(lines.chain(elsewhere)),
        list(gems),
        list(sites),
        list(frames),
        list(pools)
    )
}

pub fn page(profile: &Profile, sources: &Sources) -> String {
    format!(
        include_str!("page.html"),
        style = include_str!("page.css"),
        script = include_str!("page.js"),
        data = data(profile, sources)
    )
}
