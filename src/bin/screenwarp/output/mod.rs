//! Warping a film and writing it, with a warning for whatever cannot be kept.

pub mod destination;
mod film;
pub mod stills;

pub use film::{Film, Target};
