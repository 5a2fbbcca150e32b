//! A table of properties, and the kinds of row that it can have.

use std::ops::RangeInclusive;
use std::path::PathBuf;

use glib::translate::{IntoGlib, ToGlibPtr, from_glib_none};
use glib::value::FromValue;
use glib::{ParamSpec, Value};
use gst::prelude::*;

use screenwarp_engine::params::choices::Enumeration;

use super::enums;
use super::files::File;
use super::panel::Panel;
use super::settings::Settings;
use screenwarp_engine::params::table::{Dial, Params};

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

impl Property {
    /// `values` are numbers and choices, as a launch line would have them.
    pub fn with_default_from<'a>(
        self,
        mut values: impl Iterator<Item = (&'a str, &'a str)>,
    ) -> Self {
        let (old, name) = (&self.spec, self.spec.name());
        let text = values.find(|value| value.0 == name);
        let Some(default) =
            text.and_then(|(_, text)| Value::deserialize_with_pspec(text, old).ok())
        else {
            return self;
        };
        let (blurb, flags) = (old.blurb().unwrap_or_default(), old.flags());
        let spec = if let (Some(old), Ok(default)) =
            (old.downcast_ref::<glib::ParamSpecDouble>(), default.get())
        {
            let spec = glib::ParamSpecDouble::builder(name).default_value(default);
            spec.minimum(old.minimum())
                .maximum(old.maximum())
                .blurb(blurb)
                .flags(flags)
                .build()
        } else if let Some((class, choice)) = glib::EnumValue::from_value(&default) {
            let (name, blurb) = (name.to_glib_none(), blurb.to_glib_none());
            let (kind, none) = (class.type_().into_glib(), std::ptr::null());
            // SAFETY: the choice is of that type. The bindings want to know the type at compile time.
            unsafe {
                from_glib_none(glib::gobject_ffi::g_param_spec_enum(
                    name.0,
                    none,
                    blurb.0,
                    kind,
                    choice.value(),
                    flags.into_glib(),
                ))
            }
        } else {
            let spec = glib::ParamSpecUInt::builder(name).default_value(default.get().unwrap_or(0));
            spec.blurb(blurb).flags(flags).build()
        };
        Self { spec, ..self }
    }

    pub(super) fn new(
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
pub(super) fn described<'a, B: GstParamSpecBuilderExt<'a>>(builder: B, blurb: &'a str) -> B {
    builder.blurb(blurb).mutable_playing()
}

pub(super) fn dial(dial: &'static Dial) -> Property {
    let spec = glib::ParamSpecDouble::builder(dial.name)
        .minimum(*dial.range.start())
        .maximum(*dial.range.end())
        .default_value(*(dial.field)(&mut Params::default()))
        .controllable();
    Property::new(
        described(spec, dial.blurb).build(),
        |panel| (dial.field)(&mut panel.lock().settings.params).to_value(),
        |panel, value| assign((dial.field)(&mut panel.lock().settings.params), value),
    )
}

/// A property that is nothing but a field of the settings.
pub(super) fn field<T>(spec: ParamSpec, field: fn(&mut Settings) -> &mut T) -> Property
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
pub(super) fn parsed<T: 'static>(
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

pub(super) fn file(name: &str, blurb: &str, file: File) -> Property {
    Property::new(
        described(glib::ParamSpecString::builder(name), blurb).build(),
        move |panel| panel.lock().path(file).to_value(),
        move |panel, value| panel.set_path(file, path(value)),
    )
}

pub(super) fn number(
    name: &str,
    blurb: &str,
    range: RangeInclusive<f64>,
    place: fn(&mut Settings) -> &mut f64,
) -> Property {
    let spec = glib::ParamSpecDouble::builder(name)
        .minimum(*range.start())
        .maximum(*range.end());
    let spec = spec.default_value(*place(&mut Settings::default()));
    field(described(spec, blurb).build(), place)
}

pub(super) fn switch(name: &str, blurb: &str, place: fn(&mut Settings) -> &mut bool) -> Property {
    field(
        described(glib::ParamSpecBoolean::builder(name), blurb).build(),
        place,
    )
}

pub(super) fn choice<T: Enumeration + 'static>(
    name: &'static str,
    blurb: &str,
    place: fn(&mut Settings) -> &mut T,
) -> Property {
    let (class, default) = (
        enums::class(name, T::CHOICES),
        place(&mut Settings::default()).index(),
    );
    let flags = glib::ParamFlags::READWRITE | gst::PARAM_FLAG_MUTABLE_PLAYING;
    Property::new(
        enums::spec(name, blurb, &class, default, flags),
        move |panel| {
            let index = place(&mut panel.lock().settings).index();
            class.to_value(index as i32).expect("it is a choice")
        },
        move |panel, value| {
            let index = glib::EnumValue::from_value(value).map(|(_, choice)| choice.value());
            let settings = &mut panel.lock().settings;
            if let Some(choice) = index.and_then(|index| T::from_index(index as usize)) {
                *place(settings) = choice;
            }
            if name == "warp" {
                settings.change_formulas(|_| {});
            }
        },
    )
}

/// A panic here would abort the host, and GObject has checked the type already.
pub(super) fn assign<T: for<'a> FromValue<'a>>(place: &mut T, value: &Value) {
    if let Ok(value) = value.get() {
        *place = value;
    }
}

/// Read as a path, since reading it as a string panics on bytes that are not UTF-8.
pub(super) fn path(value: &Value) -> Option<PathBuf> {
    value.get().ok().flatten()
}

pub(super) fn text(value: &Value) -> String {
    let bytes = path(value).unwrap_or_default();
    bytes.to_string_lossy().into_owned()
}
