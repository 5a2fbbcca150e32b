//! The `screenwarpmix` element.

mod convert;
mod imp;
mod negotiation;
mod offsets;
mod pad;
mod range;
mod stream;

pub use imp::ScreenWarpMix;
