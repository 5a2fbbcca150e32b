//! The table of properties. The command's flags and the reference page are made from it too.

use std::path::PathBuf;
use std::sync::Arc;

use glib::value::FromValue;
use glib::{ParamSpec, Value};
use gst::prelude::*;

use super::files::File;
use super::panel::{ACTIVE_BACKEND, Panel};
use super::settings::Settings;
use crate::time::dials::{DIALS, Dial, Dials};
use crate::time::keyframes::Keyframes;
use crate::time::timeline::DEFAULT_SPEED;
use crate::warp::formula::Formula;
use crate::warp::named::Warp;

type Getter = Box<dyn Fn(Panel) -> Value + Send + Sync>;
type Setter = Box<dyn Fn(Panel, &Value) + Send + Sync>;

pub struct Property {
    pub spec: ParamSpec,
    get: Getter,
    set: Setter,
    /// Whether it can refuse a value, and so marks itself as set.
    is_parsed: bool,
}

/// The properties of one class. No two classes can share a `ParamSpec`, so each makes its own.
pub struct Table {
    pub specs: Vec<ParamSpec>,
    properties: Vec<Property>,
}

impl Table {
    pub fn new(properties: impl Iterator<Item = Property>) -> Self {
        let properties = Vec::from_iter(properties);
        let specs = properties
            .iter()
            .map(|property| property.spec.clone())
            .collect();
        Self { specs, properties }
    }

    /// GObject counts ids from 1.
    pub fn get(&self, panel: Panel, id: usize) -> Value {
        (self.properties[id - 1].get)(panel)
    }

    pub fn set(&self, panel: Panel, id: usize, value: &Value) {
        let property = &self.properties[id - 1];
        (property.set)(panel, value);
        if !property.is_parsed {
            panel.lock().mark(property.spec.name(), true);
        }
    }
}

/// Those that say how the result looks.
pub fn effect() -> impl Iterator<Item = Property> {
    DIALS
        .iter()
        .map(dial)
        .chain(time())
        .chain(look())
        .chain(distortion())
}

fn time() -> [Property; 5] {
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
            |s| s.keyframes.as_ref().map_or("", |keyframes| &keyframes.text),
            |text| text.parse::<Keyframes>().map_err(|error| error.to_string()),
            |s, keyframes| s.keyframes = Some(Arc::new(keyframes)),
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

fn look() -> [Property; 9] {
    let defaults = Settings::default();
    let noise_speed = glib::ParamSpecDouble::builder("noise-speed")
        .minimum(0.0)
        .maximum(100.0);
    let noise_speed = noise_speed.default_value(defaults.noise_speed);
    let seed = glib::ParamSpecUInt::builder("noise-seed");
    let color = glib::ParamSpecUInt::builder("color").default_value(defaults.look.color);
    [
        choice("mode", "How the turn varies with distance", |s| {
            &mut s.look.mode
        }),
        choice("shape", "The shape of the swirl", |s| &mut s.look.shape),
        field(
            described(noise_speed, "Noise changes per second").build(),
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
    let warp = glib::ParamSpecEnum::builder::<Warp>("warp");
    let phase_speed = glib::ParamSpecDouble::builder("phase-speed")
        .minimum(-100.0)
        .maximum(100.0);
    let phase_speed = phase_speed.default_value(Settings::default().phase_speed);
    [
        Property::new(
            described(warp, "A named distortion").build(),
            |panel| panel.lock().settings.formulas.warp.to_value(),
            |panel, value| {
                let settings = &mut panel.lock().settings;
                settings.change_formulas(|formulas| assign(&mut formulas.warp, value));
            },
        ),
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
        field(
            described(phase_speed, "Cycles added to the phase each second").build(),
            |s| &mut s.phase_speed,
        ),
    ]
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

impl Property {
    fn new(
        spec: ParamSpec,
        get: impl Fn(Panel) -> Value + Send + Sync + 'static,
        set: impl Fn(Panel, &Value) + Send + Sync + 'static,
    ) -> Self {
        Self {
            spec,
            get: Box::new(get),
            set: Box::new(set),
            is_parsed: false,
        }
    }
}

/// Whatever can be set can be set while playing.
fn described<'a, B: GstParamSpecBuilderExt<'a>>(builder: B, blurb: &'a str) -> B {
    builder.blurb(blurb).mutable_playing()
}

fn dial(dial: &'static Dial) -> Property {
    let spec = glib::ParamSpecDouble::builder(dial.name)
        .minimum(*dial.range.start())
        .maximum(*dial.range.end())
        .default_value(*(dial.field)(&mut Dials::default()))
        .controllable();
    Property::new(
        described(spec, dial.blurb).build(),
        |panel| (dial.field)(&mut panel.lock().settings.dials).to_value(),
        |panel, value| assign((dial.field)(&mut panel.lock().settings.dials), value),
    )
}

/// A property that is nothing but a field of the settings.
fn field<T>(spec: ParamSpec, field: fn(&mut Settings) -> &mut T) -> Property
where
    T: ToValue + for<'a> FromValue<'a> + 'static,
{
    Property::new(
        spec,
        move |panel| field(&mut panel.lock().settings).to_value(),
        move |panel, value| assign(field(&mut panel.lock().settings), value),
    )
}

/// A text that can be wrong.
fn parsed<T: 'static>(
    name: &'static str,
    blurb: &str,
    get: fn(&Settings) -> &str,
    parse: fn(&str) -> Result<T, String>,
    keep: fn(&mut Settings, T),
) -> Property {
    let spec = glib::ParamSpecString::builder(name).default_value(Some(""));
    let property = Property::new(
        described(spec, blurb).build(),
        move |panel| get(&panel.lock().settings).to_value(),
        move |panel, value| panel.set_text(name, parse(&text(value)), keep),
    );
    Property {
        is_parsed: true,
        ..property
    }
}

fn file(name: &str, blurb: &str, file: File) -> Property {
    Property::new(
        described(glib::ParamSpecString::builder(name), blurb).build(),
        move |panel| panel.lock().path(file).to_value(),
        move |panel, value| panel.set_path(file, path(value)),
    )
}

fn switch(name: &str, blurb: &str, place: fn(&mut Settings) -> &mut bool) -> Property {
    field(
        described(glib::ParamSpecBoolean::builder(name), blurb).build(),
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
    field(described(spec, blurb).build(), place)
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
