//! Bytes as printable text: Base64, uuencoding and quoted-printable.

const BASE64: &[u8; 64] = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

/// Each three bytes as four groups of six bits. Groups past the end of the bytes are `None`.
fn to_sextets(bytes: &[u8]) -> impl Iterator<Item = Option<u8>> {
    bytes.chunks(3).flat_map(|chunk| {
        let bits = (0..3).fold(0, |bits, index| bits << 8 | u32::from(*chunk.get(index).unwrap_or(&0)));
        (0..4).map(move |index| (index <= chunk.len()).then_some((bits >> (18 - 6 * index)) as u8 & 63))
    })
}

fn from_sextets(sextets: &[u8]) -> impl Iterator<Item = u8> {
    sextets.chunks(4).flat_map(|chunk| {
        let bits = (0..4).fold(0, |bits, index| bits << 6 | u32::from(*chunk.get(index).unwrap_or(&0)));
        bits.to_be_bytes().into_iter().take(chunk.len()).skip(1)
    })
}

fn bytes_per_line(count: usize) -> usize {
    if count <= 2 { 45 } else { count / 3 * 3 }
}

/// What each byte stands for in Base64, or `NO_SEXTET`.
static SEXTETS: [u8; 256] = {
    let (mut sextets, mut sextet) = ([NO_SEXTET; 256], 0);
    while sextet < BASE64.len() {
        sextets[BASE64[sextet] as usize] = sextet as u8;
        sextet += 1;
    }
    sextets
};
const NO_SEXTET: u8 = 0xff;

fn push_base64(text: &mut Vec<u8>, bytes: &[u8]) {
    let ((triples, rest), start) = (bytes.as_chunks(), text.len());
    text.resize(start + 4 * triples.len(), 0);
    for (digits, &[first, second, third]) in text[start..].as_chunks_mut().0.iter_mut().zip(triples) {
        let bits = u32::from_be_bytes([0, first, second, third]) as usize;
        *digits = [BASE64[bits >> 18], BASE64[bits >> 12 & 63], BASE64[bits >> 6 & 63], BASE64[bits & 63]];
    }
    to_sextets(rest).for_each(|sextet| text.push(sextet.map_or(b'=', |sextet| BASE64[usize::from(sextet)])));
}

/// A count of zero asks for no line breaks.
pub fn to_base64(bytes: &[u8], count: usize) -> Vec<u8> {
    let mut text = Vec::with_capacity(bytes.len() / 3 * 4 + bytes.len() / 45 + 8);
    if count == 0 {
        push_base64(&mut text, bytes);
        return text;
    }
    for line in bytes.chunks(bytes_per_line(count)) {
        push_base64(&mut text, line);
        text.push(b'\n');
    }
    text
}

/// Only what `to_base64` would write passes when `is_strict`; otherwise stray characters are skipped.
pub fn from_base64(mut text: &[u8], is_strict: bool) -> Option<Vec<u8>> {
    let (mut bytes, sextet) = (Vec::with_capacity(text.len() / 4 * 3 + 3), |char: u8| SEXTETS[usize::from(char)]);
    loop {
        while let [first, second, third, fourth, ref rest @ ..] = *text
            && let group = [sextet(first), sextet(second), sextet(third), sextet(fourth)]
            && group[0] | group[1] | group[2] | group[3] != NO_SEXTET
        {
            let [_, whole @ ..] = group.iter().fold(0, |bits, &next| bits << 6 | u32::from(next)).to_be_bytes();
            bytes.extend_from_slice(&whole);
            text = rest;
        }
        // One group that has stray characters in it, or is the last.
        let (mut group, mut count, last) = ([0; 4], 0, text);
        while count < 4
            && let Some(&char) = text.split_off_first()
            && !(char == b'=' && count >= 2)
        {
            group[count] = sextet(char);
            count += usize::from(group[count] != NO_SEXTET);
        }
        let start = bytes.len();
        from_sextets(&group[..count]).for_each(|byte| bytes.push(byte));
        if is_strict {
            let mut written = Vec::new();
            push_base64(&mut written, &bytes[start..]);
            return (written == last).then_some(bytes);
        }
        if count < 4 {
            return Some(bytes);
        }
    }
}

pub fn to_uuencoded(bytes: &[u8], count: usize) -> Vec<u8> {
    let char = |sextet: Option<u8>| sextet.filter(|&sextet| sextet > 0).map_or(b'`', |sextet| sextet + b' ');
    let lines = bytes.chunks(bytes_per_line(count.min(63)));
    lines
        .flat_map(|line| [line.len() as u8 + b' '].into_iter().chain(to_sextets(line).map(char)).chain([b'\n']))
        .collect()
}

pub fn from_uuencoded(text: &[u8]) -> Vec<u8> {
    let mut bytes = Vec::new();
    for line in text.split(|&char| char == b'\n').take_while(|line| matches!(line, [b'!'..=b'`', ..])) {
        let digits = line.iter().take_while(|char| matches!(char, b' '..=b'`'));
        let sextets: Vec<u8> = digits.map(|char| (char - b' ') & 63).chain([0; 3]).collect();
        bytes.extend(from_sextets(&sextets[1..]).chain(std::iter::repeat(0)).take(sextets[0].into()));
    }
    // A line that is shorter than it says is padded, but not beyond what so much text could hold.
    bytes.truncate(text.len() * 3 / 4);
    bytes
}

pub fn to_quoted(bytes: &[u8], count: usize) -> Vec<u8> {
    let (width, mut text, mut line_start) = (if count <= 1 { 72 } else { count }, Vec::new(), 0);
    for &byte in bytes {
        match byte {
            // White space at the end of a line may be lost in transit.
            b'\n' if matches!(text.last(), Some(b' ' | b'\t')) => text.extend(b"=\n\n"),
            b'\n' | b'\t' | b' '..=b'<' | b'>'..=b'~' => text.push(byte),
            _ => text.extend(format!("={byte:02X}").bytes()),
        }
        if byte != b'\n' && text.len() - line_start > width {
            text.extend(b"=\n");
        }
        if text.ends_with(b"\n") {
            line_start = text.len();
        }
    }
    if text.len() > line_start {
        text.extend(b"=\n");
    }
    text
}

pub fn from_quoted(mut text: &[u8]) -> Vec<u8> {
    let (mut bytes, digit) = (Vec::new(), |char: u8| char::from(char).to_digit(16));
    loop {
        text = match text {
            [b'=', b'\n', rest @ ..] | [b'=', b'\r', b'\n', rest @ ..] => rest,
            [b'=', high, low, rest @ ..] if let Some((high, low)) = digit(*high).zip(digit(*low)) => {
                bytes.push((high * 16 + low) as u8);
                rest
            }
            // After a malformed escape, nothing more is decoded.
            [] | [b'=', ..] => return [&bytes, text].concat(),
            [byte, rest @ ..] => {
                bytes.push(*byte);
                rest
            }
        };
    }
}
