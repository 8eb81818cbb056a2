//! Converting a whole valid text between UTF-8 and the encodings that have the same codes, without a pipeline.

use boule_encoding::Encoding;

/// `None` for any other pair, or if a character is invalid or undefined: a pipeline then says which.
pub fn convert(from: Encoding, to: Encoding, bytes: &[u8]) -> Option<Vec<u8>> {
    match (from, to) {
        (Encoding::UTF_8, Encoding::ISO_8859_1) => {
            let mut output = Vec::with_capacity(bytes.len());
            let mut chars = str::from_utf8(bytes).ok()?.chars();
            chars.try_for_each(|char| u8::try_from(char).map(|byte| output.push(byte))).ok().map(|()| output)
        }
        (Encoding::ISO_8859_1, Encoding::UTF_8) => {
            let mut output = String::with_capacity(bytes.len() + bytes.len() / 4);
            output.extend(bytes.iter().copied().map(char::from));
            Some(output.into_bytes())
        }
        (Encoding::UTF_8, Encoding::UTF_16LE) => to_utf16(bytes, u16::to_le_bytes),
        (Encoding::UTF_8, Encoding::UTF_16BE) => to_utf16(bytes, u16::to_be_bytes),
        (Encoding::UTF_16LE, Encoding::UTF_8) => from_utf16(bytes, u16::from_le_bytes),
        (Encoding::UTF_16BE, Encoding::UTF_8) => from_utf16(bytes, u16::from_be_bytes),
        _ => None,
    }
}

fn to_utf16(bytes: &[u8], spell: impl Fn(u16) -> [u8; 2]) -> Option<Vec<u8>> {
    let mut output = Vec::with_capacity(2 * bytes.len());
    str::from_utf8(bytes).ok()?.encode_utf16().for_each(|unit| output.extend(spell(unit)));
    Some(output)
}

fn from_utf16(bytes: &[u8], read: impl Fn([u8; 2]) -> u16) -> Option<Vec<u8>> {
    let (units, []) = bytes.as_chunks() else { return None };
    let mut output = String::with_capacity(bytes.len());
    char::decode_utf16(units.iter().copied().map(read)).try_for_each(|char| char.map(|char| output.push(char))).ok()?;
    Some(output.into_bytes())
}
