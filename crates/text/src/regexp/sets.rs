//! Sets of character codes, and of bytes.

/// Inclusive ranges, in order, that neither overlap nor touch.
#[derive(Clone, Default)]
pub struct CodeSet(Vec<(u32, u32)>);

impl FromIterator<(u32, u32)> for CodeSet {
    fn from_iter<T: IntoIterator<Item = (u32, u32)>>(ranges: T) -> Self {
        let mut ranges = Vec::from_iter(ranges);
        ranges.sort_unstable();
        ranges.dedup_by(|next, kept| {
            let joins = next.0 <= kept.1.saturating_add(1);
            if joins {
                kept.1 = kept.1.max(next.1);
            }
            joins
        });
        Self(ranges)
    }
}

impl CodeSet {
    pub fn of(codes: impl IntoIterator<Item = u32>) -> Self {
        codes.into_iter().map(|code| (code, code)).collect()
    }

    /// From the first and last byte of each range.
    pub fn spanning(ends: &[u8]) -> Self {
        ends.chunks(2).map(|pair| (pair[0].into(), pair[1].into())).collect()
    }

    pub fn ranges(&self) -> impl Iterator<Item = (u32, u32)> {
        self.0.iter().copied()
    }

    #[inline]
    pub fn contains(&self, code: u32) -> bool {
        self.0.get(self.0.partition_point(|range| range.1 < code)).is_some_and(|range| range.0 <= code)
    }

    pub fn is_ascii(&self) -> bool {
        self.0.last().is_none_or(|range| range.1 < 0x80)
    }

    pub fn has_all_beyond_ascii(&self) -> bool {
        self.0.last().is_some_and(|range| range.0 <= 0x80 && range.1 == u32::MAX)
    }

    pub fn union(&self, other: &Self) -> Self {
        self.ranges().chain(other.ranges()).collect()
    }

    pub fn intersection(&self, other: &Self) -> Self {
        self.complement().union(&other.complement()).complement()
    }

    pub fn complement(&self) -> Self {
        let starts = [Some(0)].into_iter().chain(self.ranges().map(|range| range.1.checked_add(1)));
        let ends = self.ranges().map(|range| range.0.checked_sub(1)).chain([Some(u32::MAX)]);
        Self(starts.zip(ends).filter_map(|(start, end)| start.zip(end)).collect())
    }

    pub fn negated_if(self, negated: bool) -> Self {
        if negated { self.complement() } else { self }
    }
}

/// What may come next in a subject: some bytes, and perhaps its end.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct ByteSet {
    bits: [u64; 4],
    has_end: bool,
}

impl ByteSet {
    pub const ALL: Self = Self { bits: [u64::MAX; 4], has_end: true };
    pub const END: Self = Self { bits: [0; 4], has_end: true };

    pub fn with(mut self, bytes: impl IntoIterator<Item = u8>) -> Self {
        bytes.into_iter().for_each(|byte| self.bits[usize::from(byte >> 6)] |= 1 << (byte & 63));
        self
    }

    #[inline(always)]
    pub fn contains(&self, byte: u8) -> bool {
        self.bits[usize::from(byte >> 6)] >> (byte & 63) & 1 != 0
    }

    #[inline(always)]
    pub fn admits(&self, subject: &[u8], position: usize) -> bool {
        subject.get(position).map_or(self.has_end, |&byte| self.contains(byte))
    }

    /// The first position in the subject that it admits.
    #[inline]
    pub fn find_in(&self, subject: &[u8]) -> Option<usize> {
        subject.iter().position(|&byte| self.contains(byte)).or(self.has_end.then_some(subject.len()))
    }

    pub fn union(self, other: Self) -> Self {
        Self {
            bits: std::array::from_fn(|word| self.bits[word] | other.bits[word]),
            has_end: self.has_end || other.has_end,
        }
    }

    pub fn is_disjoint(&self, other: &Self) -> bool {
        !(self.has_end && other.has_end) && self.bits.iter().zip(other.bits).all(|(ours, theirs)| ours & theirs == 0)
    }

    /// The members, if the end is not one.
    pub fn bytes(&self) -> Option<Vec<u8>> {
        (!self.has_end).then(|| (0..=u8::MAX).filter(|&byte| self.contains(byte)).collect())
    }
}
