//! Pictures in memory: formats, layouts and colours. Nothing here knows an effect.

pub mod axes;
pub mod axis_map;
pub mod color;
pub mod component;
pub mod format;
pub mod frame;
pub mod hdr;
pub mod image;
pub mod layout;
pub mod luma;
