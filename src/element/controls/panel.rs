//! An element's settings, together with the bus and the bindings that go with them.

use std::fmt::Display;
use std::path::PathBuf;
use std::sync::{Arc, MutexGuard};

use gst::prelude::*;
use gst::subclass::prelude::*;

use super::super::log::CAT;
use super::files::File;
use super::settings::{Settings, Shared, Store, WARPING_DIALS};
use screenwarp_engine::animation::time::Speed;
use screenwarp_engine::render::{Active, Renderer};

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

    /// Checks what could not be reported when it was set. From now on, a bad value is a warning at once.
    pub fn start(self) -> Result<(), gst::ErrorMessage> {
        let warnings = std::mem::take(&mut self.lock().early_warnings);
        warnings
            .iter()
            .for_each(|warning| self.post_warning(warning));
        if let Some((_, error)) = self.lock().bad_texts.first() {
            return Err(gst::error_msg!(gst::LibraryError::Settings, ("{error}")));
        }
        let read = File::ALL
            .into_iter()
            .try_for_each(|file| self.store.read(file));
        read.map_err(|error| gst::error_msg!(gst::ResourceError::OpenRead, ("{error}")))?;
        self.lock().is_started = true;
        Ok(())
    }

    /// Likewise, for an element that has a choice of back ends.
    pub fn start_backend(self) -> Result<Renderer, gst::ErrorMessage> {
        self.start()?;
        let choice = self.lock().settings.choice.clone();
        let renderer = Renderer::new(&choice)
            .inspect_err(|_| self.stop())
            .map_err(|error| gst::error_msg!(gst::ResourceError::NotFound, ("{error}")))?;
        self.set_active(renderer.active());
        Ok(renderer)
    }

    pub fn stop(self) {
        let mut shared = self.lock();
        (shared.is_started, shared.driven_progress) = (false, None);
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

    /// `parsed` is what the text of `property` has given, and `keep` puts that into the settings.
    pub(super) fn set_text<T>(
        self,
        property: &'static str,
        parsed: Result<T, String>,
        keep: impl FnOnce(&mut Settings, T),
    ) {
        let mut shared = self.lock();
        let kept = parsed.map(|value| keep(&mut shared.settings, value));
        if kept.is_ok() {
            shared.mark(property, true);
        }
        let result = shared.judge(property, kept);
        drop(shared);
        result.unwrap_or_else(|error| self.warn_kept(error));
    }

    pub(super) fn set_path(self, file: File, path: Option<PathBuf>) {
        if self.lock().want(file, path) {
            let store = self.store.clone();
            self.element.call_async(move |element| {
                Panel {
                    element,
                    store: &store,
                }
                .read(file)
            });
        }
    }

    pub(super) fn read(self, file: File) {
        let result = self.store.read(file);
        result.unwrap_or_else(|error| self.warn_kept(error));
    }

    pub(super) fn warn_kept(self, error: impl Display) {
        let error = error.to_string();
        let stop = if error.contains('\n') { "\n" } else { ". " };
        self.post_warning(&format!("{error}{stop}The old value stays"));
    }

    /// Now, or at the start.
    pub(super) fn warn(self, warning: String) {
        let mut shared = self.lock();
        if shared.is_started {
            drop(shared);
            self.post_warning(&warning);
        } else if !shared.early_warnings.contains(&warning) {
            shared.early_warnings.push(warning);
        }
    }

    fn post_warning(self, warning: &str) {
        gst::element_warning!(self.element, gst::LibraryError::Settings, ("{warning}"));
    }
}
