//! Escaping for HTML and URLs. What is in an encoding unlike ASCII is left to the Ruby beneath.

use boule_vm::{Encoding, Result, Str, Value, Vm, method, module};

library!("cgi/escape.so");
boule_vm::class!(CGI < Object);
module!(CGI::Escape);
module!(CGI::EscapeExt);

fn entity(byte: u8) -> Option<&'static [u8]> {
    Some(match byte {
        b'&' => b"&amp;",
        b'<' => b"&lt;",
        b'>' => b"&gt;",
        b'"' => b"&quot;",
        b'\'' => b"&#39;",
        _ => return None,
    })
}

/// `None` if there is nothing to escape.
pub fn escape_html(vm: &Vm, text: Str) -> Result<Option<Str>> {
    let bytes = text.bytes(vm);
    let growth: usize = bytes.iter().filter_map(|&byte| entity(byte)).map(|entity| entity.len() - 1).sum();
    if growth == 0 {
        return Ok(None);
    }
    let escaped = Str::with_capacity(vm, bytes.len() + growth, text.encoding())?;
    for piece in bytes.split_inclusive(|&byte| entity(byte).is_some()) {
        let replacement = piece.last().and_then(|&last| entity(last));
        escaped.append(vm, &piece[..piece.len() - usize::from(replacement.is_some())])?;
        escaped.append(vm, replacement.unwrap_or_default())?;
    }
    Ok(Some(escaped))
}

/// Each of these gives nil for a String that it cannot handle.
#[method(CGI::EscapeExt, "__escape_html")]
fn html(vm: &Vm, _: Value, text: Str) -> Result<Option<Str>> {
    if !text.encoding().is_ascii_compatible() {
        return Ok(None);
    }
    Ok(escape_html(vm, text)?.or_else(|| Some(text.duplicate(vm))))
}

#[method(CGI::EscapeExt, "__escape_url")]
fn url(vm: &Vm, _: Value, text: Str, space_is_plus: bool) -> Result<Option<Str>> {
    let is_kept = |byte: u8| byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'.' | b'_' | b'~');
    let growth = 2 * text.bytes(vm).iter().filter(|&&byte| !(is_kept(byte) || space_is_plus && byte == b' ')).count();
    let escaped = Str::with_capacity(vm, text.len() + growth, text.encoding())?;
    escaped.resize(vm, text.len() + growth)?;
    let (output, mut at) = (escaped.bytes_mut(vm)?, 0);
    for &byte in text.bytes(vm) {
        let digit = |nibble: u8| b"0123456789ABCDEF"[usize::from(nibble)];
        match byte {
            _ if is_kept(byte) => output[at] = byte,
            b' ' if space_is_plus => output[at] = b'+',
            _ => {
                output[at..at + 3].copy_from_slice(&[b'%', digit(byte >> 4), digit(byte & 15)]);
                at += 2;
            }
        }
        at += 1;
    }
    Ok(text.encoding().is_ascii_compatible().then_some(escaped))
}

#[method(CGI::EscapeExt, "__unescape_url")]
fn unescape_url(vm: &Vm, _: Value, text: Str, plus_is_space: bool) -> Result<Option<Str>> {
    let (mut rest, plain) = (text.bytes(vm), Str::with_capacity(vm, text.len(), Encoding::BINARY)?);
    let digit = |byte: u8| char::from(byte).to_digit(16);
    while !rest.is_empty() {
        let (byte, length) = match *rest {
            [b'%', high, low, ..] if let (Some(high), Some(low)) = (digit(high), digit(low)) => {
                ((high << 4 | low) as u8, 3)
            }
            [b'+', ..] if plus_is_space => (b' ', 1),
            _ => (rest[0], 1),
        };
        plain.append(vm, &[byte])?;
        rest = &rest[length..];
    }
    Ok(text.encoding().is_ascii_compatible().then_some(plain))
}

/// The character that the text after an ampersand stands for, and that text's length.
fn read_entity(text: &[u8]) -> Option<(u32, usize)> {
    let (radix, start) = match text {
        [b'#', b'x' | b'X', ..] => (16, 2),
        [b'#', ..] => (10, 1),
        _ => {
            let names = [("amp;", '&'), ("lt;", '<'), ("gt;", '>'), ("quot;", '"'), ("apos;", '\'')];
            return names
                .iter()
                .find(|name| text.starts_with(name.0.as_bytes()))
                .map(|name| (name.1.into(), name.0.len()));
        }
    };
    let end = start + text[start..].iter().take_while(|&&byte| char::from(byte).is_digit(radix)).count();
    let code = u32::from_str_radix(str::from_utf8(&text[start..end]).ok()?, radix).ok()?;
    (text.get(end) == Some(&b';')).then_some((code, end + 1))
}

#[method(CGI::EscapeExt, "__unescape_html")]
fn unescape_html(vm: &Vm, _: Value, text: Str) -> Result<Option<Str>> {
    let (encoding, mut rest) = (text.encoding(), text.bytes(vm));
    if !encoding.is_ascii_compatible() {
        return Ok(None);
    }
    let limit = match encoding {
        Encoding::UTF_8 => char::MAX.into(),
        Encoding::ISO_8859_1 => 0x100,
        _ => 0x80,
    };
    let (plain, mut buffer) = (Str::with_capacity(vm, rest.len(), encoding)?, [0; 4]);
    while let Some(at) = memchr::memchr(b'&', rest) {
        let entity = read_entity(&rest[at + 1..]).filter(|entity| entity.0 < limit);
        let decoded = entity.and_then(|(code, len)| Some((encoding.scheme().encode(code, &mut buffer)?, len)));
        let (character, len) = decoded.unwrap_or((b"&", 0));
        plain.append(vm, &rest[..at])?;
        plain.append(vm, character)?;
        rest = &rest[at + 1 + len..];
    }
    plain.append(vm, rest).map(|()| Some(plain))
}
