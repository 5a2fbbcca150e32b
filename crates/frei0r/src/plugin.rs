//! The two plugins, and the controls that they offer.

use std::ffi::{CStr, CString};
use std::sync::LazyLock;

use screenwarp_engine::params::choices::Backend;
use screenwarp_engine::params::settings::{PRESET, PROGRESS};
use screenwarp_engine::params::{Flag, Kind, Param, Role, Value};

/// The default of `progress`, which leaves it to run by itself. An editor's keyframes need 0 to mean 0.
pub const FREE_PROGRESS: f64 = -1.0;

const SETTINGS_HELP: &str = "Values as in a launch line, such as mode=twist speed=2. They win over the other controls, even at a default";

pub struct Plugin {
    pub name: &'static CStr,
    pub help: &'static CStr,
    pub role: Role,
    /// Hosts store them by position.
    pub controls: LazyLock<Vec<Control>>,
}

pub static FILTER: Plugin = Plugin {
    name: c"screenwarp",
    help: c"Warps the picture, for dreams, flashbacks and teleports",
    role: Role::Filter,
    controls: LazyLock::new(|| controls(Role::Filter)),
};

pub static TRANSITION: Plugin = Plugin {
    name: c"screenwarpmix",
    help: c"Winds one picture up, and unwinds the next out of it",
    role: Role::Mix,
    controls: LazyLock::new(|| controls(Role::Mix)),
};

pub struct Control {
    pub name: CString,
    pub help: CString,
    /// `None` for `settings`.
    pub param: Option<&'static Param>,
    pub default: ControlValue,
}

/// A value in one of frei0r's types.
#[derive(Clone, PartialEq)]
pub enum ControlValue {
    Switch(f64),
    Number(f64),
    /// Red, green and blue.
    Color([u8; 3]),
    Text(CString),
}

fn c_string(text: &str) -> CString {
    CString::new(text).expect("the table has no NUL")
}

fn controls(role: Role) -> Vec<Control> {
    let mut params = Vec::from_iter(
        role.params()
            .filter(|param| !param.has(Flag::NeedsDetector)),
    );
    params.sort_by_key(|param| param.number);
    let mut defaults = role.defaults();
    (defaults.speed, defaults.backend, defaults.progress) = (0.0, Backend::Cpu, FREE_PROGRESS);
    let mut controls = Vec::from_iter(params.into_iter().map(|param| Control {
        name: c_string(param.name),
        help: c_string(match param.name {
            "speed" => "Radians added each second",
            "progress" => "The way from the first picture to the second, from 0 to 1; below 0, it runs over cue-length",
            "cue-length" => "Seconds that a cue lasts, and the time that end stands for; 0 is the effect's own length",
            _ => param.help,
        }),
        param: Some(param),
        default: match defaults.get(param) {
            Some(Value::Number(number)) => ControlValue::Number(number),
            Some(Value::Integer(argb)) if param.kind == Kind::Color => ControlValue::Color([16, 8, 0].map(|shift| (argb >> shift) as u8)),
            Some(Value::Integer(number)) => ControlValue::Number(number.into()),
            Some(Value::Switch(is_on)) => ControlValue::Switch(is_on.into()),
            choice => ControlValue::Text(c_string(&choice.map(|value| param.kind.format(&value)).unwrap_or_default())),
        },
    }));
    let settings = Control {
        name: c"settings".into(),
        help: c_string(SETTINGS_HELP),
        param: None,
        default: ControlValue::Text(CString::default()),
    };
    controls.insert(1, settings);
    controls
}

impl Control {
    /// The values that `input` sets. An editor sets every control, so one at its default sets none.
    pub fn values(
        &self,
        input: &ControlValue,
        role: Role,
    ) -> Result<Vec<(&'static Param, Value)>, String> {
        let text = match input {
            _ if *input == self.default => return Ok(Vec::new()),
            ControlValue::Number(number) if self.param == Some(PROGRESS) && *number < 0.0 => {
                return Ok(Vec::new());
            }
            ControlValue::Number(number) => number.to_string(),
            ControlValue::Switch(number) => (*number >= 0.5).to_string(),
            ControlValue::Color([red, green, blue]) => format!("#{red:02x}{green:02x}{blue:02x}"),
            ControlValue::Text(text) => text.to_string_lossy().into(),
        };
        let parse = |param: &'static Param, text: &str| match param.kind.parse(text) {
            Ok(value) => Ok((param, value)),
            Err(cause) => Err(format!("Bad {}: {cause}", param.name)),
        };
        match self.param {
            // A list in an editor needs a word for no preset.
            Some(param) if text.is_empty() || param == PRESET && text == "none" => Ok(Vec::new()),
            Some(param) => Ok(vec![parse(param, &text)?]),
            None => {
                let pairs =
                    shlex::split(&text).ok_or("Bad settings: a quotation mark is never closed")?;
                let value = |pair: &String| {
                    let (name, text) = pair.split_once('=').ok_or_else(|| {
                        format!("Bad settings at \"{pair}\": expected name=value. In MLT, write settings='0=\"mode=twist speed=2\"'")
                    })?;
                    let param = role
                        .params()
                        .find(|param| param.name == name && !param.has(Flag::NeedsDetector));
                    parse(
                        param.ok_or_else(|| {
                            format!("Bad settings: there is no parameter \"{name}\"")
                        })?,
                        text,
                    )
                };
                pairs.iter().map(value).collect()
            }
        }
    }
}
