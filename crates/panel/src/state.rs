//! Describes the project and its look to the page. `page/types.d.ts` has the same fields.

use std::path::PathBuf;

use screenwarp_engine::animation::Animator;
use screenwarp_engine::animation::cues::Cues;
use screenwarp_engine::animation::key_time::Time;
use screenwarp_engine::params::settings::CUES;
use screenwarp_engine::params::{Flag, Kind, Param, Settings, Syntax};
use screenwarp_media::time::{Nanos, frame_time, seconds};
use serde_json::{Value as Json, json};

use crate::host::{Footage, Project};

pub fn project(project: &Project, settings: &Settings) -> Json {
    let name = |path: &PathBuf| path.file_name().unwrap_or_default().display().to_string();
    let (title, transition) = match &project.footage {
        Footage::Live { .. } => ("Live".into(), None),
        Footage::Video(path) | Footage::Still(path) | Footage::Sequence(path) => (name(path), None),
        Footage::Transition(paths, overlap) => (
            paths.each_ref().map(name).join(" → "),
            Some([overlap.start, overlap.end].map(seconds)),
        ),
    };
    json!({
        "title": title,
        "output": project.output.as_ref().map(|(path, _)| path.display().to_string()),
        "timeline": project.timeline.map(|timeline| json!({
            "length": seconds(timeline.length),
            "period": seconds(frame_time(1, timeline.rate)),
            "transition": transition,
        })),
        "params": Vec::from_iter(project.params.iter().map(|param| control(param, settings))),
    })
}

fn control(param: &Param, settings: &Settings) -> Json {
    let mut control = match param.kind {
        Kind::Number { min, max, unit } => {
            json!({"kind": "number", "min": min, "max": max, "unit": unit.symbol()})
        }
        Kind::Color => json!({"kind": "color"}),
        Kind::Switch => json!({"kind": "switch"}),
        Kind::Choice(choices) => {
            let choices = choices
                .iter()
                .map(|choice| json!({"name": choice.name, "help": choice.help}));
            json!({"kind": "choice", "choices": Vec::from_iter(choices)})
        }
        Kind::Text(Syntax::PresetName) => json!({"kind": "preset"}),
        Kind::Text(Syntax::Formula | Syntax::Keyframes) => json!({"kind": "code"}),
        Kind::Text(_) | Kind::Integer { .. } => json!({"kind": "text"}),
        Kind::File(_) => json!({"kind": "file"}),
    };
    let default = settings.role().defaults().get(param);
    control["name"] = param.name.into();
    control["help"] = param.help.into();
    control["group"] = param.group.title().into();
    control["isCommon"] = param.has(Flag::Common).into();
    control["default"] = default
        .map(|value| param.kind.format(&value))
        .unwrap_or_default()
        .into();
    control
}

pub fn values(project: &Project, settings: &Settings) -> Json {
    let value = |param: &Param| {
        let of_preset = settings
            .preset_value(param)
            .map(|value| param.kind.format(value));
        let is_keyed = settings.has_track(param)
            && !settings.has_own_track(param)
            && !param.has(Flag::TrackMultiplies);
        json!({
            "text": param.kind.format(&settings.get(param)),
            "origin": match (settings.is_set(param), of_preset.is_some() || is_keyed) {
                (true, _) => "user",
                (false, true) => "preset",
                (false, false) => "default",
            },
            "presetText": of_preset,
            "hasTrack": settings.has_track(param),
        })
    };
    Json::from_iter(
        project
            .params
            .iter()
            .map(|param| (param.name, value(param))),
    )
}

/// Each cue as it was written and in seconds, and when the effect plays.
pub fn cues(settings: &Settings, length: Nanos) -> Json {
    let text = CUES.kind.format(&settings.get(CUES));
    let cues = Cues::split(&text).filter_map(|part| {
        let time = part.parse::<Time>().ok()?.within(length);
        Some(json!({"text": part, "time": seconds(time)}))
    });
    let spans = Animator::cue_spans(settings, length).into_iter();
    json!({
        "list": Vec::from_iter(cues),
        "spans": Vec::from_iter(spans.map(|span| [span.start, span.end.min(length)].map(seconds))),
    })
}
