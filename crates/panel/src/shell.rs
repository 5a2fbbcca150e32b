//! Writes words as a shell reads them back.

use std::ffi::OsStr;

pub fn join(words: &[impl AsRef<OsStr>]) -> String {
    Vec::from_iter(words.iter().map(|word| quote(word.as_ref()))).join(" ")
}

fn quote(word: &OsStr) -> String {
    let is_plain = |letter: char| letter.is_alphanumeric() || "-_=+.,:/%@".contains(letter);
    match word.to_str() {
        // Alone it is plain, even where it would recall history. zsh expands a word that starts with =.
        Some("!") => "!".into(),
        Some(text) if !text.is_empty() && !text.starts_with('=') && text.chars().all(is_plain) => {
            text.into()
        }
        Some(text) if !text.contains(char::is_control) => {
            format!("'{}'", text.replace('\'', r"'\''"))
        }
        // A terminal would act on a pasted control character, and a page cannot hold what is not Unicode.
        _ => format!("$'{}'", word.as_encoded_bytes().escape_ascii()),
    }
}
