//! frei0r's C interface, version 1. No panic gets past it.
//!
//! The `unsafe` functions rely on what `frei0r.h` asks of a host: a handle comes from [`construct`] and is used by one thread at
//! a time, a value has its control's type, and a frame has the instance's size.

#![allow(clippy::missing_safety_doc)]

use std::borrow::Cow;
use std::ffi::{CStr, c_char, c_int, c_uint, c_void};
use std::io::Write;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Mutex, PoisonError};

use screenwarp_engine::params::Role;

use crate::instance::{Instance, PIXEL_BYTES};
use crate::plugin::{ControlValue, Plugin};

const TYPE_FILTER: c_int = 0;
const TYPE_MIXER2: c_int = 2;
const COLOR_MODEL_RGBA8888: c_int = 1;

/// How many errors are remembered, so that each is printed once, whichever of a host's instances meets it.
const MAX_REPORTS: usize = 64;

#[repr(C)]
pub struct PluginInfo {
    name: *const c_char,
    author: *const c_char,
    plugin_type: c_int,
    color_model: c_int,
    frei0r_version: c_int,
    major_version: c_int,
    minor_version: c_int,
    num_params: c_int,
    explanation: *const c_char,
}

#[repr(C)]
pub struct ParamInfo {
    name: *const c_char,
    kind: c_int,
    explanation: *const c_char,
}

/// Defines the symbols that a host looks for.
#[macro_export]
macro_rules! export {
    ($plugin:ident) => {
        use std::ffi::{c_int, c_uint, c_void};
        use $crate::abi::{self, ParamInfo, PluginInfo};

        $crate::export! {
            f0r_init() -> c_int => abi::init();
            f0r_deinit() => ();
            f0r_get_plugin_info(info: *mut PluginInfo) => unsafe { abi::plugin_info(&$crate::$plugin, info) };
            f0r_get_param_info(info: *mut ParamInfo, index: c_int) => unsafe { abi::param_info(&$crate::$plugin, info, index) };
            f0r_construct(width: c_uint, height: c_uint) -> *mut c_void => abi::construct(&$crate::$plugin, [width, height]);
            f0r_destruct(handle: *mut c_void) => unsafe { abi::destruct(handle) };
            f0r_set_param_value(handle: *mut c_void, value: *const c_void, index: c_int) => unsafe { abi::set(handle, value, index) };
            f0r_get_param_value(handle: *mut c_void, value: *mut c_void, index: c_int) => unsafe { abi::get(handle, value, index) };
            f0r_update(handle: *mut c_void, time: f64, input: *const u8, output: *mut u8)
                => unsafe { abi::update(handle, time, [input; 2], output) };
            f0r_update2(handle: *mut c_void, time: f64, first: *const u8, second: *const u8, _third: *const u8, output: *mut u8)
                => unsafe { abi::update(handle, time, [first, second], output) };
        }
    };
    ($($name:ident($($argument:ident: $type:ty),*) $(-> $result:ty)? => $body:expr;)*) => {$(
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name($($argument: $type),*) $(-> $result)? {
            $body
        }
    )*};
}

/// Keeps the library loaded for good. A host unloads it while helper threads and drivers still run its code.
pub fn init() -> c_int {
    #[cfg(unix)]
    // SAFETY: `dladdr` fills the struct, whose name then lives as long as the library.
    unsafe {
        let mut own: libc::Dl_info = std::mem::zeroed();
        if libc::dladdr(init as *const c_void, &mut own) != 0 {
            libc::dlopen(
                own.dli_fname,
                libc::RTLD_NOW | libc::RTLD_NOLOAD | libc::RTLD_NODELETE,
            );
        }
    }
    1
}

pub unsafe fn plugin_info(plugin: &Plugin, info: *mut PluginInfo) {
    let filled = PluginInfo {
        name: plugin.name.as_ptr(),
        author: c"The screenwarp authors".as_ptr(),
        plugin_type: if plugin.role == Role::Mix {
            TYPE_MIXER2
        } else {
            TYPE_FILTER
        },
        color_model: COLOR_MODEL_RGBA8888,
        frei0r_version: 1,
        major_version: env!("CARGO_PKG_VERSION_MAJOR").parse().unwrap_or(0),
        minor_version: env!("CARGO_PKG_VERSION_MINOR").parse().unwrap_or(0),
        num_params: plugin.controls.len() as c_int,
        explanation: plugin.help.as_ptr(),
    };
    // SAFETY: see the module.
    unsafe { info.write(filled) }
}

pub unsafe fn param_info(plugin: &Plugin, info: *mut ParamInfo, index: c_int) {
    if let Some(control) = plugin.controls.get(index as usize) {
        let kind = match control.default {
            ControlValue::Switch(_) => 0,
            ControlValue::Number(_) => 1,
            ControlValue::Color(_) => 2,
            ControlValue::Text(_) => 4,
        };
        let (name, explanation) = (control.name.as_ptr(), control.help.as_ptr());
        // SAFETY: see the module.
        unsafe {
            info.write(ParamInfo {
                name,
                kind,
                explanation,
            })
        }
    }
}

pub fn construct(plugin: &'static Plugin, size: [c_uint; 2]) -> *mut c_void {
    let instance = catch_unwind(AssertUnwindSafe(|| {
        Instance::new(plugin, size.map(|side| side as usize))
    }));
    (instance.ok().flatten()).map_or(std::ptr::null_mut(), |made| {
        Box::into_raw(made.into()).cast()
    })
}

pub unsafe fn destruct(handle: *mut c_void) {
    if !handle.is_null() {
        // SAFETY: see the module. A panic has been printed already.
        let _ = catch_unwind(AssertUnwindSafe(|| {
            drop(unsafe { Box::from_raw(handle.cast::<Instance>()) })
        }));
    }
}

pub unsafe fn set(handle: *mut c_void, value: *const c_void, index: c_int) {
    // SAFETY: see the module.
    unsafe {
        let Some(instance) = handle.cast::<Instance>().as_mut() else {
            return;
        };
        let input = match instance
            .control(index as usize)
            .filter(|_| !value.is_null())
        {
            None => return,
            Some(ControlValue::Switch(_)) => {
                ControlValue::Switch((*value.cast::<f64>() >= 0.5).into())
            }
            Some(ControlValue::Number(_)) => ControlValue::Number(*value.cast()),
            Some(ControlValue::Color(_)) => ControlValue::Color(
                (*value.cast::<[f32; 3]>()).map(|share| (255.0 * share).round() as u8),
            ),
            Some(ControlValue::Text(old)) => match (*value.cast::<*const c_char>())
                .as_ref()
                .map_or(c"", |start| CStr::from_ptr(start))
            {
                text if text == old.as_c_str() => return,
                text => ControlValue::Text(text.into()),
            },
        };
        instance.set(index as usize, input);
    }
}

pub unsafe fn get(handle: *mut c_void, value: *mut c_void, index: c_int) {
    // SAFETY: see the module. A text lives until it is set again.
    unsafe {
        match handle
            .cast::<Instance>()
            .as_ref()
            .and_then(|locked| locked.control(index as usize))
        {
            Some(ControlValue::Switch(number) | ControlValue::Number(number)) => {
                value.cast::<f64>().write(*number)
            }
            Some(ControlValue::Color(codes)) => value
                .cast::<[f32; 3]>()
                .write(codes.map(|code| f32::from(code) / 255.0)),
            Some(ControlValue::Text(text)) => value.cast::<*const c_char>().write(text.as_ptr()),
            None => {}
        }
    }
}

/// After an error, the output is the first input.
pub unsafe fn update(handle: *mut c_void, time: f64, inputs: [*const u8; 2], output: *mut u8) {
    // SAFETY: see the module.
    let Some(instance) = (unsafe { handle.cast::<Instance>().as_mut() }) else {
        return;
    };
    let length = instance.size[0] * instance.size[1] * PIXEL_BYTES;
    if length == 0 || inputs[0].is_null() || output.is_null() {
        return;
    }
    let [first, second] = inputs.map(|input| {
        let input = if input.is_null() { inputs[0] } else { input };
        // SAFETY: see the module. An input that is the output too is copied before anything writes to it.
        let bytes = unsafe { std::slice::from_raw_parts(input, length) };
        if input == output {
            Cow::Owned(bytes.into())
        } else {
            Cow::Borrowed(bytes)
        }
    });
    // SAFETY: as above.
    let target = unsafe { std::slice::from_raw_parts_mut(output, length) };
    let result = catch_unwind(AssertUnwindSafe(|| {
        let count = 1 + usize::from(instance.plugin.role == Role::Mix);
        instance.draw(time, &[&first[..], &second][..count], target)
    }));
    if let Err(error) = result.unwrap_or_else(|_| Err(screenwarp_engine::PANIC_MESSAGE.into())) {
        target.copy_from_slice(&first);
        report(instance.plugin, &error.to_string());
    }
}

fn report(plugin: &Plugin, error: &str) {
    static REPORTED: Mutex<Vec<String>> = Mutex::new(Vec::new());
    let (name, cause) = (
        plugin.name.to_string_lossy(),
        error.lines().next().unwrap_or_default(),
    );
    let line = format!("{name}: {cause}. The picture passes through\n");
    let mut reported = REPORTED.lock().unwrap_or_else(PoisonError::into_inner);
    if !reported.contains(&line) {
        // The host may have closed it.
        let _ = std::io::stderr().write_all(line.as_bytes());
        reported.insert(0, line);
        reported.truncate(MAX_REPORTS);
    }
}
