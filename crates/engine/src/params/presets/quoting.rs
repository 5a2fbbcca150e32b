//! GStreamer's way to write a string as a value. It works on bytes, as a path need not be UTF-8.

use std::fmt::Write;

fn is_plain(byte: &u8) -> bool {
    byte.is_ascii_alphanumeric() || b"_-+/:.".contains(byte)
}

pub fn quote(bytes: &[u8]) -> String {
    let mut text = String::new();
    for byte in bytes {
        match byte {
            _ if is_plain(byte) => text.push(char::from(*byte)),
            b' '..=b'~' => text.extend(['\\', char::from(*byte)]),
            _ => write!(text, "\\{byte:03o}").expect("a string takes any text"),
        }
    }
    match text.is_empty() || text == "NULL" || text.contains('\\') {
        true => format!("\"{text}\""),
        false => text,
    }
}

/// A text with no quotes round it stands for itself.
pub fn unquote(text: &str) -> Option<Vec<u8>> {
    let mut rest = match text.as_bytes() {
        b"NULL" => return Some(Vec::new()),
        [b'"', inner @ .., b'"'] => inner,
        bare => return Some(bare.into()),
    };
    let mut bytes = Vec::new();
    loop {
        let (byte, length) = match *rest {
            [] => return Some(bytes),
            // No host's strings can hold a zero.
            [b'\\', b'0', b'0', b'0', ..] => return None,
            [
                b'\\',
                high @ b'0'..=b'3',
                middle @ b'0'..=b'7',
                low @ b'0'..=b'7',
                ..,
            ] => ((high - b'0') << 6 | (middle - b'0') << 3 | (low - b'0'), 4),
            [b'\\', byte, ..] => (byte, 2),
            [b'\\' | b'"', ..] => return None,
            [byte, ..] => (byte, 1),
        };
        bytes.push(byte);
        rest = &rest[length..];
    }
}
