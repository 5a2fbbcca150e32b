//! Writing files, with a warning for whatever they cannot keep.

mod animated_png;
mod codec;
mod codec_choice;
mod comparison;
mod contact_sheet;
pub mod destination;
mod encoder;
mod gif;
mod movie;
mod muxer;
mod picture_file;
mod render_job;
mod stills;
pub(crate) mod subtitles;
mod target;
mod track_writer;

pub use codec::{Codec, EncodeOptions};
pub use contact_sheet::ContactSheet;
pub use movie::Movie;
pub use render_job::RenderJob;
pub use target::{Output, Target};
