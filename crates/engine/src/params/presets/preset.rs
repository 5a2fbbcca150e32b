//! One preset, and how it is written as a group of the preset file.

use std::path::PathBuf;

use super::key_file::Entries;
use super::quoting::{quote, unquote};
use crate::params::table::{Flag, PARAMS, Param};
use crate::params::value::{Kind, Value};

pub(super) const META: &str = "_meta/";
const FORMAT_KEY: &str = "_meta/format";
const GROUPS_KEY: &str = "_meta/track-groups";
const FORMAT: &str = "3";

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Preset {
    /// In the order of the table.
    pub values: Vec<(&'static Param, Value)>,
    /// The tracks that came from each earlier preset, and so keep a span of their own. All other
    /// tracks share one.
    pub track_groups: Vec<Vec<&'static Param>>,
    pub is_before_format_3: bool,
    /// What could not be read.
    pub warnings: Vec<String>,
}

/// Whether a key says how to read the others, and so is not for users to change.
pub(super) fn is_structural(key: &str) -> bool {
    [FORMAT_KEY, GROUPS_KEY].contains(&key)
}

impl Preset {
    pub(super) fn from_entries(name: &str, entries: &Entries) -> Self {
        let mut preset = Self {
            is_before_format_3: true,
            ..Self::default()
        };
        for (key, text) in entries {
            let text = text.trim();
            let param = Param::find(key).filter(|param| !param.has(Flag::NotInPresets));
            match param.and_then(|param| Some((param, read_value(param.kind, text)?))) {
                Some(value) => preset.values.push(value),
                None if key == FORMAT_KEY => preset.is_before_format_3 = matches!(text, "1" | "2"),
                None if key == GROUPS_KEY => {
                    let group = |names: &str| names.split(',').filter_map(Param::find).collect();
                    preset.track_groups = text.split(';').map(group).collect();
                }
                None if key.starts_with(META) => {}
                None => preset.warnings.push(format!(
                    "The preset \"{name}\" has {key}={text}, which cannot be used and is left out"
                )),
            }
        }
        (preset.values).sort_by_key(|(param, _)| PARAMS.iter().position(|row| row == *param));
        preset
    }

    pub(super) fn to_entries(&self) -> Entries {
        let mut entries = vec![(FORMAT_KEY.into(), FORMAT.into())];
        if !self.track_groups.is_empty() {
            let names = |group: &Vec<&Param>| {
                Vec::from_iter(group.iter().map(|param| param.name)).join(",")
            };
            let groups = Vec::from_iter(self.track_groups.iter().map(names));
            entries.push((GROUPS_KEY.into(), groups.join(";")));
        }
        entries.extend(self.values.iter().map(|(param, value)| {
            let text = match value {
                Value::Text(text) => quote(text.as_bytes()),
                Value::Path(path) => quote(path.as_os_str().as_encoded_bytes()),
                _ => param.kind.format(value),
            };
            (param.name.into(), text)
        }));
        entries
    }
}

fn read_value(kind: Kind, text: &str) -> Option<Value> {
    match kind {
        Kind::Text(_) => Some(Value::Text(String::from_utf8(unquote(text)?).ok()?.into())),
        Kind::File(_) => Some(Value::Path(path_from(unquote(text)?)?)),
        // GStreamer writes a colour as a decimal number.
        Kind::Color => {
            (Kind::Integer { max: u32::MAX }.parse(text).ok()).or_else(|| kind.parse(text).ok())
        }
        _ => kind.parse(text).ok(),
    }
}

#[cfg(unix)]
fn path_from(bytes: Vec<u8>) -> Option<PathBuf> {
    Some(<std::ffi::OsString as std::os::unix::ffi::OsStringExt>::from_vec(bytes).into())
}

#[cfg(not(unix))]
fn path_from(bytes: Vec<u8>) -> Option<PathBuf> {
    String::from_utf8(bytes).ok().map(PathBuf::from)
}
