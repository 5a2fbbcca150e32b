//! A control as an editor shows it.

use screenwarp_engine::params::presets::PresetStore;
use screenwarp_engine::params::settings::{PRESET, PROGRESS};
use screenwarp_engine::params::{Flag, Group, Kind, MIX_PRESET, Role};

use crate::plugin::{Control, ControlValue, FREE_PROGRESS, Plugin};

/// Editors' sliders count in 32 bits, and are of no use over so wide a range.
const MAX_INTEGER: u32 = 9999;

pub struct Field {
    pub name: String,
    pub label: String,
    pub help: String,
    pub group: &'static str,
    /// What a new effect starts with, as MLT reads it.
    pub initial: String,
    pub widget: Widget,
}

pub enum Widget {
    Slider {
        min: f64,
        max: f64,
        decimals: u8,
        unit: &'static str,
        has_keyframes: bool,
    },
    Switch,
    Color,
    List(Vec<String>),
    File,
    Text,
}

/// The common ones come first, and `settings` last. It is the way to choose a back end.
pub fn fields(plugin: &Plugin) -> Vec<Field> {
    let is_shown = |control: &&Control| {
        control
            .param
            .is_none_or(|param| param.group != Group::Backend && param.name != "time-base")
    };
    let mut controls = Vec::from_iter(plugin.controls.iter().filter(is_shown));
    controls.sort_by_key(|control| match control.param {
        Some(param) if param.has(Flag::Common) || param.has(Flag::MixOnly) => {
            usize::from(param != PRESET && !param.has(Flag::MixOnly))
        }
        Some(param) => 2 + param.group as usize,
        None => usize::MAX,
    });
    controls
        .into_iter()
        .map(|control| field(control, plugin.role))
        .collect()
}

fn field(control: &Control, role: Role) -> Field {
    let name = control.name.to_string_lossy().into_owned();
    let initial = match &control.default {
        _ if control.param == Some(PRESET) => if role == Role::Mix {
            MIX_PRESET
        } else {
            "daydream"
        }
        .into(),
        ControlValue::Number(number) | ControlValue::Switch(number) => number.to_string(),
        ControlValue::Color([red, green, blue]) => format!("#{red:02x}{green:02x}{blue:02x}"),
        ControlValue::Text(text) => text.to_string_lossy().into(),
    };
    let widget = control
        .param
        .map_or(Widget::Text, |param| match param.kind {
            _ if param == PRESET => {
                Widget::List([vec!["none".into()], PresetStore::default().names()].concat())
            }
            Kind::Number { min, max, unit } => Widget::Slider {
                min: if param == PROGRESS {
                    FREE_PROGRESS
                } else {
                    min
                },
                max,
                decimals: 3,
                unit: unit.symbol(),
                has_keyframes: param.has(Flag::Animates) || param == PROGRESS,
            },
            Kind::Integer { max } => Widget::Slider {
                min: 0.0,
                max: max.min(MAX_INTEGER).into(),
                decimals: 0,
                unit: "",
                has_keyframes: false,
            },
            Kind::Switch => Widget::Switch,
            Kind::Color => Widget::Color,
            Kind::Choice(choices) => {
                Widget::List(choices.iter().map(|choice| choice.name.into()).collect())
            }
            Kind::File(_) => Widget::File,
            Kind::Text(_) => Widget::Text,
        });
    Field {
        label: name[..1].to_uppercase() + &name[1..].replace('-', " "),
        help: control.help.to_string_lossy().into(),
        group: match control.param {
            Some(param) if param.has(Flag::Common) => "Common",
            Some(param) => param.group.title(),
            None => "Anything else",
        },
        name,
        initial,
        widget,
    }
}
