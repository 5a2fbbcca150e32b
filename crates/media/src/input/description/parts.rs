//! The parts of a description, whatever the container.

use std::collections::HashMap;

use crate::features::Feature;
use crate::video::Crop;

#[derive(Default)]
pub struct Description {
    /// Those of the whole file.
    pub features: Vec<Feature>,
    /// By a track's id in MP4, and by its index in Matroska.
    pub tracks: HashMap<usize, TrackDescription>,
}

impl Description {
    /// For one that was read from only the start of a file, whose end is then no trailer.
    pub fn of_start(mut self) -> Self {
        self.features.retain(|feature| feature.id != "trailer");
        self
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
