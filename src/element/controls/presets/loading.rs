//! Puts a preset's values into an element, and takes the last preset's out.

use glib::translate::{ToGlibPtr, ToGlibPtrMut};
use glib::{ParamSpec, Value};
use gst::prelude::*;
use once_cell::sync::Lazy;

use super::super::panel::Panel;
use super::super::properties;

/// They say when and how much, and are no part of a look.
const LEFT_OUT: [&str; 4] = ["strength", "cues", "cue-length", "cue-ramp"];

/// Those that presets store, with a filter's defaults.
pub fn look_properties() -> impl Iterator<Item = &'static ParamSpec> {
    static SPECS: Lazy<Vec<ParamSpec>> =
        Lazy::new(|| properties::effect().map(|property| property.spec).collect());
    SPECS.iter().filter(|spec| !LEFT_OUT.contains(&spec.name()))
}

/// `values` are as a launch line would have them.
pub fn load<'a>(panel: Panel, preset: &str, values: impl Iterator<Item = (&'static str, &'a str)>) {
    let element = panel.element;
    let read = |(name, text): (&'static str, &str)| {
        let value = parse(&element.find_property(name)?, text.trim());
        if value.is_none() {
            panel.warn(format!(
                "The preset \"{preset}\" has {name}={text}, which cannot be read and is left out"
            ));
        }
        Some((name, value?))
    };
    let values = Vec::from_iter(values.filter_map(read));

    let mut earlier = {
        let mut shared = panel.lock();
        shared.held = Some(shared.settings.clone());
        std::mem::take(&mut shared.before_preset)
    };
    for (name, value) in
        earlier.extract_if(.., |(name, _)| values.iter().all(|value| value.0 != *name))
    {
        match value {
            Some(value) => element.set_property_from_value(name, &value),
            None => unset(panel, name),
        }
    }
    for (name, value) in values {
        let known = earlier
            .iter()
            .find(|known| known.0 == name)
            .map(|known| known.1.clone());
        let is_set = panel.lock().is_set(name);
        let before =
            known.unwrap_or_else(|| is_set.then(|| sendable(element.property_value(name))));
        element.set_property_from_value(name, &value);
        panel.lock().before_preset.push((name, before));
    }
    panel.lock().held = None;
}

fn unset(panel: Panel, name: &'static str) {
    if let Some(spec) = look_properties().find(|spec| spec.name() == name) {
        panel
            .element
            .set_property_from_value(name, spec.default_value());
    }
    panel.lock().mark(name, false);
}

fn parse(spec: &ParamSpec, text: &str) -> Option<Value> {
    let mut value = Value::deserialize_with_pspec(text, spec).ok()?;
    // SAFETY: the value has the property's type. The bindings' setters would panic on a bad one.
    let was_bad = unsafe {
        glib::gobject_ffi::g_param_value_validate(spec.to_glib_none().0, value.to_glib_none_mut().0)
    };
    (was_bad == glib::ffi::GFALSE).then_some(value)
}

fn sendable(value: Value) -> glib::SendValue {
    // SAFETY: every property of a look is a number, a choice or a text.
    unsafe { value.into_send_value() }
}
