//! One thing that an input has, and the list of them.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};

/// A hostile file could have a new one in every frame.
const MAX_FEATURES: usize = 1000;

/// Where a feature is stored.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Place {
    /// Anywhere: its reader has recognised it.
    Content,
    /// Of MP4, MOV, AVIF or HEIC.
    Box,
    /// Of a Matroska track.
    Element,
    /// Of a track, a packet or a frame, by FFmpeg's name.
    SideData,
    /// Unregistered user data of H.264 or HEVC, by the start of its UUID.
    Sei,
    Role,
    Tag,
    TrackTag,
    /// Of a JPEG.
    Segment,
    /// Of a PNG or WebP.
    Chunk,
    TiffTag,
    /// A namespace, and the name of a property in it.
    Xmp,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Feature {
    pub place: Place,
    pub id: String,
}

impl Place {
    pub fn with(self, id: impl Into<String>) -> Feature {
        let id = id.into();
        Feature { place: self, id }
    }
}

/// Clones share the list, which grows while a clip is read.
#[derive(Clone, Default)]
pub struct Inventory(Arc<Mutex<BTreeSet<Feature>>>);

impl Inventory {
    pub fn add(&self, features: impl IntoIterator<Item = Feature>) {
        let mut all = self.0.lock().unwrap();
        let room = MAX_FEATURES - all.len();
        all.extend(features.into_iter().take(room));
    }

    pub fn features(&self) -> BTreeSet<Feature> {
        self.0.lock().unwrap().clone()
    }
}
