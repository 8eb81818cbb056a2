//! Chooses the positions at which to try a program.

use super::matcher::{Matcher, Memory, Scratch, Stopped, UNSET};
use super::program::{Opening, Program};
use super::tree::{Anchor, UNBOUNDED};
use crate::characters::Text;

/// Past this many words of memory, a search does without.
const LARGEST_MEMORY: usize = 1 << 28;

/// Fewer bytes are sooner looked at one by one.
const LEAST_FOR_VECTORS: usize = 16;

/// Where a match may start.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Starts {
    At(usize),
    AtOrAfter(usize),
    AtOrBefore(usize),
}

impl Starts {
    #[inline]
    pub fn offset(self) -> usize {
        let (Self::At(offset) | Self::AtOrAfter(offset) | Self::AtOrBefore(offset)) = self;
        offset
    }
}

pub enum Verdict {
    /// Where the attempt began, which is before the match if there is a `\K`.
    Found(usize),
    NotFound,
    Stopped(Stopped),
}

impl Program {
    /// Whether one byte shows that there is no match, as it does for most of a lexer's attempts.
    #[inline]
    pub fn fails_at_once(&self, bytes: &[u8], starts: Starts) -> bool {
        match (starts, &self.opening) {
            (Starts::At(at), _) | (Starts::AtOrAfter(at), Opening::Anchored(Anchor::Start | Anchor::SearchStart)) => {
                !self.first.admits(bytes, at)
            }
            _ => false,
        }
    }

    /// How many words it takes to remember failed choices in a text of this length, or none if it is to do without.
    pub fn memory_words(&self, len: usize) -> usize {
        Some((self.memory_count * (len + 1)).div_ceil(64)).filter(|&words| words <= LARGEST_MEMORY).unwrap_or(0)
    }

    #[cold]
    fn new_memory(&self, len: usize) -> Option<Box<Memory>> {
        let words = self.memory_words(len);
        (words > 0).then(|| Box::new(Memory { failures: vec![0; words], ..Memory::default() }))
    }

    /// Leaves the groups' offsets in `scratch`. Whenever the fuel runs out, `refuel` gives more or stops the search.
    /// The text must be shorter than [`UNSET`], and the start within it.
    #[inline(always)]
    pub fn search(
        &self,
        text: Text<'_>,
        starts: Starts,
        scratch: &mut Scratch,
        fuel: isize,
        refuel: &mut dyn FnMut() -> Option<isize>,
    ) -> Verdict {
        scratch.reset(self.register_count);
        let mut memory = if self.memory_count == 0 { None } else { self.new_memory(text.bytes.len()) };
        let search_start = starts.offset();
        let mut matcher = Matcher {
            program: self,
            text,
            search_start,
            scratch,
            memory: memory.as_deref_mut(),
            call: UNSET,
            fuel,
            refuel,
        };
        let outcome = match (starts, &self.opening) {
            (Starts::At(at), _) | (Starts::AtOrAfter(at), Opening::Anchored(Anchor::Start | Anchor::SearchStart)) => {
                matcher.attempt(at).map(|end| end.map(|end| (at, end)))
            }
            (Starts::AtOrAfter(from), _) => matcher.search_forward(from),
            (Starts::AtOrBefore(from), _) => matcher.search_backward(from),
        };
        match outcome {
            Ok(Some((start, end))) => {
                let kept =
                    if scratch.registers[0] == UNSET { start as u32 } else { scratch.registers[0].min(end as u32) };
                scratch.registers[..2].copy_from_slice(&[kept, end as u32]);
                Verdict::Found(start)
            }
            Ok(None) => Verdict::NotFound,
            Err(why) => Verdict::Stopped(why),
        }
    }
}

type Outcome = Result<Option<(usize, usize)>, Stopped>;

impl Matcher<'_> {
    #[inline(always)]
    fn candidate(&self, from: usize) -> Option<usize> {
        let (bytes, rest) = (self.text.bytes, self.text.bytes.get(from..)?);
        let skipped = match &self.program.opening {
            // Elsewhere a byte cannot tell whether it starts a character.
            _ if !self.text.has_plain_ascii() => 0,
            Opening::Literal(finder) => finder.find(rest)?,
            &Opening::OneOf([first, second, third]) if rest.len() >= LEAST_FOR_VECTORS => {
                memchr::memchr3(first, second, third, rest)?
            }
            Opening::OneOf(_) | Opening::Among => self.program.first.find_in(rest)?,
            Opening::Anchored(_) if from > 0 => memchr::memchr(b'\n', &bytes[from - 1..])?,
            Opening::Anchored(_) | Opening::Anywhere => 0,
        };
        Some(from + skipped)
    }

    fn search_forward(&mut self, mut from: usize) -> Outcome {
        let (program, text) = (self.program, self.text);
        if let Some(reach) = program.reach_from_end.filter(|_| text.has_plain_ascii()) {
            from = from.max(text.bytes.len().saturating_sub(reach));
        }
        while let Some(start) = self.candidate(from) {
            if text.has_plain_ascii() && !text.is_boundary(start) {
                from = start + 1;
                continue;
            }
            if let Some(end) = self.attempt(start)? {
                return Ok(Some((start, end)));
            }
            let run =
                program.leading_run.and_then(|class| self.run(&program.classes[class as usize], start, 0, UNBOUNDED));
            from = text.next(run.map_or(start, |(_, end)| end));
        }
        Ok(None)
    }

    fn search_backward(&mut self, mut start: usize) -> Outcome {
        loop {
            match self.attempt(start)? {
                Some(end) => return Ok(Some((start, end))),
                None if start == 0 => return Ok(None),
                None => start = self.text.previous(start),
            }
        }
    }
}
