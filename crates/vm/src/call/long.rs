//! Argument lists too long for a stack, such as that of `push(*millions)`.
//!
//! The window gets both ends of the list, and between them one [`List`] that stands for the rest. Whatever only passes
//! arguments on, or takes a few from either end, needs to know nothing of that. Binding and native calls look for it.
//!
//! Invariant: a window that has a `List` in it [`CallShape::is_long`], since what follows that is never dropped.

use crate::class::{Entry, NativeCall, NativeMethod};
use crate::code::CallShape;
use crate::frame::{Frame, FramePtr, Regs};
use crate::guarded::Guarded;
use crate::{Array, Block, Builtin, Gc, OutsideBytes, Result, Trace, Value, Vm, record};

/// The longest list that is put on the stack whole.
const LONGEST_WHOLE: usize = 4096;
/// How many values of a longer one stay at each end.
const KEPT: usize = 512;

/// Being a record, it pins its values as a stack does.
#[derive(Trace)]
struct List {
    values: Guarded<Vec<Value>>,
    _bytes: OutsideBytes,
}
record!(List as "argument list");

impl CallShape {
    #[inline]
    pub const fn is_long(self) -> bool {
        self.count() > KEPT
    }
}

/// How many arguments these values of a window stand for.
pub(super) fn full_count(values: &[Value]) -> usize {
    values.iter().map(|value| value.as_record::<List>().map_or(1, |list| list.values.read().len())).sum()
}

impl Vm {
    /// A list of all that these values stand for.
    fn full_list(&self, values: &[Value]) -> Result<Gc<List>> {
        let mut all = Vec::new();
        all.try_reserve_exact(full_count(values)).map_err(|_| self.no_memory())?;
        for &value in values {
            match value.as_record::<List>() {
                Some(list) => all.extend_from_slice(&list.values.read()),
                None => all.push(value),
            }
        }
        let list = List { _bytes: self.outside_bytes(size_of_val(&*all)), values: Guarded::new(all) };
        // It has a class in case a program takes so many leading arguments that it comes to this one.
        Ok(Gc::new(self, self.class(Builtin::BasicObject), list))
    }

    /// An Array of the arguments that these values of a window stand for.
    #[inline]
    pub(crate) fn array_of_arguments(&self, values: &[Value]) -> Result<Array> {
        if values.len() <= KEPT / 2 {
            return Ok(Array::from_slice(self, values));
        }
        let (list, array) = (self.full_list(values)?, Array::new(self));
        array.extend(self, &list.values.read())?;
        Ok(array)
    }

    /// Writes arguments to a window from `first` on, leaving room for `others`, and tells how many registers they took.
    #[inline(always)]
    pub(super) unsafe fn write_arguments(
        &self,
        regs: Regs,
        first: usize,
        values: &[Value],
        others: usize,
    ) -> Result<usize> {
        if values.len() > LONGEST_WHOLE {
            return self.write_ends(regs, first, values, others);
        }
        self.check_room(regs, first + values.len() + others)?;
        regs.write(first, values);
        Ok(values.len())
    }

    #[cold]
    unsafe fn write_ends(&self, regs: Regs, first: usize, values: &[Value], others: usize) -> Result<usize> {
        let last = values.len() - KEPT;
        let ends = [&values[..KEPT], &[self.full_list(&values[KEPT..last])?.into()], &values[last..]].concat();
        self.write_arguments(regs, first, &ends, others)
    }

    /// Makes sure that the first `leading` and last `trailing` positional values of a long window are arguments.
    #[cold]
    pub(super) unsafe fn expose_ends(
        &self,
        regs: Regs,
        shape: CallShape,
        leading: usize,
        trailing: usize,
    ) -> Result<CallShape> {
        let given = regs.slice(1usize, shape.positional_count());
        // The values between them must be enough for `array_of_arguments` to look at.
        let (first, last) = (given.len().min(leading), given.len().saturating_sub(trailing));
        if last > first + KEPT / 2 && full_count(&given[..first]) + full_count(&given[last..]) == leading + trailing {
            return Ok(shape);
        }
        let all = self.full_list(regs.slice(1usize, shape.count()))?;
        self.check_room(regs, 1 + all.values.read().len())?;
        regs.write(1, &all.values.read());
        Ok(shape.with_leading(all.values.read().len() - shape.count()))
    }

    /// The stack gets the usual frame, and the method a copy of it whose window is the whole list.
    #[cold]
    pub(super) unsafe fn call_native_with_long_list(
        &mut self,
        native: &NativeMethod,
        entry: Gc<Entry>,
        regs: Regs,
        shape: CallShape,
        block: Block,
    ) -> Result<Value> {
        let all = self.full_list(regs.slice(0usize, 1 + shape.count()))?;
        let (caller, mut frame) = (self.frame, self.frame.callee());
        (frame.regs, frame.flags, frame.entry, frame.block, frame.shape) =
            (regs, Frame::NATIVE, Some(entry), block, shape);
        let window = Regs(all.values.write().as_mut_ptr());
        let mut whole =
            Frame { regs: window, shape: shape.with_leading(all.values.read().len() - 1 - shape.count()), ..*frame };
        self.frame = frame;
        let outcome = (native.entry)(self, NativeCall(FramePtr::at(&raw mut whole as usize)));
        self.frame = caller;
        // Nothing else refers to the list.
        std::hint::black_box(all);
        outcome.result()
    }
}
