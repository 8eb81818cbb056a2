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
fn url(vm: &Vm, _: Value, text: Str, space_is_plus: bool) -> Option<Str> {
    let mut escaped = Vec::with_capacity(text.len());
    for &byte in text.bytes(vm) {
        let digit = |nibble: u8| b"0123456789ABCDEF"[usize::from(nibble)];
        match byte {
            b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'-' | b'.' | b'_' | b'~' => escaped.push(byte),
            b' ' if space_is_plus => escaped.push(b'+'),
            _ => escaped.extend([b'%', digit(byte >> 4), digit(byte & 15)]),
        }
    }
    text.encoding().is_ascii_compatible().then(|| Str::from_bytes(vm, &escaped, text.encoding()))
}

#[method(CGI::EscapeExt, "__unescape_url")]
fn unescape_url(vm: &Vm, _: Value, text: Str, plus_is_space: bool) -> Option<Str> {
    let (mut rest, mut plain) = (text.bytes(vm), Vec::with_capacity(text.len()));
    let digit = |byte: u8| char::from(byte).to_digit(16);
    while !rest.is_empty() {
        let (byte, length) = match *rest {
            [b'%', high, low, ..] if let (Some(high), Some(low)) = (digit(high), digit(low)) => {
                ((high << 4 | low) as u8, 3)
            }
            [b'+', ..] if plus_is_space => (b' ', 1),
            _ => (rest[0], 1),
        };
        plain.push(byte);
        rest = &rest[length..];
    }
    text.encoding().is_ascii_compatible().then(|| Str::from_bytes(vm, &plain, Encoding::BINARY))
}
