//! A GLib enum type for each parameter that has choices.

use std::collections::BTreeMap;
use std::ffi::CString;
use std::sync::Mutex;

use glib::gobject_ffi::{self, GEnumValue};
use glib::translate::{IntoGlib, ToGlibPtr, from_glib, from_glib_none};
use glib::{EnumClass, ParamFlags, ParamSpec, Type};
use gst::prelude::*;
use screenwarp_engine::params::choices::Choice;

/// The type of `fade-shape` is called `GstScreenWarpFadeShape`.
pub fn class(name: &'static str, choices: &[Choice]) -> EnumClass {
    static TYPES: Mutex<BTreeMap<&str, Type>> = Mutex::new(BTreeMap::new());
    let mut types = TYPES.lock().unwrap();
    let registered = types.entry(name).or_insert_with(|| register(name, choices));
    registered.mark_as_plugin_api(gst::PluginAPIFlags::empty());
    EnumClass::with_type(*registered).expect("it is an enum")
}

fn register(name: &str, choices: &[Choice]) -> Type {
    let words = name
        .split('-')
        .map(|word| word[..1].to_uppercase() + &word[1..]);
    let mut type_name = format!("GstScreenWarp{}", String::from_iter(words));
    // An installed copy of the plugin may be in this process too.
    while Type::from_name(&type_name).is_some() {
        type_name.push('_');
    }
    let leak = |text: &str| CString::new(text).unwrap_or_default().into_raw();
    let values = (0..).zip(choices).map(|(value, choice)| GEnumValue {
        value,
        value_name: leak(choice.help),
        value_nick: leak(choice.name),
    });
    let end = GEnumValue {
        value: 0,
        value_name: std::ptr::null(),
        value_nick: std::ptr::null(),
    };
    let values = Vec::from_iter(values.chain([end])).leak();
    // SAFETY: the values last for ever, and end as GLib expects.
    unsafe {
        from_glib(gobject_ffi::g_enum_register_static(
            type_name.to_glib_none().0,
            values.as_ptr(),
        ))
    }
}

/// The bindings' builder wants to know the type at compile time.
pub fn spec(
    name: &str,
    help: &str,
    class: &EnumClass,
    default: usize,
    flags: ParamFlags,
) -> ParamSpec {
    // SAFETY: the type is an enum, and GLib copies the strings.
    unsafe {
        from_glib_none(gobject_ffi::g_param_spec_enum(
            name.to_glib_none().0,
            std::ptr::null(),
            help.to_glib_none().0,
            class.type_().into_glib(),
            default as i32,
            flags.into_glib(),
        ))
    }
}
