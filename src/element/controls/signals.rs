//! The action signals.

use glib::subclass::Signal;
use gst::subclass::prelude::*;

use super::panel::Controlled;
use super::settings::Orders;

pub fn all<T: Controlled>() -> Vec<Signal> {
    vec![
        action::<T>("restart", |orders| &mut orders.restart),
        action::<T>("trigger", |orders| &mut orders.trigger),
    ]
}

fn action<T: Controlled>(name: &str, order: fn(&mut Orders) -> &mut bool) -> Signal {
    let signal = Signal::builder(name)
        .action()
        .class_handler(move |arguments| {
            let element = arguments[0].get::<glib::Object>().ok()?;
            let element = glib::object::Cast::dynamic_cast::<T::Type>(element).ok()?;
            *order(&mut T::from_obj(&element).store().lock().orders) = true;
            None
        });
    signal.build()
}
