//! A function's exits. Nearly all are never taken, so each is kept packed, in about a tenth of the room, until it is.

use super::{Exit, ExitBlock, ExitFrame, ExitObject, Held, Recipe, Resume};
use crate::shared::Loose;
use crate::value::{Header, Object};
use crate::{Gc, Value};
use boule_heap::Pool;
use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};

#[derive(Default)]
pub struct ExitTable {
    /// Numbers, seven bits to a byte. Exits share their frames, but for the `pc`, and give each by where it starts.
    bytes: Box<[u8]>,
    /// Where each exit starts in them.
    starts: Box<[u32]>,
    /// Addresses and other long words, which the bytes give by index.
    words: Box<[u64]>,
    taken: FxHashMap<usize, Box<TakenExit>>,
}

pub(crate) struct TakenExit {
    pub exit: Exit,
    pub times: Loose<u32>,
    pub wrong_guesses: Loose<u32>,
}

impl ExitTable {
    pub(crate) fn unpack(&mut self, index: usize) {
        self.taken.entry(index).or_insert_with(|| {
            let at = |start: u32| Reader { bytes: self.bytes[start as usize..].iter(), words: &self.words };
            let reader = &mut at(self.starts[index]);
            let frame = |(start, pc): (u32, u32)| ExitFrame { pc, ..Pack::unpack(&mut at(start)) };
            let exit = Exit {
                frames: Vec::unpack(reader).into_iter().map(frame).collect(),
                frames_on_stack: Pack::unpack(reader),
                registers: Pack::unpack(reader),
                objects: Pack::unpack(reader),
                resume: Pack::unpack(reader),
            };
            Box::new(TakenExit { exit, times: Loose::new(0), wrong_guesses: Loose::new(0) })
        });
    }

    /// One that has been unpacked.
    pub(crate) fn get(&self, index: usize) -> Option<&TakenExit> {
        self.taken.get(&index).map(Box::as_ref)
    }

    pub(crate) fn all_taken(&self) -> impl Iterator<Item = &TakenExit> {
        self.taken.values().map(Box::as_ref)
    }
}

#[derive(Default)]
pub struct Writer {
    bytes: Vec<u8>,
    starts: Vec<u32>,
    words: IndexSet<u64, FxBuildHasher>,
    /// The latest frame at each depth, without its `pc`, and where that is in `bytes`.
    frames: Vec<(ExitFrame, u32)>,
}

impl Writer {
    /// Gives its index.
    pub fn add(&mut self, exit: &Exit) -> usize {
        for (depth, frame) in exit.frames.iter().enumerate() {
            let frame = ExitFrame { pc: 0, ..*frame };
            if self.frames.get(depth).is_none_or(|(latest, _)| *latest != frame) {
                let latest = (frame, self.bytes.len() as u32);
                frame.pack(self);
                self.frames.resize(self.frames.len().max(depth + 1), latest);
                self.frames[depth] = latest;
            }
        }
        self.starts.push(self.bytes.len() as u32);
        exit.frames.len().pack(self);
        (0..exit.frames.len()).for_each(|depth| (self.frames[depth].1, exit.frames[depth].pc).pack(self));
        exit.frames_on_stack.pack(self);
        exit.registers.pack(self);
        exit.objects.pack(self);
        exit.resume.pack(self);
        self.starts.len() - 1
    }

    pub fn finish(self) -> ExitTable {
        let (bytes, starts, words) = (self.bytes[..].into(), self.starts[..].into(), self.words.into_iter().collect());
        ExitTable { bytes, starts, words, taken: Default::default() }
    }
}

/// It reads only what a `Writer` wrote, as the same types.
struct Reader<'a> {
    bytes: std::slice::Iter<'a, u8>,
    words: &'a [u64],
}

trait Pack {
    fn pack(&self, writer: &mut Writer);
    fn unpack(reader: &mut Reader<'_>) -> Self;
}

impl Pack for usize {
    fn pack(&self, writer: &mut Writer) {
        let mut rest = *self;
        while rest >= 0x80 {
            writer.bytes.push(rest as u8 | 0x80);
            rest >>= 7;
        }
        writer.bytes.push(rest as u8);
    }

    fn unpack(reader: &mut Reader<'_>) -> Self {
        let byte = usize::from(*reader.bytes.next().expect("a number ends"));
        if byte < 0x80 { byte } else { byte & 0x7f | Self::unpack(reader) << 7 }
    }
}

impl Pack for u64 {
    fn pack(&self, writer: &mut Writer) {
        writer.words.insert_full(*self).0.pack(writer);
    }

    fn unpack(reader: &mut Reader<'_>) -> Self {
        reader.words[usize::unpack(reader)]
    }
}

impl<T: Pack> Pack for Vec<T> {
    fn pack(&self, writer: &mut Writer) {
        self.len().pack(writer);
        self.iter().for_each(|item| item.pack(writer));
    }

    fn unpack(reader: &mut Reader<'_>) -> Self {
        (0..usize::unpack(reader)).map(|_| T::unpack(reader)).collect()
    }
}

impl<A: Pack, B: Pack> Pack for (A, B) {
    fn pack(&self, writer: &mut Writer) {
        self.0.pack(writer);
        self.1.pack(writer);
    }

    fn unpack(reader: &mut Reader<'_>) -> Self {
        (A::unpack(reader), B::unpack(reader))
    }
}

/// For types that are packed as another.
macro_rules! packed_as {
    ($($(<$generic:ident>)? [$type:ty] = $packed:ty: |$this:ident| $pack:expr, $unpack:expr;)*) => {$(
        impl$(<$generic>)? Pack for $type {
            fn pack(&self, writer: &mut Writer) {
                let $this = *self;
                <$packed>::pack(&$pack, writer);
            }

            fn unpack(reader: &mut Reader<'_>) -> Self {
                let $this = <$packed>::unpack(reader);
                $unpack
            }
        }
    )*};
}

packed_as! {
    [bool] = usize: |this| this.into(), this != 0;
    [u16] = usize: |this| this.into(), this as u16;
    [u32] = usize: |this| this as usize, this as u32;
    [Header] = u64: |this| this.0, Header(this);
    [Pool] = usize: |this| this.index(), Pool::all().nth(this).expect("it is a pool's index");
    // SAFETY: they are the bits of a value, which the function's roots keep.
    [Value] = u64: |this| this.bits(), unsafe { Value::from_bits(this) };
    // SAFETY: it is the address of such a record, which the function's roots keep.
    <T> [Gc<T>] = u64: |this| this.object().address() as u64, unsafe { Gc::unchecked(Object::at(this as usize)) };
}

/// One number, with its form in the low two bits.
impl Pack for Held {
    fn pack(&self, writer: &mut Writer) {
        let (form, index) = match *self {
            Self::Constant(value) => (0, writer.words.insert_full(value.bits()).0),
            Self::Word(index) => (1, index as usize),
            Self::Float(index) => (2, index as usize),
            Self::Object(index) => (3, index as usize),
        };
        (index << 2 | form).pack(writer);
    }

    fn unpack(reader: &mut Reader<'_>) -> Self {
        let number = usize::unpack(reader);
        match (number & 3, (number >> 2) as u32) {
            // SAFETY: they are the bits of a value, which the function's roots keep, or of an object's raw word.
            (0, index) => Self::Constant(unsafe { Value::from_bits(reader.words[index as usize]) }),
            (1, index) => Self::Word(index),
            (2, index) => Self::Float(index),
            (_, index) => Self::Object(index),
        }
    }
}

/// Each form has a number, and then its fields in order.
macro_rules! packed_forms {
    ($($(<$generic:ident>)? [$type:ty] { $($number:literal [$($form:tt)*] $($field:ident)*;)* })*) => {$(
        impl$(<$generic: Pack>)? Pack for $type {
            fn pack(&self, writer: &mut Writer) {
                match self {$(
                    $($form)* => {
                        usize::pack(&$number, writer);
                        $($field.pack(writer);)*
                    }
                )*}
            }

            fn unpack(reader: &mut Reader<'_>) -> Self {
                match usize::unpack(reader) {
                    $($number => {
                        $(let $field = Pack::unpack(reader);)*
                        $($form)*
                    })*
                    _ => unreachable!("`pack` writes no other number"),
                }
            }
        }
    )*};
}

packed_forms! {
    <T> [Option<T>] { 0 [None]; 1 [Some(item)] item; }
    [Recipe] { 0 [Self::Copy]; 1 [Self::Literal]; 2 [Self::Digits]; 3 [Self::Character]; 4 [Self::Itself]; }
    [ExitBlock] { 0 [Self::Held(held)] held; 1 [Self::Literal(depth)] depth; }
    [Resume] { 0 [Self::Before]; 1 [Self::After { outcome, result }] outcome result; }
}

macro_rules! packed_fields {
    ($($type:ty { $($field:ident),* })*) => {$(
        impl Pack for $type {
            fn pack(&self, writer: &mut Writer) {
                $(self.$field.pack(writer);)*
            }

            fn unpack(reader: &mut Reader<'_>) -> Self {
                Self { $($field: Pack::unpack(reader)),* }
            }
        }
    )*};
}

packed_fields! {
    ExitObject { pool, header, recipe, words, stand_in }
    ExitFrame { code, pc, base, flags, entry, block, outer, closure, passing, locals_in_memory }
}
