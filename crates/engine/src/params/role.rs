//! Whether a host warps one picture or goes between two, and the defaults that follow from that.

use super::choices::Edge;
use super::table::{Flag, PARAMS, Param, Params};

/// What a mix shows while no effect is set and no preset is named.
pub const MIX_PRESET: &str = "teleport";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// Warps one picture.
    Filter,
    /// Goes from one picture to another.
    Mix,
}

impl Role {
    pub fn params(self) -> impl Iterator<Item = &'static Param> {
        (PARAMS.iter()).filter(move |param| self == Self::Mix || !param.has(Flag::MixOnly))
    }

    /// The values that apply where neither the user nor a preset gives one.
    pub fn defaults(self) -> Params {
        let mut params = Params::default();
        if self == Self::Mix {
            (params.speed, params.edge) = (0.0, Edge::Mirror);
        }
        params
    }
}
