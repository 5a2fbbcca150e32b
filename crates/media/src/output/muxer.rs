//! Puts packets into a file.

use std::ffi::CString;
use std::fs::File;
use std::ops::Range;

use anyhow::{Context, Result};
use ffmpeg::codec::Parameters;
use ffmpeg::format::context::{Output, StreamIo};
use ffmpeg::format::stream::Disposition;
use ffmpeg::{Rational, ffi};

use crate::container::Container;
use crate::ffmpeg_log::{check, explained};
use crate::metadata::{self, Tags};
use crate::packet::NANOSECOND;
use crate::side_data::SideData;
use crate::time::{Nanos, Rate};

const CANNOT_WRITE: &str = "cannot write the output";

pub struct Muxer {
    output: Output,
    /// By stream, in its own time base.
    last_dts: Vec<Option<i64>>,
}

impl Muxer {
    /// With no `file`, it writes to standard output.
    pub fn new(container: Container, file: Option<File>) -> Result<Self> {
        let bytes = match file {
            Some(file) => StreamIo::from_write_seek(file),
            // `std::io::stdout` would hold back what follows the last line end.
            None => StreamIo::from_write(os_pipe::dup_stdout()?),
        }?;
        let output = explained(|| {
            ffmpeg::format::output_to_stream(bytes, Some(&container.file_name()), None)
        })?;
        Ok(Self {
            output,
            last_dts: Vec::new(),
        })
    }

    /// Returns the new stream's index. The muxer is free to take another time base.
    pub fn add(
        &mut self,
        parameters: Parameters,
        time_base: Rational,
        tags: &Tags,
        roles: Disposition,
    ) -> Result<usize> {
        let mut stream = self.output.add_stream(None::<ffmpeg::Codec>)?;
        stream.set_parameters(parameters);
        stream.set_time_base(time_base);
        stream.set_metadata(tags.dictionary());
        // SAFETY: the stream is ours, and has parameters.
        unsafe {
            let raw = &mut *stream.as_mut_ptr();
            raw.disposition = roles.bits();
            raw.sample_aspect_ratio = (*raw.codecpar).sample_aspect_ratio;
        }
        self.last_dts.push(None);
        Ok(stream.index())
    }

    pub fn describe_video(&mut self, index: usize, rate: Rate, side_data: &SideData) -> Result<()> {
        let mut stream = self.output.stream_mut(index).context("no such stream")?;
        stream.set_avg_frame_rate(rate);
        side_data.add_to_stream(&mut stream)
    }

    pub fn add_chapter(&mut self, span: Range<Nanos>, title: &str) -> Result<()> {
        let (id, start) = (i64::from(self.output.nb_chapters()) + 1, span.start.max(0));
        self.output
            .add_chapter(id, NANOSECOND, start, span.end.max(start), title)?;
        Ok(())
    }

    pub fn start(&mut self, tags: &Tags, options: &str) -> Result<()> {
        self.output.set_metadata(tags.dictionary());
        let options = metadata::options(options);
        explained(|| self.output.write_header_with(options).map(drop)).context(CANNOT_WRITE)
    }

    pub fn set_option(&mut self, name: &str, value: i64) -> Result<()> {
        let (name, output) = (CString::new(name)?, &mut self.output);
        // SAFETY: a muxer has options.
        check(unsafe {
            ffi::av_opt_set_int(
                output.as_mut_ptr().cast(),
                name.as_ptr(),
                value,
                ffi::AV_OPT_SEARCH_CHILDREN,
            )
        })?;
        Ok(())
    }

    pub fn write(&mut self, index: usize, mut packet: ffmpeg::Packet) -> Result<()> {
        let time_base = self
            .output
            .stream(index)
            .context("no such stream")?
            .time_base();
        packet.rescale_ts(NANOSECOND, time_base);
        packet.set_time_base(time_base);
        // Muxers refuse times that stand still or go back, as some files have them.
        let dts = packet
            .dts()
            .or(packet.pts())
            .max(self.last_dts[index].map(|last| last + 1));
        self.last_dts[index] = dts;
        packet.set_dts(dts);
        packet.set_pts(packet.pts().max(dts));
        packet.set_stream(index);
        packet.set_position(-1);
        explained(|| packet.write_interleaved(&mut self.output)).context(CANNOT_WRITE)
    }

    pub fn finish(&mut self) -> Result<()> {
        // SAFETY: it has been started, and it has a sink.
        let finish = || unsafe {
            let output = self.output.as_mut_ptr();
            check(ffi::av_write_trailer(output))?;
            ffi::avio_flush((*output).pb);
            check((*(*output).pb).error).map(drop)
        };
        explained(finish).context(CANNOT_WRITE)
    }
}
