//! The report as one page that needs nothing else. The page's script draws it from JSON, and only ever puts
//! that in text nodes.

mod flame;

use crate::{Sources, verdict_in_words};
use boule_vm::profiler::Profile;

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
    let sites = profile.sites.iter().zip(sources.excerpts(&profile.sites)).map(|(site, source)| {
        let [file, class, verdict, source] =
            [&*site.file, &site.class_name, &verdict_in_words(&site.verdict), &source].map(quote);
        let (line, totals, survived) = (site.line, site.totals, site.totals.survived());
        let place = format!(r#""file":{file},"line":{line},"class":{class},"verdict":{verdict},"source":{source}"#);
        format!(
            r#"{{{place},"bytes":{},"objects":{},"survived":{survived:.3},"wasted":{},"spills":{}}}"#,
            totals.bytes, totals.objects, totals.wasted_bytes, totals.spills
        )
    });
    let frames = flame::frames(profile).into_iter().map(|frame| {
        let (name, place) = (quote(&frame.name), quote(&frame.place));
        format!("[{},{name},{place},{},{},{}]", frame.parent, frame.is_class, frame.bytes, frame.objects)
    });
    let pools =
        profile.pools.iter().filter(|pool| pool.pages > 0).map(|pool| {
            format!(r#"{{"slot":{},"slots":{},"used":{}}}"#, pool.slot_bytes, pool.slots, pool.slots_in_use)
        });
    format!(
        r#"{{"title":{},"samples":{},"sites":{},"frames":{},"pools":{}}}"#,
        quote(&sources.title),
        profile.samples,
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
