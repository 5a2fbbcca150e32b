//! What an output can hold.

use crate::container::Container;
use crate::side_data::SideData;

#[derive(Clone)]
pub struct Capabilities {
    pub(crate) container: Container,
    /// FFmpeg's name for the video's encoder. Pictures have none.
    pub(crate) encoder: String,
    /// Whether QuickTime's list of free keys takes the place of the usual tags.
    pub(crate) has_free_keys: bool,
    /// What there is to give to the video track.
    pub(crate) side_data: SideData,
    /// The indices of the other tracks that it has.
    pub(crate) tracks: Vec<usize>,
    /// What the frames lose, and the name of what takes that from them.
    pub(crate) picture_losses: (Vec<String>, String),
}

impl Capabilities {
    /// Of the container alone.
    pub(crate) fn of(container: Container) -> Self {
        Self {
            container,
            encoder: String::new(),
            has_free_keys: false,
            side_data: SideData::default(),
            tracks: Vec::new(),
            picture_losses: Default::default(),
        }
    }
}
