//! Copies a source into a padded form that is quick to read at scattered places.

mod guide;
mod halve;
pub mod padded;
pub mod texel_format;
pub mod unpack;
