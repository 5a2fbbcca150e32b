//! Draws a plan from one texture to another, in somebody else's OpenGL context.
//!
//! Every `unsafe` function here has one contract: that context is current on the calling thread.

mod copy;
mod program;
mod renderer;
mod state;
mod textures;

pub use copy::TextureRect;
pub use renderer::GlRenderer;
