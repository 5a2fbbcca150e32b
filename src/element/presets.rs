//! The built-in presets, and the `GstPreset` interface that offers them beside the user's own.
//!
//! The bindings cannot override that interface's methods, so this fills in its C table.

use std::ffi::{CStr, c_char};
use std::sync::OnceLock;

use glib::ffi::{GTRUE, gboolean, gpointer};
use glib::translate::{Borrowed, FromGlibPtrBorrow, IntoGlib, ToGlibPtr};
use glib::{StrV, gobject_ffi};
use gst::ffi::{GstPreset, GstPresetInterface};
use gst::prelude::*;

use super::properties::{MACHINE_PROPERTIES, PROPERTIES};

struct BuiltIn {
    name: &'static str,
    comment: &'static str,
    /// Only what the look needs, since a preset overrides the rest of a launch line.
    values: &'static [(&'static str, &'static str)],
}

const BUILT_INS: &[BuiltIn] = &[
    BuiltIn {
        name: "dream",
        comment: "A slow sway with a soft ripple and a pale haze, repeating every 8 seconds",
        values: &[
            ("mode", "smooth"),
            ("radius", "0.75"),
            (
                "keyframes",
                "0=0.45,4=-0.45,8=0.45;fade:0=0.06,4=0.16,8=0.06",
            ),
            ("repeat", "true"),
            ("noise", "0.012"),
            ("noise-scale", "5"),
            ("noise-speed", "0.6"),
            ("color", "0xfffff4ec"),
            ("edge", "mirror"),
        ],
    },
    BuiltIn {
        name: "flashback",
        comment: "Ripples, winds into a warm white flash and settles, in the first 3 seconds",
        values: &[
            ("mode", "swirl"),
            ("shape", "circle"),
            ("radius", "1.2"),
            (
                "keyframes",
                "0=0,1.5=3.5,3=0;noise:0=0,0.9=0.05,2.1=0.05,3=0;fade:0.7=0,1.5=0.9,2.4=0",
            ),
            ("noise-speed", "3"),
            ("color", "0xfffff0d8"),
            ("edge", "mirror"),
            ("antialias", "true"),
        ],
    },
    BuiltIn {
        name: "teleport-in",
        comment: "Unwinds out of a blue-white flash in the first 1.5 seconds",
        values: &[
            ("mode", "twist"),
            ("shape", "circle"),
            ("keyframes", "0=-18,1.5=0;fade:0=1,0.7=0"),
            ("color", "0xffe4f2ff"),
            ("edge", "mirror"),
            ("antialias", "true"),
        ],
    },
    BuiltIn {
        name: "teleport-out",
        comment: "Winds into a blue-white flash in the last 1.5 seconds; needs a known duration",
        values: &[
            ("mode", "twist"),
            ("shape", "circle"),
            ("keyframes", "end-1.5=0,end=18;fade:end-0.7=0,end-0.05=1"),
            ("color", "0xffe4f2ff"),
            ("edge", "mirror"),
            ("antialias", "true"),
        ],
    },
    BuiltIn {
        name: "underwater",
        comment: "A steady watery wobble with a blue-green tint",
        values: &[
            ("rotation", "0"),
            ("shape", "circle"),
            ("noise", "0.022"),
            ("noise-scale", "7"),
            ("noise-speed", "1.1"),
            ("fade", "0.22"),
            ("color", "0xff0a6e8c"),
            ("edge", "mirror"),
        ],
    },
];

fn built_in(name: &CStr) -> Option<&'static BuiltIn> {
    let mut presets = BUILT_INS.iter();
    presets.find(|preset| preset.name.as_bytes() == name.to_bytes())
}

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
pub fn add_interface(type_: glib::Type) {
    let info = gobject_ffi::GInterfaceInfo {
        interface_init: Some(init),
        interface_finalize: None,
        interface_data: std::ptr::null_mut(),
    };
    let interface = gst::Preset::static_type().into_glib();
    // SAFETY: the type is being registered, and GLib copies `info`.
    unsafe { gobject_ffi::g_type_add_interface_static(type_.into_glib(), interface, &info) };
}

unsafe extern "C" fn init(table: gpointer, _: gpointer) {
    // SAFETY: GLib passes this type's own copy of the interface's default table.
    let table = unsafe { &mut *table.cast::<GstPresetInterface>() };
    if let (Some(names), Some(load), Some(meta)) =
        (table.get_preset_names, table.load_preset, table.get_meta)
    {
        FILES.get_or_init(|| FileMethods { names, load, meta });
        table.get_preset_names = Some(preset_names);
        table.load_preset = Some(load_preset);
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

extern "C" fn property_names(_: *mut GstPreset) -> *mut *mut c_char {
    let names = PROPERTIES.iter().map(|property| property.spec.name());
    let names = names.filter(|name| !MACHINE_PROPERTIES.contains(name));
    names.map(glib::GString::from).collect::<StrV>().into_raw()
}

/// A saved preset wins over a built-in one of the same name.
unsafe extern "C" fn load_preset(preset: *mut GstPreset, name: *const c_char) -> gboolean {
    // SAFETY: GStreamer calls this with a live instance and a string.
    unsafe {
        let Some(built_in) = built_in(CStr::from_ptr(name))
            .filter(|built_in| !saved_names(preset).contains(built_in.name))
        else {
            return (files().load)(preset, name);
        };
        let element: Borrowed<gst::Preset> = FromGlibPtrBorrow::from_glib_borrow(preset);
        for (property, value) in built_in.values {
            element.set_property_from_str(property, value);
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
            _ => (files().meta)(preset, name, tag, value),
        }
    }
}
