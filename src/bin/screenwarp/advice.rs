//! Says so where flags do what they have always done, but probably not what was meant.

use anyhow::Result;
use gst::prelude::*;

use crate::effect::{self, Effect};
use crate::report::Log;
use crate::time::{Nanos, seconds};

pub fn on_flags(effect: &Effect) -> Result<Vec<String>> {
    let mut advice = Vec::new();
    if let Some(preset) = effect.preset() {
        let keyframes: String = Effect::of_preset(preset).element()?.property("keyframes");
        let tracks = Vec::from_iter(effect::tracks(&keyframes).map(|(name, _)| name));
        if effect.sets("keyframes") && !tracks.is_empty() {
            advice.push(format!(
                "--keyframes replaces all the tracks of {preset} ({}); --cues moves a preset, \
                 --cue-length stretches it, and --keyframes-file adds to it",
                tracks.join(", ")
            ));
        }
        let replaced = tracks
            .iter()
            .filter(|name| **name != "strength" && effect.sets(name) && !effect.sets("keyframes"));
        advice.extend(replaced.map(|name| {
            format!("--{name} replaces the {name} track of {preset}, and so holds all the time; --strength scales a preset")
        }));
    }
    let spins = !effect.sets("speed")
        && effect.element()?.property::<f64>("speed") != 0.0
        && effect.preset().is_none();
    let alone = ["noise", "displacement-map"]
        .into_iter()
        .find(|name| spins && effect.sets(name));
    advice.extend(alone.map(|name| {
        format!(
            "the picture also spins, as it does by default; for --{name} alone, add --rotation 0"
        )
    }));
    Ok(advice)
}

/// For a clip that has turned out to last `length`.
pub fn on_cues(element: &gst::Element, length: Nanos, log: &Log) {
    for cue in gstscreenwarp::cues(element, length)
        .into_iter()
        .filter(|cue| cue.start >= length)
    {
        log.warn(format!(
            "the cue at {} s is past its end, at {:.2} s",
            seconds(cue.start),
            seconds(length)
        ));
    }
}
