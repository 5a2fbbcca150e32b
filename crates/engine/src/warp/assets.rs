//! What the texts and files of the settings have been made into.

use std::sync::Arc;

use super::map::DisplacementMap;
use super::program::Program;

#[derive(Clone, Debug, Default)]
pub struct Assets {
    /// Made of the named warp and the formula.
    pub program: Option<Arc<Program>>,
    pub map: Option<Arc<DisplacementMap>>,
}
