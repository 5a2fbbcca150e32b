//! The `GstPreset` interface, which offers the built-in presets beside the user's own.
//!
//! The bindings cannot override that interface's methods, so this fills in its C table.

mod built_in;
mod loading;
mod stored;

use std::ffi::{CStr, c_char};
use std::sync::mpsc;

use glib::ffi::{GFALSE, GTRUE, gboolean, gpointer};
use glib::translate::{IntoGlib, ToGlibPtr};
use glib::{GString, StrV, gobject_ffi};
use gst::ffi::{GstPreset, GstPresetInterface};
use gst::prelude::*;
use gst::subclass::prelude::*;

use super::panel::{Controlled, Panel};
use built_in::{BUILT_INS, BuiltIn, MIX_LOOK, built_in};
use loading::look_properties;
use stored::{OWNER, StandIn};

/// To be called while `T` is being registered.
pub fn add_interface<T: Controlled>() {
    let type_ = glib::Type::from_name(T::NAME).expect("just registered");
    let info = gobject_ffi::GInterfaceInfo {
        interface_init: Some(init::<T>),
        interface_finalize: None,
        interface_data: std::ptr::null_mut(),
    };
    let interface = gst::Preset::static_type().into_glib();
    // SAFETY: the type is being registered, and GLib copies `info`.
    unsafe { gobject_ffi::g_type_add_interface_static(type_.into_glib(), interface, &info) };
}

/// The defaults of a mix, where they are not those of a filter.
pub fn mix_look() -> impl Iterator<Item = (&'static str, &'static str)> {
    let values = built_in(MIX_LOOK)
        .into_iter()
        .flat_map(|preset| preset.values);
    values
        .copied()
        .filter(|value| value.0 != "keyframes")
        .chain([("speed", "0")])
}

/// As a preset, so that the next one replaces it whole. The speed stays.
pub fn load_mix_look(panel: Panel) {
    panel.element.set_property("speed", 0.0);
    loading::load(panel, MIX_LOOK, mix_look());
}

unsafe extern "C" fn init<T: Controlled>(table: gpointer, _: gpointer) {
    // SAFETY: GLib passes this type's own copy of the interface's default table.
    let table = unsafe { &mut *table.cast::<GstPresetInterface>() };
    stored::adopt(table);
    table.get_preset_names = Some(preset_names);
    table.get_property_names = Some(property_names);
    table.load_preset = Some(load_preset::<T>);
    table.save_preset = Some(save_preset::<T>);
    table.get_meta = Some(preset_meta);
}

extern "C" fn preset_names(_: *mut GstPreset) -> *mut *mut c_char {
    let mut names = StandIn::new().names();
    for BuiltIn { name, .. } in BUILT_INS {
        if !names.contains(*name) {
            names.push((*name).into());
        }
    }
    names.into_raw()
}

extern "C" fn property_names(_: *mut GstPreset) -> *mut *mut c_char {
    let names = look_properties().map(|spec| GString::from(spec.name()));
    names.collect::<StrV>().into_raw()
}

/// A saved preset wins over a built-in one of the same name.
fn unshadowed(name: &str) -> Option<&'static BuiltIn> {
    built_in(name).filter(|preset| !StandIn::new().names().contains(preset.name))
}

/// A preset from the user's file. GStreamer escapes text twice when it saves, but unescapes it once
/// when it loads, which would break keyframes and paths.
fn saved_values(name: &str) -> Option<Vec<(&'static str, GString)>> {
    let (file, path) = (
        glib::KeyFile::new(),
        format!("gstreamer-1.0/presets/{OWNER}.prs"),
    );
    file.load_from_file(glib::user_data_dir().join(path), glib::KeyFileFlags::NONE)
        .ok()?;
    let value = |key| {
        Some((
            key,
            file.string(name, key)
                .or_else(|_| file.value(name, key))
                .ok()?,
        ))
    };
    file.has_group(name).then(|| {
        look_properties()
            .filter_map(|spec| value(spec.name()))
            .collect()
    })
}

/// One that the system or the application has installed.
fn installed_values(name: &CStr) -> Option<Vec<(&'static str, GString)>> {
    let (stand_in, (sender, changes)) = (StandIn::new(), mpsc::channel());
    stand_in
        .0
        .connect_notify(None, move |_, spec| sender.send(spec.name()).unwrap_or(()));
    // SAFETY: it is a string.
    let is_found = unsafe { stand_in.load(name.as_ptr()) } != GFALSE;
    let value = |name| Some((name, stand_in.0.property_value(name).serialize().ok()?));
    is_found.then(|| changes.try_iter().filter_map(value).collect())
}

unsafe extern "C" fn load_preset<T: Controlled>(
    preset: *mut GstPreset,
    name: *const c_char,
) -> gboolean {
    // SAFETY: GStreamer calls this with a live instance of `T` and a string.
    let (element, own_name) =
        unsafe { ((*preset.cast::<T::Instance>()).imp(), CStr::from_ptr(name)) };
    let name = own_name.to_string_lossy();
    let built_in = || {
        Some(
            unshadowed(&name)?
                .values
                .iter()
                .map(|&(key, value)| (key, value.into()))
                .collect(),
        )
    };
    let Some(values) = saved_values(&name)
        .or_else(built_in)
        .or_else(|| installed_values(own_name))
    else {
        return GFALSE;
    };
    let values = values.iter().map(|(key, value)| (*key, value.as_str()));
    element.with_panel(|panel| loading::load(panel, &name, values));
    GTRUE
}

unsafe extern "C" fn save_preset<T: Controlled>(
    preset: *mut GstPreset,
    name: *const c_char,
) -> gboolean {
    // SAFETY: GStreamer calls this with a live instance of `T` and a string.
    let (element, stand_in) = (
        unsafe { (*preset.cast::<T::Instance>()).imp() }.obj(),
        StandIn::new(),
    );
    for name in look_properties().map(glib::ParamSpec::name) {
        stand_in
            .0
            .set_property_from_value(name, &element.property_value(name));
    }
    // SAFETY: likewise.
    unsafe { stand_in.save(name) }
}

unsafe extern "C" fn preset_meta(
    _: *mut GstPreset,
    name: *const c_char,
    tag: *const c_char,
    value: *mut *mut c_char,
) -> gboolean {
    // SAFETY: GStreamer calls this with two strings and a place for a third.
    unsafe {
        match unshadowed(&CStr::from_ptr(name).to_string_lossy())
            .filter(|_| CStr::from_ptr(tag) == c"comment")
        {
            Some(built_in) => {
                *value = built_in.comment.to_glib_full();
                GTRUE
            }
            // GStreamer reports success for a tag that is not there, which crashes the bindings.
            None if StandIn::new().meta(name, tag, value) == GFALSE || (*value).is_null() => GFALSE,
            None => GTRUE,
        }
    }
}
