//! The parameters: one table of them, the settings that a user has made, and presets.

pub mod choices;
mod error;
mod files;
mod flatten;
pub mod presets;
mod role;
mod setting;
pub mod settings;
mod shortest;
pub mod table;
pub mod value;

pub use error::SettingsError;
pub use files::Reuse;
pub use role::{MIX_PRESET, Role};
pub use setting::Setting;
pub use settings::Settings;
pub use table::{Flag, Group, PARAMS, Param, Params};
pub use value::{Kind, Syntax, Value};
