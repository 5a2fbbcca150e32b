//! The parts of a description, whatever the container.

use std::collections::HashMap;

use crate::features::{Feature, Place};
use crate::video::Crop;

#[derive(Default)]
pub struct Description {
    /// Those of the whole file.
    pub features: Vec<Feature>,
    /// Whether something follows its last box.
    pub has_trailer: bool,
    /// By a track's id in MP4, and by its index in Matroska.
    pub tracks: HashMap<usize, TrackDescription>,
}

impl Description {
    pub fn file_features(&self) -> impl Iterator<Item = Feature> {
        let trailer = self.has_trailer.then(|| Place::Content.with("trailer"));
        self.features.iter().cloned().chain(trailer)
    }
}

#[derive(Clone, Default)]
pub struct TrackDescription {
    pub features: Vec<Feature>,
    pub crop: Option<Crop>,
    pub title: Option<String>,
    /// QuickTime's.
    pub gamma: Option<f64>,
    /// Whether it describes more than one format.
    pub has_changes: bool,
}
