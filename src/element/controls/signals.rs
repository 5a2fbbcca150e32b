//! The action signals.

use glib::subclass::Signal;
use gst::subclass::prelude::*;

use super::panel::Controlled;

pub fn all<T: Controlled>() -> Vec<Signal> {
    let restart = Signal::builder("restart")
        .action()
        .class_handler(|arguments| {
            let element = arguments[0].get::<glib::Object>().ok()?;
            let element = glib::object::Cast::dynamic_cast::<T::Type>(element).ok()?;
            T::from_obj(&element).store().lock().restart = true;
            None
        });
    vec![restart.build()]
}
