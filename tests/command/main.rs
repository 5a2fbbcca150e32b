//! The `screenwarp` command, run as a user would. FFmpeg makes the inputs and judges the outputs,
//! as it shares no code with the muxers under test.

#[path = "../support/tools.rs"]
mod tools;

mod batch;
mod encoding;
mod keeping;
mod live;
mod manual;
mod pictures;
mod safety;
mod settings;
mod tracks;
mod transition;
mod workshop;
