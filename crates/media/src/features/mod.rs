//! All that an input has besides its frames and packets, and which of it an output keeps.
//!
//! Readers list whatever they find, known or not. The table says what is carried, and the
//! comparison names the rest.

mod capabilities;
pub mod feature;
mod losses;
mod table;

pub use capabilities::Capabilities;
pub use feature::{Feature, Inventory, Place};
pub use losses::Losses;
pub use table::{CAPTIONS, Handling};
