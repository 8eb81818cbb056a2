//! Code is written as pieces, in any order. Each ends with what cannot be encoded until they have been arranged.

use super::{Condition, Reg, StackFrame, processor};
use std::ops::Range;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Label(u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum End {
    Next,
    Jump(Label),
    Branch(Condition, Label),
    Return,
    /// Of an address that is within reach.
    #[cfg(target_arch = "x86_64")]
    Call(u64),
    /// Of a later label.
    Address(Reg, Label),
    /// Four bytes of a jump table: the distance from them to the label.
    Entry(Label),
}

impl End {
    fn label(&mut self) -> Option<&mut Label> {
        match self {
            Self::Jump(label) | Self::Branch(_, label) | Self::Address(_, label) | Self::Entry(label) => Some(label),
            _ => None,
        }
    }
}

struct Piece {
    section: u32,
    label: Option<Label>,
    bytes: Range<u32>,
    end: End,
    /// Its end takes the form that reaches furthest.
    is_long: bool,
}

impl Piece {
    fn is_blank(&self) -> bool {
        self.bytes.is_empty() && self.end == End::Next
    }

    fn only_jumps_to(&self) -> Option<Label> {
        if let (End::Jump(target), true) = (self.end, self.bytes.is_empty()) { Some(target) } else { None }
    }
}

pub struct Pieces {
    pub(super) bytes: Vec<u8>,
    done: Vec<Piece>,
    section: u32,
    label: Option<Label>,
    labels: u32,
}

impl Pieces {
    /// With room for about so many instructions.
    pub(super) fn new(size: usize) -> Self {
        Self { bytes: Vec::with_capacity(8 * size), done: Vec::with_capacity(size), section: 0, label: None, labels: 0 }
    }

    /// Changes whenever the next instruction may be reached other than from the last.
    #[cfg(target_arch = "x86_64")]
    pub(super) fn count(&self) -> usize {
        self.done.len()
    }

    pub(super) fn end(&mut self, end: End) {
        let bytes = self.done.last().map_or(0, |last| last.bytes.end)..self.bytes.len() as u32;
        if end != End::Next || !bytes.is_empty() || self.label.is_some() {
            self.done.push(Piece { section: self.section, label: self.label.take(), bytes, end, is_long: false });
        }
    }

    pub fn new_label(&mut self) -> Label {
        self.labels += 1;
        Label(self.labels - 1)
    }

    pub fn bind(&mut self, label: Label) {
        self.end(End::Next);
        self.label = Some(label);
    }

    /// Goes on at the end of a section, and gives the one that it has left. Sections are laid out by their numbers.
    pub fn switch_to(&mut self, section: u32) -> u32 {
        self.end(End::Next);
        std::mem::replace(&mut self.section, section)
    }

    pub fn jump(&mut self, target: Label) {
        self.end(End::Jump(target));
    }

    pub fn branch(&mut self, condition: Condition, target: Label) {
        self.end(End::Branch(condition, target));
    }

    pub fn leave(&mut self) {
        self.end(End::Return);
    }

    pub fn address_of(&mut self, dst: Reg, label: Label) {
        self.end(End::Address(dst, label));
    }

    pub fn arrange(mut self, frame: StackFrame) -> Arranged {
        self.end(End::Next);
        self.done.sort_by_key(|piece| piece.section);
        let mut places = vec![0; self.labels as usize];
        for (piece, place) in self.done.iter().zip(0..) {
            piece.label.inspect(|label| places[label.0 as usize] = place);
        }
        let (prologue, epilogue) = processor::frame_code(frame);
        let mut arranged =
            Arranged { bytes: self.bytes, pieces: self.done, places, prologue, epilogue, offsets: Vec::new() };
        arranged.thread_jumps();
        arranged.drop_needless_jumps();
        arranged.measure();
        arranged
    }
}

/// In its pieces' ends, a label is the index of a piece.
pub struct Arranged {
    bytes: Vec<u8>,
    pieces: Vec<Piece>,
    /// The piece of each label.
    places: Vec<u32>,
    prologue: Vec<u8>,
    epilogue: Vec<u8>,
    /// Where each piece starts, and where the last ends.
    offsets: Vec<u32>,
}

impl Arranged {
    /// Afterwards nothing leads to a piece that is blank or only jumps, but the piece before it.
    fn thread_jumps(&mut self) {
        let mut targets = self.places.clone();
        for target in &mut targets {
            // Every loop polls, so this ends.
            while let Some(piece) = self.pieces.get(*target as usize) {
                match piece.only_jumps_to() {
                    Some(next) => *target = self.places[next.0 as usize],
                    None if piece.is_blank() => *target += 1,
                    None => break,
                }
            }
        }
        let mut is_reached = true;
        for piece in &mut self.pieces {
            if let Some(label) = piece.end.label() {
                *label = Label(targets[label.0 as usize]);
            }
            if !is_reached && piece.only_jumps_to().is_some() {
                piece.end = End::Next;
            } else if !piece.is_blank() {
                is_reached = !matches!(piece.end, End::Jump(_) | End::Return);
            }
        }
    }

    fn drop_needless_jumps(&mut self) {
        // The next two pieces that are not blank.
        let (mut next, mut after_next) = (self.pieces.len(), self.pieces.len());
        for index in (0..self.pieces.len()).rev() {
            match (self.pieces[index].end, self.pieces.get(next).and_then(Piece::only_jumps_to)) {
                (End::Jump(target), _) if target.0 as usize == next => self.pieces[index].end = End::Next,
                (End::Branch(condition, target), Some(otherwise)) if target.0 as usize == after_next => {
                    (self.pieces[index].end, self.pieces[next].end) = (End::Branch(!condition, otherwise), End::Next);
                    next = after_next;
                }
                _ => {}
            }
            if !self.pieces[index].is_blank() {
                (next, after_next) = (index, next);
            }
        }
    }

    /// Starts with every end short, and lengthens those that do not reach until all do.
    fn measure(&mut self) {
        loop {
            let mut offset = self.prologue.len() as u32;
            self.offsets.clear();
            for piece in &self.pieces {
                self.offsets.push(offset);
                offset += piece.bytes.len() as u32
                    + match piece.end {
                        End::Next => 0,
                        End::Return => self.epilogue.len() as u32,
                        End::Entry(_) => 4,
                        end => processor::end_length(end, piece.is_long),
                    };
            }
            self.offsets.push(offset);
            let mut has_grown = false;
            for (piece, &start) in self.pieces.iter_mut().zip(&self.offsets).filter(|(piece, _)| !piece.is_long) {
                let Some(&mut target) = piece.end.label() else { continue };
                let distance = i64::from(self.offsets[target.0 as usize]) - i64::from(start) - piece.bytes.len() as i64;
                piece.is_long = !processor::SHORT_REACH.contains(&distance);
                has_grown |= piece.is_long;
            }
            if !has_grown {
                return;
            }
        }
    }

    pub fn size(&self) -> usize {
        self.offsets[self.pieces.len()] as usize
    }

    pub fn offset_of(&self, label: Label) -> u32 {
        self.offsets[self.places[label.0 as usize] as usize]
    }

    /// The function, for this address.
    #[cfg_attr(not(target_arch = "x86_64"), expect(unused_variables))]
    pub fn encode(&self, address: usize) -> Vec<u8> {
        let mut code = Vec::with_capacity(self.size());
        code.extend(&self.prologue);
        for piece in &self.pieces {
            code.extend(&self.bytes[piece.bytes.start as usize..piece.bytes.end as usize]);
            let (here, mut end) = (code.len() as i64, piece.end);
            let distance = end.label().map_or(0, |target| i64::from(self.offsets[target.0 as usize]) - here);
            match end {
                End::Next => {}
                End::Return => code.extend(&self.epilogue),
                End::Entry(_) => code.extend((distance as i32).to_le_bytes()),
                #[cfg(target_arch = "x86_64")]
                End::Call(target) => processor::encode_end(end, true, target as i64 - address as i64 - here, &mut code),
                _ => processor::encode_end(end, piece.is_long, distance, &mut code),
            }
        }
        code
    }
}
