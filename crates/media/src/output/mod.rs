//! Writing files, with a warning for whatever they cannot keep.

mod codec;
mod codec_choice;
mod contact_sheet;
pub mod destination;
mod encoder;
mod gif;
mod movie;
mod muxer;
mod render_job;
mod stills;
mod subtitles;
mod target;
mod track_writer;

pub use codec::{Codec, EncodeOptions};
pub use contact_sheet::ContactSheet;
pub use movie::Movie;
pub use render_job::RenderJob;
pub use target::{Output, Target};
