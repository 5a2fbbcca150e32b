//! What any element that warps offers its user: properties, signals and presets. They know no pad
//! and no base class.

mod animation;
mod enums;
mod files;
mod maps;
mod object;
mod panel;
pub mod presets;
pub mod properties;
mod settings;
mod shot;
pub mod signals;
mod table;
mod timing;

pub use animation::Animation;
pub(crate) use object::controlled_object;
pub use panel::{Controlled, Panel};
pub use settings::Store;
pub use table::Table;
