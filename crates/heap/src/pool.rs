//! The slot sizes.

/// Steps of 8 bytes where most objects are, then about a fifth, then even divisions of a page.
const SLOT_BYTES: [u32; 38] = [
    16, 24, 32, 40, 48, 56, 64, 72, 80, 96, 112, 128, 144, 160, 192, 224, 256, 288, 320, 384, 448, 512, 576, 640, 768,
    896, 1024, 1280, 1632, 2048, 2720, 4096, 5456, 8192, 10920, 16384, 21840, 32768,
];

/// Anything larger gets pages of its own.
pub const LARGEST_SLOT: usize = 32768;
/// Only buffers come from the pools of larger slots.
pub const LARGEST_OBJECT: usize = 16384;
pub const POOL_COUNT: usize = 2 * SLOT_BYTES.len();

static SIZE_CLASS_BY_WORDS: [u8; LARGEST_SLOT / 8 + 1] = {
    let mut table = [0; LARGEST_SLOT / 8 + 1];
    let (mut words, mut class) = (0, 0);
    while words < table.len() {
        if words * 8 > SLOT_BYTES[class] as usize {
            class += 1;
        }
        table[words] = class as u8;
        words += 1;
    }
    table
};

/// Objects and buffers never share a page, so a slot's page says whether it can be traced.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Space {
    Objects,
    Buffers,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Pool(u8);

impl Pool {
    /// The tightest pool for `bytes`, which must not exceed [`LARGEST_SLOT`].
    #[inline]
    pub const fn fitting(space: Space, bytes: usize) -> Self {
        Self(SIZE_CLASS_BY_WORDS[bytes.div_ceil(8)] * 2 + space as u8)
    }

    #[inline]
    pub const fn with_index(index: usize) -> Option<Self> {
        if index < POOL_COUNT { Some(Self(index as u8)) } else { None }
    }

    pub fn all() -> impl Iterator<Item = Self> {
        (0..POOL_COUNT as u8).map(Self)
    }

    #[inline]
    pub const fn slot_bytes(self) -> usize {
        SLOT_BYTES[self.0 as usize / 2] as usize
    }

    pub const fn space(self) -> Space {
        if self.0 & 1 == 0 { Space::Objects } else { Space::Buffers }
    }

    /// Where this pool's [`crate::Cursor`] is inside the [`crate::Cursors`].
    pub const fn cursor_offset(self) -> usize {
        self.index() * size_of::<crate::Cursor>()
    }

    #[inline]
    pub const fn index(self) -> usize {
        self.0 as usize
    }
}
