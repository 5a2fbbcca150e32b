//! Keeps the masks and maps that have been made of one picture, so that each is made only once.

use std::sync::Arc;

use once_cell::sync::OnceCell;

use super::map::Map;
use super::mask::Mask;
use super::pixels::Pixels;
use crate::params::choices::{Enumeration, MapType, MaskChannel};

/// Each method takes a function, `read`, which must call its argument on the picture's pixels.
#[derive(Clone, Debug, Default)]
pub struct RasterCache {
    /// That of the picture, or in a video that of the first frame.
    pub has_transparency: bool,
    /// Of its luma, and of its alpha.
    masks: [OnceCell<Arc<Mask>>; 2],
    /// By [`MapType`].
    maps: [OnceCell<Arc<Map>>; 2],
}

impl RasterCache {
    pub fn new(has_transparency: bool) -> Self {
        Self {
            has_transparency,
            ..Self::default()
        }
    }

    pub fn mask<E>(
        &self,
        channel: MaskChannel,
        read: impl FnOnce(&dyn Fn(&Pixels) -> Mask) -> Result<Mask, E>,
    ) -> Result<Arc<Mask>, E> {
        let takes_alpha =
            channel == MaskChannel::Alpha || channel == MaskChannel::Auto && self.has_transparency;
        let make = || read(&|pixels| Mask::new(pixels, takes_alpha)).map(Arc::new);
        (self.masks[usize::from(takes_alpha)].get_or_try_init(make)).cloned()
    }

    pub fn map<E>(
        &self,
        kind: MapType,
        read: impl FnOnce(&dyn Fn(&Pixels) -> Map) -> Result<Map, E>,
    ) -> Result<Arc<Map>, E> {
        let make = || read(&|pixels| Map::new(pixels, kind)).map(Arc::new);
        self.maps[kind.index()].get_or_try_init(make).cloned()
    }
}
