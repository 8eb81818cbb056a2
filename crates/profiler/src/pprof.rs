//! pprof's format: a gzipped protocol buffer. The numbers are those of the fields in its `profile.proto`.

use crate::owners::Summary;
use crate::{Sources, verdict_in_words};
use boule_vm::profiler::{Profile, Totals};
use flate2::{Compression, write::GzEncoder};
use indexmap::IndexSet;
use std::io::{self, Write};

/// A name, a unit and a value.
type Measure = (&'static str, &'static str, fn(&Totals) -> u64);

const MEASURES: [Measure; 5] = [
    ("alloc_objects", "count", |totals| totals.objects),
    ("alloc_space", "bytes", |totals| totals.bytes),
    ("survived_space", "bytes", |totals| totals.surviving_bytes),
    ("wasted_space", "bytes", |totals| totals.wasted_bytes),
    ("spills", "count", |totals| totals.spills),
];

#[derive(Default)]
struct Message(Vec<u8>);

impl Message {
    fn varint(&mut self, mut number: u64) {
        while number >= 0x80 {
            self.0.push(number as u8 | 0x80);
            number >>= 7;
        }
        self.0.push(number as u8);
    }

    fn of(numbers: &[(u64, u64)]) -> Self {
        let mut message = Self::default();
        numbers.iter().for_each(|&(field, number)| message.number(field, number));
        message
    }

    fn number(&mut self, field: u64, number: u64) {
        self.varint(field << 3);
        self.varint(number);
    }

    fn bytes(&mut self, field: u64, bytes: &[u8]) {
        self.varint(field << 3 | 2);
        self.varint(bytes.len() as u64);
        self.0.extend(bytes);
    }

    fn packed(&mut self, field: u64, numbers: impl IntoIterator<Item = u64>) {
        let mut list = Self::default();
        numbers.into_iter().for_each(|number| list.varint(number));
        self.bytes(field, &list.0);
    }
}

pub fn encode(profile: &Profile, sources: &Sources) -> io::Result<Vec<u8>> {
    let mut strings = IndexSet::from([String::new()]);
    let mut string = |text: &str| strings.insert_full(text.into()).0 as u64;
    let mut whole = Message::default();
    for (name, unit, _) in MEASURES {
        whole.bytes(1, &Message::of(&[(1, string(name)), (2, string(unit))]).0);
    }
    whole.number(14, string("alloc_space"));

    let owners = Summary::of(profile, sources).site_owners;
    for stack in &profile.stacks {
        let (site, mut sample) = (&profile.sites[stack.site], Message::default());
        sample.packed(1, stack.places.iter().map(|&place| u64::from(place) + 1));
        sample.packed(2, MEASURES.map(|(_, _, value)| value(&stack.totals)));
        let verdict = verdict_in_words(&site.verdict);
        for (key, value) in [("class", &*site.class_name), ("gem", owners[stack.site].name()), ("verdict", &verdict)] {
            sample.bytes(3, &Message::of(&[(1, string(key)), (2, string(value))]).0);
        }
        whole.bytes(2, &sample.0);
    }

    // One mapping that says it has names, files and lines, or pprof looks for a binary to get them from.
    whole.bytes(3, &Message::of(&[(1, 1), (5, string("boule")), (7, 1), (8, 1), (9, 1)]).0);
    let mut functions = IndexSet::new();
    for (id, place) in (1..).zip(&profile.places) {
        let function = functions.insert_full((string(&place.label), string(&place.file))).0 as u64 + 1;
        let mut location = Message::of(&[(1, id), (2, 1)]);
        location.bytes(4, &Message::of(&[(1, function), (2, i64::from(place.line) as u64)]).0);
        whole.bytes(4, &location.0);
    }
    for (id, (name, file)) in (1..).zip(functions) {
        whole.bytes(5, &Message::of(&[(1, id), (2, name), (4, file)]).0);
    }
    strings.iter().for_each(|text| whole.bytes(6, text.as_bytes()));

    let mut gzip = GzEncoder::new(Vec::new(), Compression::fast());
    gzip.write_all(&whole.0)?;
    gzip.finish()
}
