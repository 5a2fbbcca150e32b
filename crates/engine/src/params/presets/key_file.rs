//! GLib's key files, in which GStreamer keeps presets. A change leaves all other lines as they are.

use std::fmt;

pub type Entries = Vec<(String, String)>;

#[derive(Default)]
pub struct KeyFile {
    lines: Vec<Line>,
}

struct Line {
    /// The group that it lies in.
    group: Option<String>,
    text: String,
}

impl KeyFile {
    pub fn parse(text: &str) -> Result<Self, String> {
        if text.contains('\0') {
            return Err("it is not a text file".into());
        }
        let (mut lines, mut group) = (Vec::new(), None);
        let text = text.replace("\r\n", "\n");
        for (number, text) in (1..).zip(text.split_terminator(['\n', '\r'])) {
            if let Some(name) = header(text) {
                group = Some(name.to_owned());
            } else if !is_comment(text) && (group.is_none() || entry(text).is_none()) {
                let quoted = String::from_iter(text.trim().chars().take(60));
                return Err(format!(
                    "line {number}, \"{quoted}\", is neither a [name], a key=value below one, nor a # comment"
                ));
            }
            let (group, text) = (group.clone(), text.to_owned());
            lines.push(Line { group, text });
        }
        Ok(Self { lines })
    }

    pub fn groups(&self) -> impl Iterator<Item = &str> {
        self.lines.iter().filter_map(|line| header(&line.text))
    }

    /// If a key stands twice, its last value counts.
    pub fn entries(&self, group: &str) -> Option<Entries> {
        let mut lines = self
            .lines
            .iter()
            .filter(|line| line.is_in(group))
            .peekable();
        lines.peek()?;
        let mut entries = Entries::new();
        for (key, raw) in lines.filter_map(|line| entry(&line.text)) {
            entries.retain(|(known, _)| known != key);
            // GStreamer itself reads values without this step, so files made for it lack it.
            entries.push((key.into(), unescape(raw).unwrap_or_else(|| raw.into())));
        }
        Some(entries)
    }

    /// Its comments stay, as the last of them may be about the next group.
    pub fn remove(&mut self, group: &str) {
        let is_kept = |line: &Line| !line.is_in(group) || line.text.trim_start().starts_with('#');
        self.lines.retain(is_kept);
        for line in self.lines.iter_mut().filter(|line| line.is_in(group)) {
            line.group = None;
        }
    }

    pub fn insert(&mut self, group: &str, entries: &Entries) {
        let place = self.lines.iter().position(|line| line.is_in(group));
        self.remove(group);
        let place = place.unwrap_or(self.lines.len());
        let entries = entries
            .iter()
            .map(|(key, value)| format!("{key}={}", escape(value)));
        let texts = [format!("[{group}]")]
            .into_iter()
            .chain(entries)
            .chain([String::new()]);
        let group = Some(group.to_owned());
        let lines = texts.map(|text| Line {
            group: group.clone(),
            text,
        });
        self.lines.splice(place..place, lines);
    }
}

impl Line {
    fn is_in(&self, group: &str) -> bool {
        self.group.as_deref() == Some(group)
    }
}

impl fmt::Display for KeyFile {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        (self.lines.iter()).try_for_each(|line| writeln!(formatter, "{}", line.text))
    }
}

fn is_comment(line: &str) -> bool {
    line.trim().is_empty() || line.trim_start().starts_with('#')
}

fn header(line: &str) -> Option<&str> {
    line.trim().strip_prefix('[')?.strip_suffix(']')
}

fn entry(line: &str) -> Option<(&str, &str)> {
    let (key, value) = line
        .split_once('=')
        .filter(|_| !is_comment(line) && header(line).is_none())?;
    Some((key.trim(), value.trim_ascii_start()))
}

const ESCAPES: [(char, char); 5] = [
    ('\\', '\\'),
    ('\n', 'n'),
    ('\r', 'r'),
    ('\t', 't'),
    (' ', 's'),
];

fn escape(value: &str) -> String {
    let mut raw = String::new();
    for (at, own) in value.char_indices() {
        match ESCAPES.iter().find(|(plain, _)| *plain == own) {
            Some(&(_, letter)) if own != ' ' || at == 0 => raw.extend(['\\', letter]),
            _ => raw.push(own),
        }
    }
    raw
}

/// `None` if it has an escape that key files lack.
fn unescape(raw: &str) -> Option<String> {
    let (mut value, mut chars) = (String::new(), raw.chars());
    while let Some(character) = chars.next() {
        value.push(match character {
            '\\' => {
                let letter = chars.next()?;
                ESCAPES.iter().find(|escape| escape.1 == letter)?.0
            }
            _ => character,
        });
    }
    Some(value)
}
