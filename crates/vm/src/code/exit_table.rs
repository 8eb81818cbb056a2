//! A function's exits. Nearly all are never taken, so each is kept packed, in about a tenth of the room, until it is.

use super::{Exit, ExitBlock, ExitFrame, ExitObject, Held, Recipe, Resume};
use crate::value::{Header, Object};
use crate::{Gc, Value};
use boule_heap::Pool;
use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};

#[derive(Default)]
pub struct ExitTable {
    /// Numbers, seven bits to a byte.
    bytes: Box<[u8]>,
    /// Where each exit starts in them.
    starts: Box<[u32]>,
    /// Addresses and other long words, which the bytes give by index.
    words: Box<[u64]>,
    taken: FxHashMap<usize, Box<TakenExit>>,
}

pub(crate) struct TakenExit {
    pub exit: Exit,
    pub times: u32,
    pub wrong_guesses: u32,
}

impl ExitTable {
    pub fn new(exits: &[Exit]) -> Self {
        let mut writer = Writer::default();
        let start_of = |exit: &Exit| {
            let start = writer.bytes.len() as u32;
            exit.pack(&mut writer);
            start
        };
        let starts = exits.iter().map(start_of).collect();
        Self {
            bytes: writer.bytes.into(),
            starts,
            words: writer.words.into_iter().collect(),
            taken: Default::default(),
        }
    }

    pub(crate) fn take(&mut self, index: usize) -> &mut TakenExit {
        self.taken.entry(index).or_insert_with(|| {
            let mut reader = Reader { bytes: self.bytes[self.starts[index] as usize..].iter(), words: &self.words };
            Box::new(TakenExit { exit: Exit::unpack(&mut reader), times: 0, wrong_guesses: 0 })
        })
    }

    /// One that [`Self::take`] has been asked for.
    pub(crate) fn get(&self, index: usize) -> &Exit {
        &self.taken[&index].exit
    }

    pub(crate) fn all_taken(&self) -> impl Iterator<Item = &TakenExit> {
        self.taken.values().map(Box::as_ref)
    }
}

#[derive(Default)]
struct Writer {
    bytes: Vec<u8>,
    words: IndexSet<u64, FxBuildHasher>,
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
    [Held] {
        0 [Self::Constant(value)] value;
        1 [Self::Word(index)] index;
        2 [Self::Float(index)] index;
        3 [Self::Object(index)] index;
    }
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
    Exit { frames, frames_on_stack, registers, objects, resume }
}
