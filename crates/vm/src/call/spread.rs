//! Arguments that are only known at run time: splats and `...`.

use crate::code::CallShape;
use crate::frame::Regs;
use crate::{Array, Block, Hash, Result, Value, Vm, sym};
use boule_bytecode::Call;
use smallvec::SmallVec;

impl Vm {
    /// The Array that `*value` stands for: perhaps the value itself.
    pub(crate) fn splat(&mut self, value: Value) -> Result<Array> {
        if let Some(array) = value.as_array() {
            return Ok(array);
        }
        if value.is_nil() {
            return Ok(Array::new(self));
        }
        Ok(self
            .try_convert(value, "Array", sym!("to_a"), Value::as_array)?
            .unwrap_or_else(|| Array::from_slice(self, &[value])))
    }

    /// What a call with splats passes for `&value`. If that needs converting, the splats are converted first.
    #[inline(never)]
    pub(crate) unsafe fn block_after_splats(
        &mut self,
        info: &Call<'_>,
        regs: Regs,
        named: CallShape,
        value: Value,
    ) -> Result<Block> {
        if !value.is_nil() && Block::from_value(value).is_none() {
            for &index in info.splats {
                regs.set(index + 1, self.splat(regs.get(index + 1))?.into());
            }
            if let Some(keywords) = regs.get(named.count()).non_nil().filter(|_| info.keyword_splat) {
                regs.set(named.count(), self.convert::<Hash>(keywords)?.into());
            }
        }
        self.to_block(value)
    }

    /// Replaces the splats in a window by their contents. `named` is the site's own shape, which counts
    /// each splat as one value.
    pub(crate) unsafe fn spread_arguments(
        &mut self,
        info: &Call<'_>,
        regs: Regs,
        named: CallShape,
        is_last: bool,
    ) -> Result<CallShape> {
        if let ([index], false) = (info.splats, info.keyword_splat)
            && usize::from(*index) + 1 == named.count()
            && let Some(array) = regs.get(index + 1).as_array()
            && array.at(-1).as_hash().is_none()
        {
            let written = self.write_arguments(regs, named.count(), array.as_slice(self), 0)?;
            return Ok(CallShape::positional(named.count() - 1 + written));
        }
        for &index in info.splats {
            let value = regs.get(index + 1);
            if value.as_array().is_none() && !value.is_nil() {
                regs.set(index + 1, self.splat(value)?.into());
            }
        }
        let mut shape = named;
        if info.keyword_splat {
            let hash = regs.get(named.count()).non_nil().map(|value| self.convert::<Hash>(value)).transpose()?;
            match hash.filter(|hash| !hash.is_empty()) {
                Some(hash) => regs.set(named.count(), hash.into()),
                None => shape = CallShape::positional(named.count() - 1),
            }
        }
        let mut ends_in_splat = false;
        for &index in info.splats.iter().rev() {
            let at = usize::from(index) + 1;
            let array = regs.get(at).as_array();
            let elements = array.map_or(&[][..], |array| array.as_slice(self));
            ends_in_splat |= at == named.count() && !elements.is_empty();
            let after: SmallVec<[Value; 8]> = SmallVec::from_slice(regs.slice(at + 1, shape.count() - at));
            let written = self.write_arguments(regs, at, elements, after.len())?;
            regs.write(at + written, &after);
            shape = shape.with_leading(written).without_leading(1);
        }
        if ends_in_splat
            && is_last
            && let Some(hash) = regs.get(shape.count()).as_hash().filter(|hash| hash.is_ruby2_keywords())
        {
            let positional = shape.count() - 1;
            return Ok(if hash.is_empty() {
                CallShape::positional(positional)
            } else {
                CallShape::with_hash(positional)
            });
        }
        Ok(shape)
    }

    /// Copies the current method's `...` after the positional arguments in a window.
    #[inline]
    pub(crate) unsafe fn append_forwarded(&self, regs: Regs, leading: CallShape) -> Result<CallShape> {
        let (values, shape) = self.frame.outermost().forwarded_arguments();
        self.check_room(regs, leading.count() + values.len())?;
        regs.write(1 + leading.count(), values);
        Ok(shape.with_leading(leading.count()))
    }
}
