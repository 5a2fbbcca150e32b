//! Presets, and their file `GstScreenWarp.prs`. Every host reads and writes it through this module.

mod key_file;
pub(super) mod preset;
mod quoting;
pub(super) mod store;

pub use preset::Preset;
pub use store::PresetStore;
