//! The `GstPreset` interface, on the engine's store of presets.
//!
//! The bindings cannot override that interface's methods, so this fills in its C table. GStreamer
//! calls each with a live instance of the element, and with strings.

use std::borrow::Cow;
use std::ffi::{CStr, c_char};

use glib::ffi::{gboolean, gpointer};
use glib::translate::{IntoGlib, ToGlibPtr};
use glib::{GString, StrV, gobject_ffi};
use gst::ffi::{GstPreset, GstPresetInterface};
use gst::prelude::*;
use gst::subclass::prelude::*;
use screenwarp_engine::params::settings::PRESET;
use screenwarp_engine::params::{Flag, SettingsError, Value};

use super::state::{Controlled, Controls, preset_store};
use crate::log::CAT;

type Text = *const c_char;

/// To be called while `T` is being registered.
pub fn add_interface<T: Controlled>() {
    let info = gobject_ffi::GInterfaceInfo {
        interface_init: Some(init::<T>),
        interface_finalize: None,
        interface_data: std::ptr::null_mut(),
    };
    let interface = gst::Preset::static_type().into_glib();
    // SAFETY: the type has its data by now, and GLib copies `info`.
    unsafe {
        let element_type = T::type_data().as_ref().type_().into_glib();
        gobject_ffi::g_type_add_interface_static(element_type, interface, &info);
    }
}

unsafe extern "C" fn init<T: Controlled>(table: gpointer, _: gpointer) {
    // SAFETY: GLib passes this type's own copy of the interface's default table.
    let table = unsafe { &mut *table.cast::<GstPresetInterface>() };
    table.get_preset_names = Some(preset_names);
    table.get_property_names = Some(property_names::<T>);
    table.load_preset = Some(load::<T>);
    table.save_preset = Some(save::<T>);
    table.rename_preset = Some(rename);
    table.delete_preset = Some(delete);
    table.get_meta = Some(meta);
    table.set_meta = Some(set_meta);
}

/// # Safety
///
/// `string` ends in a zero, and outlives the result.
unsafe fn text<'a>(string: Text) -> Cow<'a, str> {
    // SAFETY: by the contract.
    unsafe { CStr::from_ptr(string) }.to_string_lossy()
}

/// # Safety
///
/// `preset` is a live instance of `T`.
unsafe fn with_controls<T: Controlled, R>(
    preset: *mut GstPreset,
    work: impl FnOnce(Controls) -> R,
) -> R {
    // SAFETY: by the contract.
    unsafe { (*preset.cast::<T::Instance>()).imp() }.with_controls(work)
}

/// The interface has no way to give the cause.
fn logged(result: Result<(), SettingsError>) -> gboolean {
    result
        .inspect_err(|error| gst::warning!(CAT, "{error}"))
        .is_ok()
        .into_glib()
}

extern "C" fn preset_names(_: *mut GstPreset) -> *mut *mut c_char {
    StrV::from_iter(preset_store().names().into_iter().map(GString::from)).into_raw()
}

unsafe extern "C" fn property_names<T: Controlled>(preset: *mut GstPreset) -> *mut *mut c_char {
    // SAFETY: see the module.
    let role = unsafe { with_controls::<T, _>(preset, |controls| controls.settings().role()) };
    let stored = role.params().filter(|param| !param.has(Flag::NotInPresets));
    StrV::from_iter(stored.map(|param| GString::from(param.name))).into_raw()
}

unsafe extern "C" fn load<T: Controlled>(preset: *mut GstPreset, name: Text) -> gboolean {
    // SAFETY: see the module.
    unsafe { with_controls::<T, _>(preset, |controls| controls.load_preset(&text(name))) }
        .into_glib()
}

unsafe extern "C" fn save<T: Controlled>(preset: *mut GstPreset, name: Text) -> gboolean {
    // SAFETY: see the module.
    let (settings, name) = unsafe {
        (
            with_controls::<T, _>(preset, |controls| controls.settings()),
            text(name),
        )
    };
    // Which tracks are saved depends on the files, and a bad text would not load again.
    let mut settings = std::sync::Arc::unwrap_or_clone(settings);
    settings.read_files();
    let saved = (settings.check()).and_then(|()| preset_store().save(&name, &settings.to_preset()));
    let own = Value::Text(name.as_ref().into());
    if saved.is_ok() && settings.get(PRESET) == own {
        // SAFETY: see the module. The element's preset has just changed, so it is read again.
        unsafe { with_controls::<T, _>(preset, |controls| controls.set(PRESET, own)) };
    }
    logged(saved)
}

unsafe extern "C" fn rename(_: *mut GstPreset, old: Text, new: Text) -> gboolean {
    // SAFETY: see the module.
    logged(unsafe { preset_store().rename(&text(old), &text(new)) })
}

unsafe extern "C" fn delete(_: *mut GstPreset, name: Text) -> gboolean {
    // SAFETY: see the module.
    logged(preset_store().delete(&unsafe { text(name) }))
}

unsafe extern "C" fn meta(
    _: *mut GstPreset,
    name: Text,
    tag: Text,
    value: *mut *mut c_char,
) -> gboolean {
    // SAFETY: see the module. `value` is the place for a string.
    unsafe {
        let found = preset_store().meta(&text(name), &text(tag));
        *value = found.to_glib_full();
        found.is_some().into_glib()
    }
}

/// The bindings have the wrong type for `value`, which is a string or null.
unsafe extern "C" fn set_meta(
    _: *mut GstPreset,
    name: Text,
    tag: Text,
    value: *mut *mut c_char,
) -> gboolean {
    // SAFETY: see the module.
    logged(unsafe {
        let value = (!value.is_null()).then(|| text(value.cast()));
        preset_store().set_meta(&text(name), &text(tag), value.as_deref())
    })
}
