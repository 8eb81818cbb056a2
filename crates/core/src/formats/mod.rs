//! Values written as text or bytes, and read back: `format`, `pack` and Marshal.

pub mod format;
pub mod marshal;
pub mod pack;
