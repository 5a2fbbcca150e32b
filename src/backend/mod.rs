//! Chooses between the GPU and the CPU, and falls back when the GPU cannot do a frame.

mod auto;
mod choice;
mod probe;
mod referee;
mod renderer;
#[cfg(feature = "cli")]
pub mod survey;
#[cfg(test)]
pub mod tests;
mod trial;

pub use choice::{Active, BackendError, Choice};
pub use renderer::Renderer;
#[cfg(test)]
pub use trial::Rules;
