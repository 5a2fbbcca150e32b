//! The table of properties. The command's flags and the reference page are made from it too.

use std::path::PathBuf;

use glib::value::FromValue;
use glib::{ParamSpec, Value};
use gst::prelude::*;
use once_cell::sync::Lazy;

use super::imp::ScreenWarp;
use super::settings::Settings;
use crate::warp::params::{DIALS, Dial, Params, ROTATION};
use crate::warp::timeline::DEFAULT_SPEED;

type Getter = Box<dyn Fn(&ScreenWarp) -> Value + Send + Sync>;
type Setter = Box<dyn Fn(&ScreenWarp, &Value) + Send + Sync>;

pub struct Property {
    pub spec: ParamSpec,
    pub get: Getter,
    pub set: Setter,
}

pub const ACTIVE_BACKEND: &str = "active-backend";

/// These say how the work is done, not how the result looks.
pub const MACHINE_PROPERTIES: [&str; 5] = [
    "backend",
    "adapter",
    "n-threads",
    "instruction-set",
    ACTIVE_BACKEND,
];

pub static PROPERTIES: Lazy<Vec<Property>> = Lazy::new(|| {
    let dials = DIALS.iter().map(dial);
    dials.chain(time()).chain(look()).chain(machine()).collect()
});

fn time() -> [Property; 5] {
    [
        Property::new(
            glib::ParamSpecDouble::builder("speed")
                    .minimum(-100.0)
                    .maximum(100.0)
                    .default_value(DEFAULT_SPEED).blurb("Radians added each second; unless set, it is 0 once rotation or keyframes is set").mutable_playing().build(),
            |imp| imp.speed().to_value(),
            |imp, value| imp.store.lock().settings.speed = value.get().ok(),
        ),
        Property::new(
            glib::ParamSpecString::builder("keyframes").default_value(Some("")).blurb("Seconds=radians for rotation, then other properties' tracks, \
                 as in 0=0,1=8,end=0;fade:end-1=0,end=1").mutable_playing().build(),
            |imp| {
 let keyframes = imp.store.lock().settings.keyframes.clone();
 keyframes.unwrap_or_default().text.to_value()
},
            |imp, value| imp.set_keyframes(&text(value)),
        ),
        choice("easing", "How values move between keyframes", |s| {
            &mut s.easing
        }),
        switch("repeat", "Start the keyframes over after the last key", |s| {
            &mut s.repeat
        }),
        choice("time-base", "The clock that drives the effect", |s| {
            &mut s.time_base
        }),
    ]
}

fn look() -> [Property; 9] {
    let defaults = Params::default();
    [
        choice("mode", "How the turn varies with distance", |s| {
            &mut s.params.mode
        }),
        choice("shape", "The shape of the swirl", |s| &mut s.params.shape),
        field(
            glib::ParamSpecDouble::builder("noise-speed")
                    .minimum(0.0)
                    .maximum(100.0)
                    .default_value(defaults.noise_speed).blurb("Noise changes per second").mutable_playing().build(),
            |s| &mut s.params.noise_speed,
        ),
        field(
            glib::ParamSpecUInt::builder("noise-seed").blurb("A number that picks the noise's pattern").mutable_playing().build(),
            |s| &mut s.params.noise_seed,
        ),
        Property::new(
            glib::ParamSpecString::builder("displacement-map").blurb("Path of a PNG or JPEG whose red shifts where pixels are read from to the right, \
                 and whose green shifts it up").mutable_playing().build(),
            |imp| imp.store.lock().map_path().to_value(),
            |imp, value| imp.set_map(path(value)),
        ),
        choice("interpolation", "How to read between pixels", |s| {
            &mut s.params.interpolation
        }),
        switch("antialias", "Filter where the warp squeezes the picture", |s| {
            &mut s.params.antialias
        }),
        choice("edge", "What lies outside the frame", |s| &mut s.params.edge),
        field(
            glib::ParamSpecUInt::builder("color").default_value(defaults.color).blurb("The colour for edge=color and fade, as 0xAARRGGBB").mutable_playing().build(),
            |s| &mut s.params.color,
        ),
    ]
}

fn machine() -> [Property; 5] {
    let [backend, adapter, n_threads, instruction_set, active] = MACHINE_PROPERTIES;
    [
        choice(backend, "What does the work", |s| &mut s.choice.backend),
        Property::new(
            glib::ParamSpecString::builder(adapter)
                .default_value(Some(""))
                .blurb("Part of the name of the GPU to use, in any letter case")
                .mutable_playing()
                .build(),
            |imp| imp.store.lock().settings.choice.adapter.to_value(),
            |imp, value| imp.store.lock().settings.choice.adapter = text(value).into(),
        ),
        field(
            glib::ParamSpecUInt::builder(n_threads)
                .maximum(256)
                .blurb("The most CPU threads to use; 0 is one per core")
                .mutable_playing()
                .build(),
            |s| &mut s.choice.n_threads,
        ),
        choice(
            instruction_set,
            "The CPU's vector instructions to use",
            |s| &mut s.choice.instruction_set,
        ),
        Property::new(
            glib::ParamSpecString::builder(active)
                .read_only()
                .blurb("Once started: cpu and its instruction set, or gpu and its adapter")
                .build(),
            |imp| imp.active().map(|active| active.to_string()).to_value(),
            |_, _| {},
        ),
    ]
}

impl Property {
    fn new(
        spec: ParamSpec,
        get: impl Fn(&ScreenWarp) -> Value + Send + Sync + 'static,
        set: impl Fn(&ScreenWarp, &Value) + Send + Sync + 'static,
    ) -> Self {
        Self {
            spec,
            get: Box::new(get),
            set: Box::new(set),
        }
    }
}

fn dial(dial: &'static Dial) -> Property {
    let spec = glib::ParamSpecDouble::builder(dial.name)
        .minimum(*dial.range.start())
        .maximum(*dial.range.end())
        .default_value(*(dial.field)(&mut Params::default()))
        .controllable();
    Property::new(
        spec.blurb(dial.blurb).mutable_playing().build(),
        |imp| (dial.field)(&mut imp.store.lock().settings.params).to_value(),
        |imp, value| {
            let settings = &mut imp.store.lock().settings;
            assign((dial.field)(&mut settings.params), value);
            settings.rotation_is_set |= dial.name == ROTATION;
        },
    )
}

/// A property that is nothing but a field of the settings.
fn field<T>(spec: ParamSpec, field: fn(&mut Settings) -> &mut T) -> Property
where
    T: ToValue + for<'a> FromValue<'a> + 'static,
{
    Property::new(
        spec,
        move |imp| field(&mut imp.store.lock().settings).to_value(),
        move |imp, value| assign(field(&mut imp.store.lock().settings), value),
    )
}

fn switch(name: &str, blurb: &str, place: fn(&mut Settings) -> &mut bool) -> Property {
    field(
        glib::ParamSpecBoolean::builder(name)
            .blurb(blurb)
            .mutable_playing()
            .build(),
        place,
    )
}

fn choice<T>(name: &str, blurb: &str, place: fn(&mut Settings) -> &mut T) -> Property
where
    T: ToValue + for<'a> FromValue<'a> + StaticType + Copy + 'static,
    T: glib::translate::FromGlib<i32> + glib::translate::IntoGlib<GlibType = i32>,
{
    let default = *place(&mut Settings::default());
    let spec = glib::ParamSpecEnum::builder_with_default(name, default);
    field(spec.blurb(blurb).mutable_playing().build(), place)
}

/// A panic here would abort the host, and GObject has checked the type already.
fn assign<T: for<'a> FromValue<'a>>(place: &mut T, value: &Value) {
    if let Ok(value) = value.get() {
        *place = value;
    }
}

/// Read as a path, since reading it as a string panics on bytes that are not UTF-8.
fn path(value: &Value) -> Option<PathBuf> {
    value.get().ok().flatten()
}

fn text(value: &Value) -> String {
    let bytes = path(value).unwrap_or_default();
    bytes.to_string_lossy().into_owned()
}
