//! Settings, presets and animation, with no host round them.

mod cues;
mod keyframes;
mod keyframes_file;
mod player;
mod presets;
mod settings;
mod transition;
