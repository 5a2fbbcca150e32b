//! Formulas and named warps.

mod accuracy;
mod random;
mod stock;
mod text;
mod warps;

use gst::prelude::*;

use crate::support::rig::Rig;
#[cfg(feature = "gl")]
pub use warps::names;

/// A formula has spaces in it, which `properties` cannot.
fn rig(properties: &str, formula: &str, caps: &gst::Caps) -> Rig {
    let element = crate::support::rig::element(properties);
    element.set_property("formula", formula);
    Rig::around(element, caps)
}
