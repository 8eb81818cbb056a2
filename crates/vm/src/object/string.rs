//! Strings: `[header, length, bytes...]`, or `[header, length, bytes pointer, capacity]` when spilled.
//!
//! The header holds the encoding and a cached [`Validity`]. Long copies and substrings share a buffer:
//! every sharer has capacity zero, so the first write to any of them copies.

use super::HasClassId;
use super::bytes::{WIDE_COPY, copy_bytes, copy_from_heap, same_bytes};
use crate::value::{Header, Kind};
use crate::{Builtin, Encoding, Result, Validity, Visitor, Vm};
use boule_heap::{LARGEST_SLOT, Pool};
use std::borrow::Cow;
use std::cell::Cell;
use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};

handle!(
    /// No method here checks for frozenness, and offsets are in bytes.
    Str, String, as_string, Slot
);

#[repr(C)]
struct Slot {
    len: Cell<usize>,
    /// These two are in use if it is spilled. Otherwise the bytes start here.
    start: Cell<*mut u8>,
    capacity: Cell<usize>,
}

/// Shorter strings are cheaper to copy than to share.
const LEAST_SHARED: usize = 256;
/// An ending this long is shared however small a part of the original it is.
const ALWAYS_SHARED_TAIL: usize = 8192;

/// It is known to be the interned String with its contents.
const INTERNED: u64 = 1 << (Header::SHAPE_SHIFT + 2);
/// Its bytes were followed by a zero when C was given them, and only C has changed them since. What follows them is
/// C's to write, before it sets the length.
pub(super) const LENT: u64 = 1 << (Header::SHAPE_SHIFT + 3);

impl Str {
    pub const VALIDITY_SHIFT: u32 = Header::SHAPE_SHIFT;
    pub const VALIDITY_MASK: u64 = 3 << Self::VALIDITY_SHIFT;

    /// The pool and header for an embedded String with room for `capacity` bytes, and for spilling later.
    #[inline]
    pub fn embedded_form(vm: &Vm, class_id: u32, capacity: usize) -> Option<(Pool, Header)> {
        let pool = vm.embedding_pool(capacity.max(16).saturating_add(16))?;
        Some((pool, Header::new(Kind::String, class_id).with_byte(Header::CAPACITY_SHIFT, pool.slot_bytes() / 8 - 2)))
    }

    #[inline(always)]
    fn embedded(vm: &Vm, class_id: u32, capacity: usize, encoding: Encoding) -> Option<Self> {
        let (pool, header) = Self::embedded_form(vm, class_id, capacity)?;
        let header = header.with_byte(Header::OWN_BYTE_SHIFT, encoding.index());
        // SAFETY: an embedded String is whole once it has its length.
        let string = Self(unsafe { vm.allocate_in(pool, pool.slot_bytes(), header) });
        string.set_len(0);
        Some(string)
    }

    /// An embedded String of `len` bytes, unless that is too many, and how many bytes may be written from its start.
    /// Those past its slot belong to a free one.
    ///
    /// # Safety
    /// The caller writes the `len` bytes before it allocates again. `validity` is right for them, or none.
    #[inline(always)]
    pub(super) unsafe fn unwritten(
        vm: &Vm,
        len: usize,
        encoding: Encoding,
        validity: Option<Validity>,
    ) -> Option<(Self, *mut u8, usize)> {
        let (pool, header) = Self::embedded_form(vm, Builtin::String as u32, len)?;
        let validity = validity.map_or(0, |validity| validity as u64) << Self::VALIDITY_SHIFT;
        let header = Header(header.with_byte(Header::OWN_BYTE_SHIFT, encoding.index()).0 | validity);
        // SAFETY: an embedded String is whole once it has its length, and the bytes that the caller promises.
        let string = Self(unsafe { vm.allocate_in(pool, pool.slot_bytes(), header) });
        string.set_len(len);
        let room = pool.slot_bytes() - 16 + if vm.cursors.has_next(pool) { WIDE_COPY } else { 0 };
        Some((string, string.0.pointer(2), room))
    }

    fn empty(vm: &Vm, class_id: u32, encoding: Encoding) -> Self {
        Self::embedded(vm, class_id, 0, encoding).expect("every slot has room for an empty String")
    }

    /// An empty binary String of a subclass.
    pub fn with_class(vm: &Vm, class: impl HasClassId) -> Self {
        Self::empty(vm, class.class_id(), Encoding::BINARY)
    }

    /// Fails with `ArgumentError` or `NoMemoryError` if the size is impossible.
    #[inline(always)]
    pub fn with_capacity(vm: &Vm, capacity: usize, encoding: Encoding) -> Result<Self> {
        if let Some(string) = Self::embedded(vm, Builtin::String as u32, capacity, encoding) {
            return Ok(string);
        }
        let string = Self::empty(vm, Builtin::String as u32, encoding);
        string.reallocate(vm, capacity)?;
        Ok(string)
    }

    /// A UTF-8 String.
    pub fn new(vm: &Vm, text: &str) -> Self {
        Self::from_bytes(vm, text.as_bytes(), Encoding::UTF_8)
    }

    /// If the heap is full, it is the next safepoint that raises. [`Str::try_from_bytes`] is for any great number.
    pub fn from_bytes(vm: &Vm, bytes: &[u8], encoding: Encoding) -> Self {
        // SAFETY: it has room for the bytes, which are written at once.
        unsafe {
            let Some((string, start, _)) = Self::unwritten(vm, bytes.len(), encoding, None) else {
                return Self::spilled(vm, bytes, encoding);
            };
            copy_bytes(bytes, start);
            string
        }
    }

    #[inline(never)]
    fn spilled(vm: &Vm, bytes: &[u8], encoding: Encoding) -> Self {
        let string = Self::empty(vm, Builtin::String as u32, encoding);
        let (buffer, capacity) = vm.allocate_buffer(string.0, bytes.len());
        string.point_at(buffer, capacity);
        string.append_reserved(bytes);
        string
    }

    #[inline]
    pub fn try_from_bytes(vm: &Vm, bytes: &[u8], encoding: Encoding) -> Result<Self> {
        let string = Self::with_capacity(vm, bytes.len(), encoding)?;
        string.append_reserved(bytes);
        Ok(string)
    }

    /// A mutable String with the same contents.
    #[inline]
    pub fn duplicate(self, vm: &Vm) -> Self {
        self.part(vm, 0..self.len(), self.known_validity())
    }

    /// A new String of the bytes in `range`, which must lie within this one.
    #[inline]
    pub fn substring(self, vm: &Vm, range: Range<usize>) -> Self {
        self.part(vm, range, self.known_validity().filter(|&validity| validity == Validity::Ascii))
    }

    fn part(self, vm: &Vm, range: Range<usize>, validity: Option<Validity>) -> Self {
        let bytes = &self.contents()[range.clone()];
        if bytes.len() < LEAST_SHARED || !self.is_spilled() {
            // SAFETY: it has that much room, and the bytes, which are in the heap, are written at once.
            unsafe {
                if let Some((part, start, room)) = Self::unwritten(vm, bytes.len(), self.encoding(), validity) {
                    copy_from_heap(bytes, start, room);
                    return part;
                }
            }
        }
        let part = self.long_substring(vm, range);
        part.set_validity(validity.or(part.known_validity()));
        part
    }

    #[inline(never)]
    fn long_substring(self, vm: &Vm, range: Range<usize>) -> Self {
        // A short piece would keep all of a long buffer alive.
        let is_large_part =
            range.len() >= self.len() / 8 || range.len() >= ALWAYS_SHARED_TAIL && range.end == self.len();
        let is_worth_sharing = is_large_part && range.len() >= LEAST_SHARED && self.is_spilled();
        let part =
            Self::from_bytes(vm, if is_worth_sharing { b"" } else { &self.contents()[range.clone()] }, self.encoding());
        if is_worth_sharing {
            part.share(self, range.clone());
        }
        part.set_validity(self.validity_of_part(range));
        part
    }

    /// `source` must be spilled, and the range not empty.
    fn share(self, source: Self, range: Range<usize>) {
        let bytes = &source.contents()[range];
        // Left unwritten if it is right already, so that a forked child keeps sharing the page.
        if source.slot().capacity.get() != 0 {
            // SAFETY: it is an aligned word. Other realms may have a frozen source, and store the same zero.
            unsafe { AtomicUsize::from_ptr(source.slot().capacity.as_ptr()) }.store(0, Ordering::Relaxed);
        }
        self.point_at(bytes.as_ptr() as usize, 0);
        self.set_len(bytes.len());
    }

    /// Takes `source`'s bytes and encoding in place of its own.
    pub fn replace(self, vm: &Vm, source: Self) -> Result<()> {
        if self == source {
            return Ok(());
        }
        if source.is_spilled() && source.len() >= LEAST_SHARED {
            self.share(source, 0..source.len());
            vm.barrier(self.0);
        } else {
            self.clear();
            self.append(vm, source.contents())?;
        }
        self.set_encoding(source.encoding());
        self.set_validity(source.known_validity());
        Ok(())
    }

    /// The one frozen String with these contents. Asking that one again does not read it.
    pub fn interned(self, vm: &Vm) -> Self {
        if self.0.header().has(INTERNED) {
            return self;
        }
        let interned = vm.intern(self.contents(), self.encoding(), || {
            let is_bare = self.value().is_exactly(Builtin::String) && !vm.may_have_fields(self.value());
            Some(self).filter(|_| is_bare && self.value().is_frozen())
        });
        if interned.len() >= LEAST_SHARED {
            interned.0.add_flags(INTERNED);
        }
        interned
    }

    /// Lends the bytes as they are now to code that passes safepoints.
    pub fn with_steady_bytes<T>(self, vm: &mut Vm, read: impl FnOnce(&mut Vm, &[u8]) -> T) -> T {
        let copy = self.duplicate(vm);
        copy.0.freeze();
        let result = read(vm, copy.contents());
        // While the copy is on the stack, neither it nor its buffer moves.
        std::hint::black_box(copy);
        result
    }

    #[inline]
    pub fn len(self) -> usize {
        self.slot().len.get()
    }

    #[inline]
    pub fn is_empty(self) -> bool {
        self.len() == 0
    }

    #[inline]
    pub(super) fn set_len(self, len: usize) {
        self.slot().len.set(len);
    }

    #[inline]
    fn is_spilled(self) -> bool {
        self.0.header().has(Header::SPILLED)
    }

    #[inline]
    pub fn capacity(self) -> usize {
        if self.is_spilled() { self.slot().capacity.get() } else { 8 * self.0.header().byte(Header::CAPACITY_SHIFT) }
    }

    #[inline]
    pub(super) fn start(self) -> *mut u8 {
        if self.is_spilled() { self.slot().start.get() } else { self.0.pointer(2) }
    }

    #[inline]
    pub(crate) fn contents<'a>(self) -> &'a [u8] {
        // SAFETY: the first `len` bytes are initialised; public callers bound the borrow by the VM's.
        unsafe { std::slice::from_raw_parts(self.start(), self.len()) }
    }

    /// The bytes. Do not change this String while the slice is in use, except by passing it to `append` or `splice`.
    #[inline]
    pub fn bytes(self, _vm: &Vm) -> &[u8] {
        self.contents()
    }

    /// The bytes read as UTF-8, for messages and names.
    pub fn text(self, vm: &Vm) -> Cow<'_, str> {
        String::from_utf8_lossy(self.bytes(vm))
    }

    /// The bytes, for changing in place.
    #[inline]
    #[expect(clippy::mut_from_ref, reason = "the borrow of the VM only keeps safepoints out")]
    pub fn bytes_mut(self, vm: &Vm) -> Result<&mut [u8]> {
        self.reserve(vm, 0)?;
        self.set_validity(None);
        // SAFETY: as in `contents`, and `reserve` has ended any sharing.
        Ok(unsafe { std::slice::from_raw_parts_mut(self.start(), self.len()) })
    }

    #[inline]
    pub fn encoding(self) -> Encoding {
        Encoding::from_index(self.0.header().byte(Header::OWN_BYTE_SHIFT) as u8)
    }

    /// Relabels the bytes.
    pub fn set_encoding(self, encoding: Encoding) {
        if encoding != self.encoding() {
            self.set_validity(self.validity_as(encoding));
            self.set_byte(Header::OWN_BYTE_SHIFT, encoding.index());
        }
    }

    /// `eql?`: the same bytes, meaning the same characters.
    #[inline(always)]
    pub fn equals(self, other: Self) -> bool {
        same_bytes(self.contents(), other.contents())
            && (self.encoding() == other.encoding() || self.is_empty() || self.is_ascii() && other.is_ascii())
    }

    /// The encoding of `self + other`, if they can be joined.
    #[inline]
    pub fn compatible_encoding(self, other: Self) -> Option<Encoding> {
        let (ours, theirs) = (self.encoding(), other.encoding());
        if ours == theirs || other.is_empty() || other.is_ascii() && ours.is_ascii_compatible() {
            Some(ours)
        } else {
            (self.is_empty() || self.is_ascii() && theirs.is_ascii_compatible()).then_some(theirs)
        }
    }

    /// [`Str::compatible_encoding`], or `Encoding::CompatibilityError`.
    #[inline]
    pub fn joint_encoding(self, vm: &Vm, other: Self) -> Result<Encoding> {
        self.compatible_encoding(other).ok_or_else(|| {
            let (ours, theirs) = (self.encoding().display_name(), other.encoding().display_name());
            vm.error(
                Builtin::EncodingCompatibilityError,
                format!("incompatible character encodings: {ours} and {theirs}"),
            )
        })
    }

    /// Makes the bytes writable, with room for `additional` more.
    #[inline]
    pub fn reserve(self, vm: &Vm, additional: usize) -> Result<()> {
        let (len, needed) = (self.len(), self.len().saturating_add(additional));
        if needed <= self.capacity() {
            return Ok(());
        }
        // Short strings are many, so they are given less to spare.
        let grown = if len < 1024 { len + len / 2 } else { 2 * len };
        self.reallocate(vm, if additional == 0 { len } else { needed.max(grown).max(48) })
    }

    #[inline(never)]
    pub(super) fn reallocate(self, vm: &Vm, capacity: usize) -> Result<()> {
        if capacity > i64::MAX as usize {
            return Err(vm.error(Builtin::ArgumentError, "string size too big"));
        }
        let (buffer, bytes) = vm.try_allocate_buffer(self.0, capacity)?;
        // SAFETY: the new buffer holds at least `len` bytes.
        unsafe { (buffer as *mut u8).copy_from_nonoverlapping(self.start(), self.len()) };
        self.point_at(buffer, bytes);
        self.set_bits(LENT, false);
        vm.barrier(self.0);
        Ok(())
    }

    fn point_at(self, start: usize, capacity: usize) {
        self.set_bits(Header::SPILLED, true);
        self.slot().start.set(start as *mut u8);
        self.slot().capacity.set(capacity);
    }

    #[inline]
    pub(crate) fn append_reserved(self, bytes: &[u8]) {
        let len = self.len();
        assert!(bytes.is_empty() || len + bytes.len() <= self.capacity());
        // SAFETY: there is room, as just checked, and initialised bytes do not overlap the spare room.
        unsafe { copy_bytes(bytes, self.start().add(len)) };
        self.set_len(len + bytes.len());
    }

    /// Appends raw bytes, which may be part of this same String.
    #[inline(always)]
    pub fn append(self, vm: &Vm, bytes: &[u8]) -> Result<()> {
        if self.len() + bytes.len() > self.capacity() {
            return self.grow_and_append(vm, bytes);
        }
        self.append_reserved(bytes);
        self.set_validity(None);
        Ok(())
    }

    #[inline(never)]
    fn grow_and_append(self, vm: &Vm, bytes: &[u8]) -> Result<()> {
        // Growing overwrites the first embedded bytes, and an empty addition need not end any sharing.
        if bytes.is_empty() || self.contents().as_ptr_range().contains(&bytes.as_ptr()) {
            return self.splice(vm, self.len()..self.len(), bytes);
        }
        self.reserve(vm, bytes.len())?;
        self.append_reserved(bytes);
        self.set_validity(None);
        Ok(())
    }

    /// `self << other`: reconciles the encodings and keeps what is known of the validity.
    #[inline(always)]
    pub fn concat(self, vm: &Vm, other: Self) -> Result<()> {
        let (len, added) = (self.len(), other.contents());
        let room = self.capacity().saturating_sub(len);
        // In these three encodings, ASCII at the end changes nothing about what comes before it.
        let is_plain = self.encoding().index() <= Encoding::US_ASCII.index() && !self.0.header().has(LENT);
        if !is_plain || other.known_validity() != Some(Validity::Ascii) || added.len() > room {
            return self.concat_any(vm, other);
        }
        if len == 0 {
            self.set_validity(Some(Validity::Ascii));
        }
        // SAFETY: a String's bytes are in the heap, and none are in the spare room.
        unsafe { copy_from_heap(added, self.start().add(len), room) };
        self.set_len(len + added.len());
        Ok(())
    }

    #[inline(never)]
    fn concat_any(self, vm: &Vm, other: Self) -> Result<()> {
        if self.encoding() != other.encoding() {
            if other.is_empty() {
                return Ok(());
            }
            let encoding = self.joint_encoding(vm, other)?;
            if encoding != self.encoding() {
                self.set_encoding(encoding);
            }
        }
        let ours = if self.is_empty() { Some(Validity::Ascii) } else { self.known_validity() };
        let validity = match ours.map(|ours| (ours, other.validity())) {
            Some((Validity::Ascii, theirs)) => Some(theirs),
            Some((Validity::Valid, Validity::Ascii | Validity::Valid)) => Some(Validity::Valid),
            _ => None,
        };
        self.append(vm, other.contents())?;
        self.set_validity(validity);
        Ok(())
    }

    /// `self + other`
    #[inline]
    pub fn joined(self, vm: &Vm, other: Self) -> Result<Self> {
        let sum = Self::with_capacity(vm, self.len() + other.len(), self.joint_encoding(vm, other)?)?;
        sum.append_reserved(self.contents());
        sum.append_reserved(other.contents());
        sum.set_validity(match (self.validity(), other.validity()) {
            (Validity::Ascii, Validity::Ascii) => Some(Validity::Ascii),
            (Validity::Broken, _) | (_, Validity::Broken) => None,
            // An empty String in UTF-16 is valid but not ASCII, and makes nothing else so.
            _ => (!self.is_empty() && !other.is_empty()).then_some(Validity::Valid),
        });
        Ok(sum)
    }

    /// Replaces `range`, which must lie within the String. `bytes` may be part of this same String.
    pub fn splice(self, vm: &Vm, range: Range<usize>, bytes: &[u8]) -> Result<()> {
        if self.contents().as_ptr_range().contains(&bytes.as_ptr()) {
            return self.splice(vm, range, &Vec::from(bytes));
        }
        let old_len = self.len();
        let len = old_len - range.len() + bytes.len();
        if bytes.is_empty() && range.end == old_len {
            self.truncate(len);
            return Ok(());
        }
        // A long rest stays where it is, and the String starts further on.
        if range.start == 0 && len < old_len && old_len - range.end >= LEAST_SHARED && self.is_spilled() {
            let dropped = old_len - len;
            self.point_at(self.start() as usize + dropped, self.capacity().saturating_sub(dropped));
            self.set_len(len);
            self.set_validity(None);
            if !bytes.is_empty() {
                self.bytes_mut(vm)?[..bytes.len()].copy_from_slice(bytes);
            }
            return Ok(());
        }
        self.reserve(vm, len.saturating_sub(old_len))?;
        self.set_len(len.max(old_len));
        let contents = self.bytes_mut(vm)?;
        if len != old_len {
            contents.copy_within(range.end..old_len, range.start + bytes.len());
        }
        contents[range.start..][..bytes.len()].copy_from_slice(bytes);
        self.set_len(len);
        Ok(())
    }

    /// [`Str::splice`] for another String: it reconciles the encodings and keeps what is known of the validity.
    pub fn replace_part(self, vm: &Vm, range: Range<usize>, other: Self) -> Result<()> {
        let (encoding, validity) = (self.joint_encoding(vm, other)?, self.validity_with_part(range.clone(), other));
        self.splice(vm, range, other.contents())?;
        self.set_encoding(encoding);
        self.set_validity(validity);
        Ok(())
    }

    /// Keeps only the bytes in `range`, without moving many.
    pub fn keep(self, vm: &Vm, range: Range<usize>) -> Result<()> {
        let validity = self.validity_of_part(range.clone());
        self.set_len(range.end);
        if range.start > 0 {
            self.splice(vm, 0..range.start, b"")?;
        }
        self.set_validity(validity);
        Ok(())
    }

    /// Empties it, and lets go of a buffer that is large or shared.
    pub fn clear(self) {
        self.set_len(0);
        self.set_validity(None);
        if !(1..=LARGEST_SLOT).contains(&self.capacity()) {
            // Compaction may have moved it to the least slot that a spilled String fits.
            self.set_byte(Header::CAPACITY_SHIFT, 2);
            self.set_bits(Header::SPILLED, false);
        }
    }

    /// Truncates, or pads with zero bytes.
    pub fn resize(self, vm: &Vm, len: usize) -> Result<()> {
        let old_len = self.len();
        self.reserve(vm, len.saturating_sub(old_len))?;
        self.set_len(len);
        self.bytes_mut(vm)?[old_len.min(len)..].fill(0);
        Ok(())
    }

    pub fn truncate(self, len: usize) {
        let len = len.min(self.len());
        self.set_validity(self.validity_of_part(0..len));
        self.set_len(len);
    }

    /// Copies the bytes to a String that has only its header, and room for them.
    pub(super) fn embed_in(self, copy: Self) {
        copy.set_len(0);
        copy.append_reserved(self.contents());
    }

    #[inline]
    pub(crate) fn trace_contents(self, visitor: &mut Visitor<'_, '_>) {
        if self.is_spilled() {
            visitor.visit_buffer(self.start() as usize);
        }
    }
}
