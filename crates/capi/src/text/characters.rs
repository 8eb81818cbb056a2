//! `rb_encoding`, and the functions that find characters in bytes. None needs the lock.

use crate::prelude::*;
use boule_text::characters::Text;
use boule_vm::{Scan, Scheme};
use std::sync::LazyLock;

type Kind = &'static EncodingType;

type Unsupported = extern "C" fn() -> i32;

/// For the functions that only Onigmo's own compiler would call: its error for what is not built in.
extern "C" fn unsupported() -> i32 {
    -2
}

/// `OnigEncodingType`
#[repr(C)]
pub struct EncodingType {
    precise_length: unsafe extern "C" fn(*const u8, *const u8, Kind) -> i32,
    name: usize,
    most_bytes: i32,
    least_bytes: i32,
    is_newline: unsafe extern "C" fn(*const u8, *const u8, Kind) -> i32,
    code_at: unsafe extern "C" fn(*const u8, *const u8, Kind) -> u32,
    code_length: extern "C" fn(u32, Kind) -> i32,
    write_code: unsafe extern "C" fn(u32, *mut u8, Kind) -> i32,
    fold: unsafe extern "C" fn(u32, &mut *const u8, *const u8, *mut u8, Kind) -> i32,
    folding_and_properties: [Unsupported; 3],
    is_in_class: extern "C" fn(u32, u32, Kind) -> i32,
    class_ranges: Unsupported,
    character_start: unsafe extern "C" fn(*const u8, *const u8, *const u8, Kind) -> *const u8,
    reversing_and_mapping: [Unsupported; 2],
    index: i32,
    is_unicode: u32,
}

impl EncodingType {
    pub fn of(encoding: Encoding) -> Kind {
        static ALL: LazyLock<Vec<EncodingType>> = LazyLock::new(|| Encoding::all().map(EncodingType::new).collect());
        &ALL[encoding.index()]
    }

    fn new(encoding: Encoding) -> Self {
        Self {
            precise_length: rb_enc_precise_mbclen,
            name: crate::boundary::lasting_text(encoding.name().as_bytes()).expose_provenance(),
            most_bytes: match encoding.scheme() {
                Scheme::Byte | Scheme::Ascii | Scheme::Dummy => 1,
                Scheme::Euc | Scheme::ShiftJis | Scheme::Big5 | Scheme::Cp949 | Scheme::Gbk => 2,
                Scheme::EucJp => 3,
                Scheme::Cesu8 => 6,
                _ => 4,
            },
            least_bytes: encoding.unit() as i32,
            is_newline,
            code_at,
            code_length,
            write_code,
            fold,
            folding_and_properties: [unsupported; 3],
            is_in_class,
            class_ranges: unsupported,
            character_start,
            reversing_and_mapping: [unsupported; 2],
            index: encoding.index() as i32,
            is_unicode: encoding.is_unicode().into(),
        }
    }

    pub fn encoding(&self) -> Encoding {
        Encoding::from_index(self.index as u8)
    }
}

/// # Safety
/// These are the ends of some bytes, which last for the call.
pub unsafe fn between(start: *const u8, end: *const u8) -> &'static [u8] {
    // SAFETY: the caller's promise.
    if end <= start { &[] } else { unsafe { std::slice::from_raw_parts(start, end.addr() - start.addr()) } }
}

/// # Safety
/// As for [`between`].
unsafe fn text(start: *const u8, end: *const u8, kind: Kind) -> Text<'static> {
    // SAFETY: the caller's promise.
    Text::unchecked(unsafe { between(start, end) }, kind.encoding())
}

/// The length of a whole character, -1 for an invalid one, or less by how many more bytes are needed.
#[unsafe(no_mangle)]
unsafe extern "C" fn rb_enc_precise_mbclen(start: *const u8, end: *const u8, kind: Kind) -> i32 {
    // SAFETY: they are the ends of some bytes.
    let bytes = unsafe { between(start, end) };
    match (kind.encoding().scheme(), kind.encoding().scheme().scan(bytes), bytes.first()) {
        (_, Scan::Char(len), _) => len as i32,
        (_, Scan::Invalid(_), _) => -1,
        (Scheme::Utf8, Scan::Incomplete, Some(lead)) => -1 - (lead.leading_ones() as i32 - bytes.len() as i32),
        (_, Scan::Incomplete, _) => -2,
    }
}

#[api(rb_enc_fast_mbclen, onigenc_mbclen)]
unsafe fn rb_enc_mbclen(start: *const u8, end: *const u8, kind: Kind) -> i32 {
    // SAFETY: they are the ends of some bytes.
    let (len, left) = unsafe { (rb_enc_precise_mbclen(start, end, kind), between(start, end).len()) };
    if len > 0 { len } else { kind.encoding().unit().min(left) as i32 }
}

unsafe extern "C" fn code_at(start: *const u8, end: *const u8, kind: Kind) -> u32 {
    // SAFETY: they are the ends of some bytes.
    let (text, bytes) = unsafe { (text(start, end, kind), between(start, end)) };
    bytes.first().map_or(0, |&first| text.code_at(0).unwrap_or(first.into()))
}

unsafe extern "C" fn is_newline(start: *const u8, end: *const u8, kind: Kind) -> i32 {
    // SAFETY: the caller's promise is the same.
    (unsafe { code_at(start, end, kind) } == u32::from(b'\n')).into()
}

extern "C" fn code_length(code: u32, kind: Kind) -> i32 {
    const INVALID_CODE: i32 = -400;
    kind.encoding().scheme().encode(code, &mut [0; 8]).map_or(INVALID_CODE, |bytes| bytes.len() as i32)
}

unsafe extern "C" fn write_code(code: u32, to: *mut u8, kind: Kind) -> i32 {
    if let Some(bytes) = kind.encoding().scheme().encode(code, &mut [0; 8]) {
        // SAFETY: there is room for a character.
        unsafe { to.copy_from_nonoverlapping(bytes.as_ptr(), bytes.len()) };
    }
    code_length(code, kind)
}

/// Writes the character at `at` in lower case, and moves past it.
unsafe extern "C" fn fold(_flags: u32, at: &mut *const u8, end: *const u8, to: *mut u8, kind: Kind) -> i32 {
    // SAFETY: they are the ends of some bytes, and there is room for a character.
    unsafe {
        let (code, len) = (code_at(*at, end, kind), rb_enc_mbclen(*at, end, kind));
        let letter = char::from_u32(code).filter(|letter| letter.is_ascii() || kind.encoding().is_unicode());
        let lower = letter.and_then(|letter| letter.to_lowercase().next()).map_or(code, u32::from);
        *at = at.add(len as usize);
        write_code(lower, to, kind)
    }
}

extern "C" fn is_in_class(code: u32, class: u32, kind: Kind) -> i32 {
    const NAMES: &str = "newline alpha blank cntrl digit graph lower print punct space upper xdigit word alnum ascii";
    static IN_ASCII: LazyLock<Vec<u128>> = LazyLock::new(|| {
        let bits = |name| (0..128).filter(|&code| has(name, code, Encoding::US_ASCII)).map(|code| 1u128 << code).sum();
        NAMES.split(' ').map(bits).collect()
    });
    fn has(name: &str, code: u32, encoding: Encoding) -> bool {
        let is_in_property = || boule_text::regexp::property(name, encoding).is_some_and(|set| set.contains(code));
        if name == "newline" { code == u32::from(b'\n') } else { is_in_property() }
    }
    match code {
        ..128 => IN_ASCII.get(class as usize).is_some_and(|bits| bits >> code & 1 != 0),
        _ => NAMES.split(' ').nth(class as usize).is_some_and(|name| has(name, code, kind.encoding())),
    }
    .into()
}

unsafe extern "C" fn character_start(start: *const u8, at: *const u8, end: *const u8, kind: Kind) -> *const u8 {
    if at <= start || at >= end {
        return at;
    }
    // SAFETY: they are the ends of some bytes.
    let text = unsafe { text(start, end, kind) };
    start.wrapping_add((1..=at.addr() - start.addr()).rfind(|&offset| text.is_boundary(offset)).unwrap_or(0))
}

#[api]
unsafe fn onigenc_get_left_adjust_char_head(kind: Kind, start: *const u8, at: *const u8, end: *const u8) -> *const u8 {
    // SAFETY: the caller's promise is the same.
    unsafe { character_start(start, at, end, kind) }
}

#[api]
unsafe fn onigenc_get_right_adjust_char_head(kind: Kind, start: *const u8, at: *const u8, end: *const u8) -> *const u8 {
    // SAFETY: the caller's promise is the same.
    unsafe {
        let head = character_start(start, at, end, kind);
        if head < at { head.add(rb_enc_mbclen(head, end, kind) as usize) } else { head }
    }
}

#[api]
unsafe fn onigenc_get_prev_char_head(kind: Kind, start: *const u8, at: *const u8, end: *const u8) -> *const u8 {
    // SAFETY: the caller's promise is the same.
    if at <= start { std::ptr::null() } else { unsafe { character_start(start, at.sub(1), end, kind) } }
}

#[api]
unsafe fn onigenc_step_back(kind: Kind, start: *const u8, at: *const u8, end: *const u8, count: i32) -> *const u8 {
    // SAFETY: the caller's promise is the same.
    (0..count).fold(at, |at, _| unsafe { onigenc_get_prev_char_head(kind, start, at, end) })
}

#[api]
unsafe fn rb_enc_strlen(start: *const u8, end: *const u8, kind: Kind) -> usize {
    // SAFETY: they are the ends of some bytes.
    unsafe { text(start, end, kind) }.len()
}

#[api]
unsafe fn onigenc_strlen(kind: Kind, start: *const u8, end: *const u8) -> usize {
    // SAFETY: the caller's promise is the same.
    unsafe { rb_enc_strlen(start, end, kind) }
}

#[api]
unsafe fn rb_enc_nth(start: *const u8, end: *const u8, index: usize, kind: Kind) -> *const u8 {
    // SAFETY: they are the ends of some bytes.
    unsafe { text(start, end, kind) }.advance(0, index).map_or(end, |offset| start.wrapping_add(offset))
}

#[api]
unsafe fn rb_enc_ascget(start: *const u8, end: *const u8, len: Out<i32>, kind: Kind) -> i32 {
    // SAFETY: they are the ends of some bytes.
    let (length, code) = unsafe { (rb_enc_precise_mbclen(start, end, kind), code_at(start, end, kind)) };
    if length <= 0 || code >= 128 {
        return -1;
    }
    len.set(length);
    code as i32
}

#[api]
unsafe fn rb_enc_codepoint_len(
    vm: &Vm,
    start: *const u8,
    end: *const u8,
    len: Out<i32>,
    encoding: Encoding,
) -> Result<u32> {
    let kind = EncodingType::of(encoding);
    // SAFETY: they are the ends of some bytes.
    let (length, code) = unsafe { (rb_enc_precise_mbclen(start, end, kind), code_at(start, end, kind)) };
    if length <= 0 {
        let problem =
            if end <= start { "empty string".into() } else { format!("invalid byte sequence in {}", encoding.name()) };
        return Err(vm.error(Builtin::ArgumentError, problem));
    }
    len.set(length);
    Ok(code)
}

#[api]
fn rb_enc_codelen(code: u32, kind: Kind) -> i32 {
    code_length(code, kind)
}

/// UTF-8 as it first was, of up to six bytes.
#[api]
unsafe fn rb_uv_to_utf8(vm: &Vm, to: *mut u8, code: u64) -> Result<usize> {
    let len = [7, 11, 16, 21, 26, 31].iter().position(|bits| code >> bits == 0).map(|index| index + 1);
    let len = len.ok_or_else(|| vm.error(Builtin::RangeError, "pack(U): value out of range"))?;
    for index in 0..len {
        let bits = (code >> (6 * (len - 1 - index))) as u8;
        let lead = if len == 1 { 0 } else { !(0xff >> len) };
        // SAFETY: there is room for six bytes.
        unsafe { *to.add(index) = if index == 0 { lead | bits } else { 0x80 | bits & 0x3f } };
    }
    Ok(len)
}

#[api]
fn rb_memsearch(_: &Vm, needle: Bytes, haystack: Bytes, encoding: Encoding) -> i64 {
    let mut places = std::iter::successors(memchr::memmem::find(haystack.given, needle.given), |&last| {
        Some(last + 1 + memchr::memmem::find(haystack.given.get(last + 1..)?, needle.given)?)
    });
    places.find(|place| place % encoding.unit() == 0).map_or(-1, |place| place as i64)
}

#[api]
fn rb_enc_toupper(code: i32) -> i32 {
    u8::try_from(code).map_or(code, |byte| byte.to_ascii_uppercase().into())
}

#[api]
fn rb_enc_tolower(code: i32) -> i32 {
    u8::try_from(code).map_or(code, |byte| byte.to_ascii_lowercase().into())
}

#[api]
fn rb_enc_to_index(kind: Option<Kind>) -> i32 {
    kind.map_or(0, |kind| kind.index)
}

#[api]
fn rb_enc_dummy_p(kind: Kind) -> i32 {
    kind.encoding().is_dummy().into()
}

#[api]
fn rb_enc_unicode_p(kind: Kind) -> u32 {
    kind.is_unicode
}

#[api]
fn rb_enc_from_index(index: i32) -> Option<Kind> {
    Encoding::all().nth(usize::try_from(index).ok()?).map(EncodingType::of)
}

macro_rules! well_known {
    ($($encoding:ident $pointer:ident $index:ident;)*) => {$(
        #[api]
        fn $pointer() -> Kind {
            EncodingType::of(Encoding::$encoding)
        }

        #[api]
        fn $index() -> usize {
            Encoding::$encoding.index()
        }
    )*};
}

well_known! {
    BINARY rb_ascii8bit_encoding rb_ascii8bit_encindex;
    UTF_8 rb_utf8_encoding rb_utf8_encindex;
    US_ASCII rb_usascii_encoding rb_usascii_encindex;
}
