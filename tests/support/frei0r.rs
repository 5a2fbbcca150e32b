//! A bare host of frei0r plugins, written from `frei0r.h`.

use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::path::{Path, PathBuf};

use libloading::Library;

/// `name` is `screenwarp` or `screenwarpmix`.
pub fn built(name: &str) -> PathBuf {
    std::env::current_exe()
        .unwrap()
        .with_file_name(format!("libfrei0r_{name}.so"))
}

/// An instance, and the library that is unloaded with it.
pub struct Effect {
    handle: *mut c_void,
    /// Each with its name and the number of its type.
    pub params: Vec<(String, c_int)>,
    library: Library,
}

macro_rules! call {
    ($library:expr, $name:literal, $type:ty $(, $argument:expr)*) => {
        // SAFETY: the header declares the function so.
        unsafe { $library.get::<$type>($name).unwrap()($($argument),*) }
    };
}

#[repr(C)]
struct ParamInfo(*const c_char, c_int, *const c_char);

#[repr(C)]
#[derive(Default)]
struct PluginInfo([usize; 2], [c_int; 6], usize);

impl Effect {
    pub fn new(path: &Path, [width, height]: [u32; 2]) -> Self {
        // SAFETY: loading a plugin runs nothing of note.
        let (library, mut info) = (
            unsafe { Library::new(path) }.unwrap(),
            PluginInfo::default(),
        );
        call!(library, b"f0r_init", unsafe extern "C" fn() -> c_int);
        call!(
            library,
            b"f0r_get_plugin_info",
            unsafe extern "C" fn(&mut PluginInfo),
            &mut info
        );
        let params = (0..info.1[5]).map(|index| {
            let mut own = ParamInfo(std::ptr::null(), 0, std::ptr::null());
            call!(
                library,
                b"f0r_get_param_info",
                unsafe extern "C" fn(&mut ParamInfo, c_int),
                &mut own,
                index
            );
            // SAFETY: the plugin has given a string.
            (
                unsafe { CStr::from_ptr(own.0) }.to_str().unwrap().into(),
                own.1,
            )
        });
        Self {
            params: params.collect(),
            handle: call!(
                library,
                b"f0r_construct",
                unsafe extern "C" fn(u32, u32) -> *mut c_void,
                width,
                height
            ),
            library,
        }
    }

    /// `text` is a number, a text, or a colour as `#rrggbb`.
    pub fn set(&mut self, name: &str, text: &str) {
        let index = self
            .params
            .iter()
            .position(|own| own.0 == name)
            .expect(name);
        let string = CString::new(text).unwrap();
        let (pointer, number) = (string.as_ptr(), text.parse().unwrap_or(f64::NAN));
        let rgb = u32::from_str_radix(text.trim_start_matches('#'), 16).unwrap_or(0);
        let color = [16, 8, 0].map(|shift| (rgb >> shift & 255) as f32 / 255.0);
        let value: *const c_void = match self.params[index].1 {
            2 => color.as_ptr().cast(),
            4 => (&raw const pointer).cast(),
            _ => (&raw const number).cast(),
        };
        call!(
            self.library,
            b"f0r_set_param_value",
            unsafe extern "C" fn(*mut c_void, *const c_void, c_int),
            self.handle,
            value,
            index as c_int
        );
    }

    /// A filter has one of the `inputs`, and a transition two. All frames have the instance's size.
    pub fn update(&mut self, time: f64, inputs: &[&[u32]], output: &mut [u32]) {
        type Frame = *const u32;
        let (handle, output) = (self.handle, output.as_mut_ptr());
        match *inputs {
            [only] => call!(
                self.library,
                b"f0r_update",
                unsafe extern "C" fn(*mut c_void, f64, Frame, *mut u32),
                handle,
                time,
                only.as_ptr(),
                output
            ),
            _ => call!(
                self.library,
                b"f0r_update2",
                unsafe extern "C" fn(*mut c_void, f64, Frame, Frame, Frame, *mut u32),
                handle,
                time,
                inputs[0].as_ptr(),
                inputs[1].as_ptr(),
                std::ptr::null(),
                output
            ),
        }
    }
}

impl Drop for Effect {
    fn drop(&mut self) {
        call!(
            self.library,
            b"f0r_destruct",
            unsafe extern "C" fn(*mut c_void),
            self.handle
        );
        call!(self.library, b"f0r_deinit", unsafe extern "C" fn());
    }
}
