//! The text of strings and floats.

use super::state::State;
use crate::json_parser::string::plain_run;
use std::io::Write;

fn push_escape(output: &mut Vec<u8>, character: char) {
    match "\"\\/\x08\x0c\n\r\t".find(character) {
        Some(index) => output.extend([b'\\', b"\"\\/bfnrt"[index]]),
        None => character.encode_utf16(&mut [0; 2]).iter().for_each(|unit| drop(write!(output, "\\u{unit:04x}"))),
    }
}

/// `text` is valid UTF-8.
pub fn push_escaped(output: &mut Vec<u8>, mut text: &[u8], state: &State) {
    if state.ascii_only || state.script_safe {
        for character in String::from_utf8_lossy(text).chars() {
            match character {
                '\0'..' ' | '"' | '\\' => push_escape(output, character),
                '/' | '\u{2028}' | '\u{2029}' if state.script_safe => push_escape(output, character),
                '\u{80}'.. if state.ascii_only => push_escape(output, character),
                _ => output.extend(character.encode_utf8(&mut [0; 4]).bytes()),
            }
        }
    } else {
        loop {
            let (plain, rest) = text.split_at(plain_run(text).0);
            output.extend_from_slice(plain);
            let Some((&special, rest)) = rest.split_first() else { break };
            push_escape(output, special.into());
            text = rest;
        }
    }
}

/// A finite Float, in full unless it is whole and has more than 15 digits, or has 8 zeros after the point.
pub fn push_float(output: &mut Vec<u8>, float: f64) {
    let _infallible = match float.abs() {
        size if size >= 1e15 && size.fract() == 0.0 => write!(output, "{}", format!("{float:e}").replace('e', "e+")),
        size if size < 1e-9 && size != 0.0 => write!(output, "{float:e}"),
        _ if float.fract() == 0.0 => write!(output, "{float:.1}"),
        _ => write!(output, "{float}"),
    };
}
