//! What every element offers its user: the engine's parameters as properties, signals and presets.
//! Nothing here knows a pad or a base class.

mod animation;
mod enums;
mod object;
pub mod presets;
mod properties;
pub mod signals;
mod state;

pub use animation::{BufferAnimator, frame_time};
pub(crate) use object::controlled_object;
pub use properties::Properties;
pub use state::{Controlled, Controls, SharedState};
