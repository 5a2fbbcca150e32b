//! The formulas of the named warps, each parsed when it is first needed. The build checks them.

use std::sync::Arc;

use once_cell::sync::OnceCell;
use screenwarp_shaders::WARPS;

use crate::formula::Formula;
use crate::params::choices::{Enumeration, Warp};

impl Warp {
    pub fn formula(self) -> Option<&'static Arc<Formula>> {
        static PARSED: [OnceCell<Arc<Formula>>; WARPS.len()] =
            [const { OnceCell::new() }; WARPS.len()];
        let index = self.index().checked_sub(1)?;
        // It fails only if the system has no thread to give.
        let parse = || WARPS[index].formula.parse().map(Arc::new);
        PARSED[index].get_or_try_init(parse).ok()
    }
}
