//! The parameters.

pub mod choices;
pub mod table;
