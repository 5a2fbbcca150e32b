//! The `GstPreset` interface, which offers the built-in presets beside the user's own.
//!
//! The bindings cannot override that interface's methods, so this fills in its C table.

mod built_in;
mod loading;

use std::ffi::{CStr, c_char};
use std::sync::OnceLock;

use glib::ffi::{GFALSE, GTRUE, gboolean, gpointer};
use glib::translate::{IntoGlib, ToGlibPtr};
use glib::{StrV, gobject_ffi};
use gst::ffi::{GstPreset, GstPresetInterface};
use gst::prelude::*;
use gst::subclass::prelude::*;
use once_cell::sync::Lazy;

use super::panel::Controlled;
use super::properties;
use crate::time::dials::STRENGTH;
use built_in::{BUILT_INS, BuiltIn, built_in};

/// Within the user's data folder.
const USER_FILE: &str = "gstreamer-1.0/presets/GstScreenWarp.prs";

/// GStreamer's own methods, which keep presets in files.
struct FileMethods {
    names: unsafe extern "C" fn(*mut GstPreset) -> *mut *mut c_char,
    load: unsafe extern "C" fn(*mut GstPreset, *const c_char) -> gboolean,
    meta: unsafe extern "C" fn(
        *mut GstPreset,
        *const c_char,
        *const c_char,
        *mut *mut c_char,
    ) -> gboolean,
}

static FILES: OnceLock<FileMethods> = OnceLock::new();

fn files() -> &'static FileMethods {
    FILES.get().expect("set before our methods enter the table")
}

/// To be called while `type_` is being registered.
pub fn add_interface<T: Controlled>(type_: glib::Type) {
    let info = gobject_ffi::GInterfaceInfo {
        interface_init: Some(init::<T>),
        interface_finalize: None,
        interface_data: std::ptr::null_mut(),
    };
    let interface = gst::Preset::static_type().into_glib();
    // SAFETY: the type is being registered, and GLib copies `info`.
    unsafe { gobject_ffi::g_type_add_interface_static(type_.into_glib(), interface, &info) };
}

unsafe extern "C" fn init<T: Controlled>(table: gpointer, _: gpointer) {
    // SAFETY: GLib passes this type's own copy of the interface's default table.
    let table = unsafe { &mut *table.cast::<GstPresetInterface>() };
    if let (Some(names), Some(load), Some(meta)) =
        (table.get_preset_names, table.load_preset, table.get_meta)
    {
        FILES.get_or_init(|| FileMethods { names, load, meta });
        table.get_preset_names = Some(preset_names);
        table.load_preset = Some(load_preset::<T>);
        table.get_meta = Some(preset_meta);
        table.get_property_names = Some(property_names);
    }
}

/// # Safety
///
/// `preset` is a live instance.
unsafe fn saved_names(preset: *mut GstPreset) -> StrV {
    // SAFETY: the method gives away a list of strings, or null.
    unsafe { StrV::from_glib_full((files().names)(preset)) }
}

unsafe extern "C" fn preset_names(preset: *mut GstPreset) -> *mut *mut c_char {
    // SAFETY: GStreamer calls this on a live instance.
    let mut names = unsafe { saved_names(preset) };
    for BuiltIn { name, .. } in BUILT_INS {
        if !names.contains(*name) {
            names.push((*name).into());
        }
    }
    names.into_raw()
}

/// `strength` says how much of a look to show, and is no part of it.
fn look_properties() -> impl Iterator<Item = &'static str> {
    static NAMES: Lazy<Vec<&str>> = Lazy::new(|| {
        properties::effect()
            .map(|property| property.spec.name())
            .collect()
    });
    NAMES.iter().copied().filter(|name| *name != STRENGTH)
}

extern "C" fn property_names(_: *mut GstPreset) -> *mut *mut c_char {
    look_properties()
        .map(glib::GString::from)
        .collect::<StrV>()
        .into_raw()
}

/// A preset from the user's file. GStreamer escapes text twice when it saves, but unescapes it once
/// when it loads, which would break keyframes and paths.
fn saved_values(name: &str) -> Option<Vec<(&'static str, glib::GString)>> {
    let file = glib::KeyFile::new();
    file.load_from_file(
        glib::user_data_dir().join(USER_FILE),
        glib::KeyFileFlags::NONE,
    )
    .ok()?;
    let value = |key| {
        Some((
            key,
            file.string(name, key)
                .or_else(|_| file.value(name, key))
                .ok()?,
        ))
    };
    file.has_group(name)
        .then(|| look_properties().filter_map(value).collect())
}

/// A saved preset wins over a built-in one of the same name.
unsafe extern "C" fn load_preset<T: Controlled>(
    preset: *mut GstPreset,
    name: *const c_char,
) -> gboolean {
    // SAFETY: GStreamer calls this with a live instance of `T` and a string.
    unsafe {
        let (element, own_name) = ((*preset.cast::<T::Instance>()).imp(), CStr::from_ptr(name));
        let text = own_name.to_string_lossy();
        match (saved_values(&text), built_in(own_name)) {
            (Some(values), _) => {
                let values = values.iter().map(|(key, value)| (*key, value.as_str()));
                element.with_panel(|panel| loading::load(panel, &text, values));
            }
            (None, Some(built_in)) if !saved_names(preset).contains(built_in.name) => {
                element.with_panel(|panel| {
                    loading::load(panel, &text, built_in.values.iter().copied())
                });
            }
            _ => return (files().load)(preset, name),
        }
    }
    GTRUE
}

unsafe extern "C" fn preset_meta(
    preset: *mut GstPreset,
    name: *const c_char,
    tag: *const c_char,
    value: *mut *mut c_char,
) -> gboolean {
    // SAFETY: GStreamer calls this with a live instance, two strings and a place for a third.
    unsafe {
        match built_in(CStr::from_ptr(name)).filter(|_| CStr::from_ptr(tag) == c"comment") {
            Some(built_in) if !saved_names(preset).contains(built_in.name) => {
                *value = built_in.comment.to_glib_full();
                GTRUE
            }
            // GStreamer reports success for a tag that is not there, which crashes the bindings.
            _ if (files().meta)(preset, name, tag, value) == GFALSE || (*value).is_null() => GFALSE,
            _ => GTRUE,
        }
    }
}
