//! A chain of steps that converts a stream of bytes, in as many pieces as it comes.

use super::refusal::Refusal;
use super::route;
use super::step::{Decorator, Step};
use boule_encoding::Encoding;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Problem {
    Invalid,
    Incomplete,
    Undefined,
}

/// Bytes that a step refused. They are consumed, so the conversion can go on.
#[derive(Clone)]
pub struct Fault {
    pub problem: Problem,
    pub from: Encoding,
    pub to: Encoding,
    pub bytes: Vec<u8>,
    pub read_again: Vec<u8>,
}

#[derive(Default)]
pub struct Pipeline {
    pub steps: Vec<Step>,
    /// For each step, the input that it has yet to take.
    queues: Vec<Vec<u8>>,
    pub output: Vec<u8>,
    /// How many bytes have been inserted since the conversion last ran.
    inserted: usize,
    keeps_ascii: bool,
    /// How many steps have been told that the input is over.
    finished: usize,
}

impl Pipeline {
    pub fn new(steps: Vec<Step>) -> Self {
        let keeps_ascii = steps.iter().all(Step::keeps_ascii);
        Self { queues: vec![Vec::new(); steps.len()], steps, keeps_ascii, ..Self::default() }
    }

    pub fn between(from: Encoding, to: Encoding) -> Option<Self> {
        route::between(from, to).map(Self::new)
    }

    /// Converts a whole text.
    pub fn convert(from: Encoding, to: Encoding, mut bytes: &[u8]) -> Option<Vec<u8>> {
        if from == to || bytes.is_ascii() && from.is_ascii_compatible() && to.is_ascii_compatible() {
            return Some(bytes.to_vec());
        }
        let mut pipeline = Self::between(from, to)?;
        pipeline.feed(&mut bytes, usize::MAX).and_then(|()| pipeline.finish()).ok().map(|()| pipeline.output)
    }

    fn conversions(&self) -> impl DoubleEndedIterator<Item = &Step> {
        self.steps.iter().filter(|step| step.as_decorator().is_none())
    }

    pub fn source(&self) -> Option<Encoding> {
        self.conversions().next().map(|step| step.from)
    }

    pub fn destination(&self) -> Option<Encoding> {
        self.conversions().next_back().map(|step| step.to)
    }

    pub fn decorators(&self) -> impl Iterator<Item = Decorator> {
        self.steps.iter().filter_map(Step::as_decorator)
    }

    /// The encoding that [`Self::insert`] takes.
    pub fn insertion_encoding(&self) -> Encoding {
        let destination = self.destination().unwrap_or(Encoding::BINARY);
        route::ascii_compatible_form(destination).unwrap_or(destination)
    }

    /// Puts text into the output at the point that the conversion has reached.
    pub fn insert(&mut self, bytes: &[u8]) {
        let last = self.steps.iter().rposition(|step| step.as_decorator().is_none());
        let next = last.map_or(0, |last| last + usize::from(self.steps[last].to.is_ascii_compatible()));
        let holds_back = |step: &Step| {
            step.as_decorator().is_none_or(|kind| !matches!(kind, Decorator::XmlText | Decorator::XmlAttributeContent))
        };
        match self.steps.iter().skip(next).position(holds_back) {
            // It goes ahead of any input that was read to find a fault.
            Some(skipped) => {
                let queue = &mut self.queues[next + skipped];
                let at = self.inserted.min(queue.len());
                queue.splice(at..at, bytes.iter().copied());
                self.inserted = at + bytes.len();
            }
            None => self.output.extend_from_slice(bytes),
        }
    }

    /// Gives up the last of the bytes that were read to find a fault.
    pub fn put_back(&mut self, most: usize) -> Vec<u8> {
        self.queues.first_mut().map_or_else(Vec::new, |queue| queue.split_off(queue.len().saturating_sub(most)))
    }

    fn step(&mut self, index: usize, input: &[u8]) -> Result<usize, Refusal> {
        self.steps[index].convert(input, self.queues.get_mut(index + 1).unwrap_or(&mut self.output))
    }

    /// Takes a fault's bytes off the front of a step's queue.
    fn fault(&mut self, index: usize, refusal: Refusal) -> Fault {
        let (step, queue) = (&self.steps[index], &mut self.queues[index]);
        let (problem, len, read_again) = match refusal {
            Refusal::Incomplete => (Problem::Incomplete, queue.len(), 0),
            Refusal::Invalid { len, read_again } => (Problem::Invalid, len, read_again),
            Refusal::Undefined { len } => (Problem::Undefined, len, 0),
        };
        let bytes = queue.drain(..len).collect();
        Fault { problem, from: step.from, to: step.to, bytes, read_again: queue[..read_again].to_vec() }
    }

    /// Moves every whole character that waits for this step, or a later one, to the output.
    fn drain(&mut self, index: usize) -> Result<(), Fault> {
        if index == self.steps.len() {
            return Ok(());
        }
        self.drain(index + 1)?;
        while !self.queues[index].is_empty() {
            let queue = std::mem::take(&mut self.queues[index]);
            let outcome = self.step(index, &queue);
            self.queues[index] = queue;
            match outcome {
                Ok(len) => drop(self.queues[index].drain(..len)),
                Err(Refusal::Incomplete) => break,
                Err(refusal) => return Err(self.fault(index, refusal)),
            }
            self.drain(index + 1)?;
        }
        Ok(())
    }

    /// Consumes input until it is used up, there is a fault, or there are more than `limit` bytes of output.
    pub fn feed(&mut self, input: &mut &[u8], limit: usize) -> Result<(), Fault> {
        self.inserted = 0;
        self.drain(0)?;
        while !input.is_empty() && self.output.len() <= limit {
            let is_between_characters = self.queues.first().is_none_or(Vec::is_empty);
            if self.steps.is_empty() || self.keeps_ascii && is_between_characters && input[0].is_ascii() {
                let room = (limit - self.output.len()).saturating_add(1);
                let len = input.iter().take(room).take_while(|byte| byte.is_ascii()).count().max(1);
                self.output.extend_from_slice(&input[..len]);
                *input = &input[len..];
            } else if is_between_characters && let Ok(len) = self.step(0, input) {
                *input = &input[len..];
                self.drain(1)?;
            } else {
                self.queues[0].push(input[0]);
                *input = &input[1..];
                self.drain(0)?;
            }
        }
        Ok(())
    }

    /// Ends the input.
    pub fn finish(&mut self) -> Result<(), Fault> {
        self.inserted = 0;
        while self.finished < self.steps.len() {
            let index = self.finished;
            self.drain(index)?;
            if !self.queues[index].is_empty() {
                return Err(self.fault(index, Refusal::Incomplete));
            }
            self.steps[index].finish(self.queues.get_mut(index + 1).unwrap_or(&mut self.output));
            self.finished += 1;
        }
        Ok(())
    }
}
