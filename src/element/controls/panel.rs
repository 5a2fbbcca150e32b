//! An element's settings, together with the bus and the bindings that go with them.

use std::fmt::Display;
use std::path::PathBuf;
use std::sync::{Arc, MutexGuard};

use gst::prelude::*;
use gst::subclass::prelude::*;

use super::super::log::CAT;
use super::settings::{Settings, Shared, Store, WARPING_DIALS};
use crate::backend::Active;
use crate::time::timeline::Speed;

pub const ACTIVE_BACKEND: &str = "active-backend";

/// All that an element must do to get the controls.
pub trait Controlled: ElementImpl {
    fn store(&self) -> &Arc<Store>;

    fn with_panel<T>(&self, work: impl FnOnce(Panel) -> T) -> T {
        let (element, store) = (self.obj(), self.store());
        work(Panel {
            element: element.upcast_ref(),
            store,
        })
    }
}

#[derive(Clone, Copy)]
pub struct Panel<'a> {
    pub element: &'a gst::Element,
    store: &'a Arc<Store>,
}

impl<'a> Panel<'a> {
    pub(super) fn lock(self) -> MutexGuard<'a, Shared> {
        self.store.lock()
    }

    /// Checks what could not be reported when it was set.
    pub fn prepare(self) -> Result<Settings, gst::ErrorMessage> {
        if let Some(error) = &self.lock().bad_keyframes {
            return Err(gst::error_msg!(gst::LibraryError::Settings, ("{error}")));
        }
        let decoded = self.store.decode_map();
        decoded.map_err(|error| gst::error_msg!(gst::ResourceError::OpenRead, ("{error}")))?;
        Ok(self.lock().settings.clone())
    }

    /// While it is started, a bad value is a warning at once.
    pub fn set_started(self, is_started: bool) {
        self.lock().is_started = is_started;
    }

    /// To be called with no lock held, as the notification runs the application's code.
    pub fn set_active(self, active: Active) {
        let before = self.lock().active.replace(active);
        if before != Some(active) {
            gst::info!(CAT, obj = self.element, "Warping on the {active}");
            self.element.notify(ACTIVE_BACKEND);
        }
    }

    /// Applies control bindings. To be called with no lock held, as it sets properties.
    pub fn sync(self, buffer: &gst::BufferRef, segment: &gst::Segment) {
        let segment = segment.downcast_ref::<gst::ClockTime>();
        if let Some(time) = segment.and_then(|segment| segment.to_stream_time(buffer.pts())) {
            // It fails for a source with no value yet, which leaves the property as it is.
            let _ = self.element.sync_values(time);
        }
    }

    pub(super) fn has_bound_warp(self) -> bool {
        // The look-up by name allocates.
        self.element.has_active_control_bindings()
            && WARPING_DIALS
                .iter()
                .any(|name| self.element.control_binding(name).is_some())
    }

    pub(super) fn speed(self) -> Speed {
        let has_bound_warp = self.has_bound_warp();
        self.lock().settings.speed(has_bound_warp)
    }

    pub(super) fn set_keyframes(self, text: &str) {
        let parsed = text.parse();
        let result = self.lock().set_keyframes(parsed);
        result.unwrap_or_else(|error| self.warn_kept(error));
    }

    pub(super) fn set_map(self, path: Option<PathBuf>) {
        if self.lock().want_map(path) {
            let store = self.store.clone();
            self.element.call_async(move |element| {
                Panel {
                    element,
                    store: &store,
                }
                .decode_map()
            });
        }
    }

    pub(super) fn decode_map(self) {
        let result = self.store.decode_map();
        result.unwrap_or_else(|error| self.warn_kept(error));
    }

    pub(super) fn warn_kept(self, error: impl Display) {
        let domain = gst::LibraryError::Settings;
        gst::element_warning!(self.element, domain, ("{error}. The old value stays"));
    }
}
