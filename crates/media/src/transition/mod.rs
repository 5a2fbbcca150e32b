//! Joining clips, each to the next through a transition.

mod edit_list;
mod pairing;
mod player;
mod sequencer;

pub use edit_list::EditList;
pub use sequencer::Sequencer;
