//! Rounds filtered values to codes, and writes them to the frame.

pub mod pack;
pub mod store;
