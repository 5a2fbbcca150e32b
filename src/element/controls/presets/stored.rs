//! GStreamer's own methods, which keep presets in a file that is named after the element's type.
//! So that all our elements share one file, a `screenwarp` stands in for the others.

use std::ffi::c_char;
use std::sync::OnceLock;

use glib::StrV;
use glib::ffi::{GFALSE, gboolean};
use gst::ffi::{GstPreset, GstPresetInterface};
use gst::prelude::*;

pub const OWNER: &str = "GstScreenWarp";

type Text = *const c_char;

/// The interface's default table.
struct Methods(GstPresetInterface);

// SAFETY: it holds only functions, and is never changed.
unsafe impl Send for Methods {}
// SAFETY: likewise.
unsafe impl Sync for Methods {}

static METHODS: OnceLock<Methods> = OnceLock::new();

/// Takes note of the default methods in `table`, and routes those that change the file through here.
pub fn adopt(table: &mut GstPresetInterface) {
    METHODS.get_or_init(|| Methods(*table));
    table.rename_preset = Some(rename);
    table.delete_preset = Some(delete);
    table.set_meta = Some(set_meta);
}

pub struct StandIn(pub glib::Object);

impl StandIn {
    pub fn new() -> Self {
        let kind = glib::Type::from_name(OWNER).expect("it is registered before the others");
        Self(glib::Object::with_type(kind))
    }

    /// `call` is given the default methods, and this as a live instance.
    fn with<T>(
        &self,
        call: impl FnOnce(&GstPresetInterface, *mut GstPreset) -> Option<T>,
    ) -> Option<T> {
        call(&METHODS.get()?.0, self.0.as_ptr().cast())
    }

    pub fn names(&self) -> StrV {
        // SAFETY: the method gives away a list of strings, or null.
        let names = self.with(|methods, own| unsafe {
            Some(StrV::from_glib_full(methods.get_preset_names?(own)))
        });
        names.unwrap_or_default()
    }

    /// # Safety
    ///
    /// The arguments are as GStreamer passes them to the interface's method.
    pub unsafe fn load(&self, name: Text) -> gboolean {
        // SAFETY: by the contract.
        self.with(|methods, own| unsafe { Some(methods.load_preset?(own, name)) })
            .unwrap_or(GFALSE)
    }

    /// # Safety
    ///
    /// As for [`Self::load`].
    pub unsafe fn save(&self, name: Text) -> gboolean {
        // SAFETY: by the contract.
        self.with(|methods, own| unsafe { Some(methods.save_preset?(own, name)) })
            .unwrap_or(GFALSE)
    }

    /// # Safety
    ///
    /// As for [`Self::load`].
    pub unsafe fn meta(&self, name: Text, tag: Text, value: *mut *mut c_char) -> gboolean {
        // SAFETY: by the contract.
        self.with(|methods, own| unsafe { Some(methods.get_meta?(own, name, tag, value)) })
            .unwrap_or(GFALSE)
    }
}

unsafe extern "C" fn rename(_: *mut GstPreset, old: Text, new: Text) -> gboolean {
    // SAFETY: the arguments are GStreamer's.
    StandIn::new()
        .with(|methods, own| unsafe { Some(methods.rename_preset?(own, old, new)) })
        .unwrap_or(GFALSE)
}

unsafe extern "C" fn delete(_: *mut GstPreset, name: Text) -> gboolean {
    // SAFETY: the arguments are GStreamer's.
    StandIn::new()
        .with(|methods, own| unsafe { Some(methods.delete_preset?(own, name)) })
        .unwrap_or(GFALSE)
}

/// The bindings have the wrong type for `value`, which is only passed on.
unsafe extern "C" fn set_meta(
    _: *mut GstPreset,
    name: Text,
    tag: Text,
    value: *mut *mut c_char,
) -> gboolean {
    // SAFETY: the arguments are GStreamer's.
    StandIn::new()
        .with(|methods, own| unsafe { Some(methods.set_meta?(own, name, tag, value)) })
        .unwrap_or(GFALSE)
}
