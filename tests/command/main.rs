//! The `screenwarp` command, run as a user would. The `ffmpeg` program makes the inputs and judges
//! the outputs. It shares its muxers with the command, so GStreamer plays the main ones too.

#[path = "../support/changelog.rs"]
mod changelog;
#[path = "../support/tools.rs"]
mod tools;

mod batch;
mod boxes;
mod captions;
mod colour;
mod control;
mod cues;
mod damage;
mod descriptions;
mod encoding;
mod field;
mod follow;
mod joined_tracks;
mod keeping;
mod live;
mod long_batches;
mod manual;
mod masks;
mod oddities;
mod page;
mod photos;
mod pictures;
mod pipes;
mod playback;
mod preparation;
mod presets;
mod process;
mod released;
mod safety;
mod sandbox;
mod settings;
mod tracks;
mod transition;
mod tune;
mod warps;
