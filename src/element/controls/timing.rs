//! The settings whose times can depend on the stream's duration.

use std::sync::Arc;

use screenwarp_engine::animation::cues::Cues;
use screenwarp_engine::animation::curves::Curves;
use screenwarp_engine::animation::keyframes::{Keyframes, KeyframesError};
use screenwarp_engine::animation::time::Nanos;

#[derive(Clone, Debug, Default)]
pub struct Timing {
    pub keyframes: Option<Arc<Keyframes>>,
    /// Its tracks win over those.
    pub from_file: Option<Arc<Keyframes>>,
    pub cues: Option<Arc<Cues>>,
}

impl Timing {
    /// Whether `other` has these very values. Comparing contents could take longer than a frame.
    pub fn is(&self, other: &Self) -> bool {
        fn is_same<T>(first: &Option<Arc<T>>, second: &Option<Arc<T>>) -> bool {
            first.as_ref().map(Arc::as_ptr) == second.as_ref().map(Arc::as_ptr)
        }
        is_same(&self.keyframes, &other.keyframes)
            && is_same(&self.from_file, &other.from_file)
            && is_same(&self.cues, &other.cues)
    }

    pub fn has_cues(&self) -> bool {
        self.cues.as_ref().is_some_and(|cues| cues.are_set())
    }

    pub fn is_relative(&self) -> bool {
        self.all_keyframes()
            .any(|keyframes| keyframes.first_relative_key.is_some())
            || self
                .cues
                .as_ref()
                .is_some_and(|cues| cues.first_relative.is_some())
    }

    pub fn curves(&self, duration: Option<Nanos>) -> Result<Curves, KeyframesError> {
        Curves::new(self.all_keyframes(), duration)
    }

    pub fn listed(&self, duration: Option<Nanos>) -> Result<Vec<Nanos>, KeyframesError> {
        self.cues
            .as_ref()
            .map_or(Ok(Vec::new()), |cues| cues.positions(duration))
    }

    fn all_keyframes(&self) -> impl Iterator<Item = &Keyframes> {
        self.keyframes
            .as_deref()
            .into_iter()
            .chain(self.from_file.as_deref())
    }
}
