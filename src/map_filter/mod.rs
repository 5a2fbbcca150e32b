//! The `screenwarpmap` element.

mod imp;
mod side_frame;
mod side_input;
mod side_queue;

pub use imp::ScreenWarpMap;
