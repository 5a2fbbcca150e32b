//! The action signals.

use glib::subclass::Signal;
use glib::subclass::signal::SignalBuilder;
use gst::prelude::*;
use gst::subclass::prelude::*;
use screenwarp_engine::animation::AnimationEvent;

use super::properties::bytes_of;
use super::state::{Controlled, Controls};

pub fn all<T: Controlled>() -> Vec<Signal> {
    let reset = action::<T>("reset", |controls, arguments| {
        controls.reset(&bytes_of(&arguments[1]).to_string_lossy());
    });
    vec![
        action::<T>("restart", |controls, _| {
            controls.send(AnimationEvent::Restart)
        })
        .build(),
        action::<T>("trigger", |controls, _| {
            controls.send(AnimationEvent::Trigger)
        })
        .build(),
        reset.param_types([String::static_type()]).build(),
    ]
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
