//! Finds the fewest values that give a look.

use super::settings::{PRESET, Settings};
use super::table::Param;
use super::value::Value;

impl Settings {
    /// What the user has set, in the order of the table, without the values that change nothing.
    /// `has_own_default` is for a host that shows something else while no effect is set.
    pub fn fewest_values(&self, has_own_default: bool) -> Vec<(&'static Param, Value)> {
        let (mut fewest, params) = (self.clone(), Vec::from_iter(self.role().params()));
        // Leaving one out can make another needless, as with the default preset of a mix.
        for param in params
            .repeat(2)
            .into_iter()
            .filter(|param| self.is_set(param))
        {
            let mut without = fewest.clone();
            without.reset(param);
            let falls_back = without.is_default_effect() && !self.is_default_effect();
            if without.draws_as(self) && !(has_own_default && falls_back) {
                fewest = without;
            }
        }
        let kept = self.role().params().filter(|param| fewest.is_set(param));
        kept.map(|param| (param, self.get(param))).collect()
    }

    fn draws_as(&self, other: &Self) -> bool {
        let mut params = self.role().params().filter(|&param| param != PRESET);
        params.all(|param| self.get(param) == other.get(param))
            && self.preset().map(|loaded| &loaded.stored)
                == other.preset().map(|loaded| &loaded.stored)
            && self
                .role()
                .params()
                .all(|param| self.has_track(param) == other.has_track(param))
    }
}
