//! The properties. The command's flags and the reference page are made from them too.

use std::sync::Arc;

use gst::prelude::*;

use super::files::File;
use super::panel::ACTIVE_BACKEND;
use super::settings::Settings;
use super::table::{
    Property, assign, choice, described, dial, field, file, number, parsed, switch, text,
};
use screenwarp_engine::animation::cues::Cues;
use screenwarp_engine::animation::keyframes::Keyframes;
use screenwarp_engine::animation::time::DEFAULT_SPEED;
use screenwarp_engine::formula::Formula;
use screenwarp_engine::params::table::DIALS;

/// Those that say how the result looks.
pub fn effect() -> impl Iterator<Item = Property> {
    DIALS
        .iter()
        .map(dial)
        .chain(time())
        .chain(look())
        .chain(distortion())
        .chain(cues())
}

fn time() -> [Property; 6] {
    let speed = glib::ParamSpecDouble::builder("speed")
        .minimum(-100.0)
        .maximum(100.0);
    [
        Property::new(
            described(
                speed.default_value(DEFAULT_SPEED),
                "Radians added each second; unless set, it is 0 once rotation, zoom, a warp, \
                 a formula or keyframes is set",
            )
            .build(),
            |panel| panel.speed().value().to_value(),
            |panel, value| panel.lock().settings.speed = value.get().ok(),
        ),
        parsed(
            "keyframes",
            "Seconds=radians for rotation, then other properties' tracks, \
             as in 0=0,1=8,end=0;fade:end-1=0,end=1",
            |s| {
                s.timing
                    .keyframes
                    .as_ref()
                    .map_or("", |keyframes| &keyframes.text)
            },
            |text| text.parse::<Keyframes>().map_err(|error| error.to_string()),
            |s, keyframes| s.timing.keyframes = Some(Arc::new(keyframes)),
        ),
        file(
            "keyframes-file",
            "Path of more keyframes, as text or as a CSV table with a column called time",
            File::Keyframes,
        ),
        choice("easing", "How values move between keyframes", |s| {
            &mut s.easing
        }),
        switch(
            "repeat",
            "Start the keyframes over after the last key",
            |s| &mut s.repeat,
        ),
        choice("time-base", "The clock that drives the effect", |s| {
            &mut s.time_base
        }),
    ]
}

fn look() -> [Property; 10] {
    let seed = glib::ParamSpecUInt::builder("noise-seed");
    let color = glib::ParamSpecUInt::builder("color").default_value(Settings::default().look.color);
    [
        choice("mode", "How the turn varies with distance", |s| {
            &mut s.look.mode
        }),
        choice("shape", "The shape of the swirl", |s| &mut s.look.shape),
        number(
            "noise-speed",
            "Noise changes per second",
            0.0..=100.0,
            |s| &mut s.noise_speed,
        ),
        field(
            described(seed, "A number that picks the noise's pattern").build(),
            |s| &mut s.look.noise_seed,
        ),
        file(
            "displacement-map",
            "Path of a PNG or JPEG whose red shifts where pixels are read from to the right, \
             and whose green shifts it up",
            File::Map,
        ),
        choice("interpolation", "How to read between pixels", |s| {
            &mut s.look.filter.interpolation
        }),
        switch(
            "antialias",
            "Filter where the warp squeezes the picture",
            |s| &mut s.look.filter.antialias,
        ),
        choice("fade-shape", "Where the fade begins", |s| {
            &mut s.look.fade_shape
        }),
        choice("edge", "What lies outside the frame", |s| {
            &mut s.look.filter.edge
        }),
        field(
            described(color, "The colour for edge=color and fade, as 0xAARRGGBB").build(),
            |s| &mut s.look.color,
        ),
    ]
}

fn distortion() -> [Property; 4] {
    [
        choice("warp", "A named distortion", |s| &mut s.formulas.warp),
        parsed(
            "formula",
            "Your own distortion: the point to read from, in WGSL, \
             as in p + vec2f(0.02 * sin(40 * p.y), 0)",
            |s| {
                s.formulas
                    .typed
                    .as_ref()
                    .map_or("", |formula| &formula.text)
            },
            |text| Formula::optional(text).map_err(|error| format!("Bad formula, {error}")),
            |s, formula| s.change_formulas(|formulas| formulas.typed = formula.map(Arc::new)),
        ),
        file(
            "formula-file",
            "Path of a file with a formula, which wins over the formula property",
            File::Formula,
        ),
        number(
            "phase-speed",
            "Cycles added to the phase each second",
            -100.0..=100.0,
            |s| &mut s.phase_speed,
        ),
    ]
}

fn cues() -> [Property; 3] {
    [
        parsed(
            "cues",
            "When the effect plays, as in 12,47.5,end-3; with manual, only the trigger signal plays it",
            |s| s.timing.cues.as_ref().map_or("", |cues| &cues.text),
            |text| text.parse::<Cues>().map_err(|error| error.to_string()),
            |s, cues| s.timing.cues = Some(Arc::new(cues)),
        ),
        number(
            "cue-length",
            "Seconds that a cue lasts; 0 is the effect's own length",
            0.0..=86_400.0,
            |s| &mut s.cue_length,
        ),
        number(
            "cue-ramp",
            "Seconds in which a steady effect eases in and out on a cue",
            0.0..=60.0,
            |s| &mut s.cue_ramp,
        ),
    ]
}

/// Only a mix has it.
pub fn progress() -> Property {
    let spec = glib::ParamSpecDouble::builder("progress")
        .minimum(0.0)
        .maximum(1.0);
    Property::new(
        described(
            spec.controllable(),
            "The way from sink_0 to sink_1; cues and triggers drive it",
        )
        .build(),
        |panel| {
            let shared = panel.lock();
            shared
                .driven_progress
                .unwrap_or(shared.settings.progress)
                .to_value()
        },
        |panel, value| {
            let mut shared = panel.lock();
            assign(&mut shared.settings.progress, value);
            (shared.orders.set_progress, shared.driven_progress) = (true, None);
        },
    )
}

/// Those that say how the work is done.
pub fn machine() -> [Property; 5] {
    let adapter = glib::ParamSpecString::builder("adapter").default_value(Some(""));
    let threads = glib::ParamSpecUInt::builder("n-threads").maximum(256);
    [
        choice("backend", "What does the work", |s| &mut s.choice.backend),
        Property::new(
            described(
                adapter,
                "Part of the name of the GPU to use, in any letter case",
            )
            .build(),
            |panel| panel.lock().settings.choice.adapter.to_value(),
            |panel, value| panel.lock().settings.choice.adapter = text(value).into(),
        ),
        field(
            described(threads, "The most CPU threads to use; 0 is one per core").build(),
            |s| &mut s.choice.n_threads,
        ),
        choice(
            "instruction-set",
            "The CPU's vector instructions to use",
            |s| &mut s.choice.instruction_set,
        ),
        Property::new(
            glib::ParamSpecString::builder(ACTIVE_BACKEND)
                .read_only()
                .blurb("Once started: cpu and its instruction set, or gpu and its adapter")
                .build(),
            |panel| {
                panel
                    .lock()
                    .active
                    .map(|active| active.to_string())
                    .to_value()
            },
            |_, _| {},
        ),
    ]
}
