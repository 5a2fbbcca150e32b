//! The action signals.

use glib::subclass::Signal;
use glib::subclass::signal::SignalBuilder;
use gst::prelude::*;
use gst::subclass::prelude::*;
use screenwarp_engine::animation::AnimationEvent;
use screenwarp_engine::animation::time::from_seconds;

use super::properties::bytes_of;
use super::state::{Controlled, Controls};

pub fn all<T: Controlled>(own: impl IntoIterator<Item = Signal>) -> Vec<Signal> {
    let reset = action::<T>("reset", |controls, arguments| {
        controls.reset(&bytes_of(&arguments[1]).to_string_lossy());
    });
    let shared = [
        action::<T>("restart", |controls, _| {
            controls.send(AnimationEvent::Restart)
        })
        .build(),
        action::<T>("trigger", |controls, _| {
            controls.send(AnimationEvent::Trigger)
        })
        .build(),
        reset.param_types([String::static_type()]).build(),
    ];
    shared.into_iter().chain(own).collect()
}

/// It takes the seconds in which the picture is to dissolve from the present settings to the next.
pub fn crossfade<T: Controlled>() -> Signal {
    let signal = action::<T>("crossfade", |controls, arguments| {
        let seconds = arguments[1].get().unwrap_or(0.0);
        controls.lock().crossfade = Some(from_seconds(seconds)).filter(|&length| length > 0);
    });
    signal.param_types([f64::static_type()]).build()
}

/// The first of the arguments is the element.
fn action<T: Controlled>(name: &str, act: fn(Controls, &[glib::Value])) -> SignalBuilder {
    Signal::builder(name)
        .action()
        .class_handler(move |arguments| {
            let element = arguments[0].get::<glib::Object>().ok()?;
            let element = element.dynamic_cast::<T::Type>().ok()?;
            T::from_obj(&element).with_controls(|controls| act(controls, arguments));
            None
        })
}
