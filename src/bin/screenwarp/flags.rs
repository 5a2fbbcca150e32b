//! The flags that several subcommands share.

use std::io::IsTerminal;
use std::path::Path;

use anyhow::Result;
use clap::Args;
use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use screenwarp_media::time::{self, Nanos, Rate, SECOND};
use screenwarp_media::{
    Codec, Container, EncodeOptions, InputOptions, Look, Output, Size, Target, Trim, VideoFormat,
    usage,
};

pub const QUALITY: u8 = 80;

#[derive(Args, Clone, Copy)]
pub struct Encoding {
    /// Video codec [default: the input's, if it keeps everything at a usable speed]
    #[arg(long, ignore_case = true, value_parser = codec())]
    pub codec: Option<Codec>,
    /// Constant quality, from 0 to 100; the default looks like the source
    #[arg(long, default_value_t = QUALITY, value_parser = clap::value_parser!(u8).range(..=100))]
    pub quality: u8,
}

fn codec() -> impl TypedValueParser<Value = Codec> {
    let values = Codec::NAMES.map(|(_, names)| PossibleValue::new(names[0]).aliases(&names[1..]));
    PossibleValuesParser::new(values).try_map(|name| {
        let mut codecs = Codec::NAMES.into_iter();
        let found = codecs.find(|(_, names)| names.contains(&name.to_lowercase().as_str()));
        found.map(|(codec, _)| codec).ok_or("it is not a codec")
    })
}

impl Encoding {
    pub fn output(self, target: Target, container: Container, force: bool) -> Result<Output> {
        if let Some(codec) = self
            .codec
            .filter(|codec| container.is_movie() && !codec.fits(container))
        {
            return Err(usage!("{container} cannot hold {codec}"));
        }
        let encoding = EncodeOptions {
            container,
            codec: self.codec,
            quality: self.quality,
            is_live: false,
        };
        Ok(Output {
            target,
            encoding,
            force,
        })
    }
}

#[derive(Args, Clone, Copy)]
pub struct Results {
    /// Replace outputs that exist (never an input)
    #[arg(long)]
    pub force: bool,
    /// Print one line of JSON for each file
    #[arg(long)]
    pub json: bool,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum PipeFormat {
    /// Raw frames alone
    Y4m,
    /// Raw frames, with audio and alpha
    Nut,
    /// Lossless FFV1, with all else that Matroska holds
    #[value(alias = "mkv")]
    Matroska,
}

/// How a video is written to standard output.
#[derive(Args, Clone, Copy)]
pub struct Piping {
    /// What `-o -` writes to standard output [default: y4m]
    #[arg(long, ignore_case = true)]
    format: Option<PipeFormat>,
}

impl Piping {
    /// `output` is what `-o` names. Returns whether that is standard output.
    pub fn check(self, output: Option<&Path>) -> Result<bool> {
        let is_piped = output == Some(Path::new("-"));
        let mistake = if !is_piped && self.format.is_some() {
            "--format is for -o -; a file's extension picks its container"
        } else if is_piped && std::io::stdout().is_terminal() {
            "standard output is a terminal; pipe it to a program, or name a file with -o"
        } else {
            return Ok(is_piped);
        };
        Err(usage!("{mistake}"))
    }

    pub fn output(self, mut encoding: Encoding) -> Result<Output> {
        let (container, default) = match self.format {
            None | Some(PipeFormat::Y4m) => (Container::Y4m, Codec::Raw),
            Some(PipeFormat::Nut) => (Container::Nut, Codec::Raw),
            Some(PipeFormat::Matroska) => (Container::Mkv, Codec::Ffv1),
        };
        encoding.codec = encoding.codec.or(Some(default));
        encoding.output(Target::StandardOutput, container, false)
    }
}

/// How a video is written, to a file or to standard output.
#[derive(Args, Clone, Copy)]
pub struct OutputFlags {
    #[command(flatten)]
    piping: Piping,
    #[command(flatten)]
    pub results: Results,
    #[command(flatten)]
    encoding: Encoding,
}

impl OutputFlags {
    /// `output` is what `-o` names.
    pub fn check(self, output: Option<&Path>) -> Result<()> {
        match self.piping.check(output)? && self.results.json {
            true => Err(usage!("--json cannot share standard output with the video")),
            false => Ok(()),
        }
    }

    pub fn output(self, name: &Path, target: Target) -> Result<Output> {
        match target {
            Target::StandardOutput => self.piping.output(self.encoding),
            _ => (self.encoding).output(target, Container::of_output(name)?, self.results.force),
        }
    }
}

/// What is done to an input before the warp.
#[derive(Args, Clone)]
pub struct Preparation {
    /// Take only this part, with times as in keyframes; TO is not included, and either can be left out
    #[arg(long, value_name = "FROM..TO")]
    trim: Option<Trim>,
    /// Scale to 640x or x360, or fit into 640x360 with borders
    #[arg(long, value_name = "WIDTHxHEIGHT", value_parser = size)]
    size: Option<Size>,
    /// Frames a second, such as 15, 29.97 or 30000/1001
    #[arg(long, value_name = "RATE", value_parser = frame_rate)]
    fps: Option<Rate>,
    /// Take %d or %04d in a name for the number of each picture of a sequence
    #[arg(long)]
    pub sequence: bool,
}

impl Preparation {
    pub fn options(&self, look: &Look, still_duration: Option<Nanos>) -> InputOptions {
        InputOptions {
            trim: self.trim,
            size: self.size,
            rate: self.fps,
            still_duration,
            keeps_profile: false,
            counts_frames: look.counts_frames(),
        }
    }
}

pub fn size(text: &str) -> Result<Size, String> {
    const HINT: &str = "expected a size such as 640x, x360 or 640x360";
    let (width, height) = text.split_once(['x', 'X', '×']).unwrap_or((text, ""));
    let side = |text: &str| match text.trim() {
        "" => Ok(None),
        text => text
            .parse()
            .ok()
            .filter(|&side| side > 0)
            .map(Some)
            .ok_or(HINT),
    };
    let sides = Some([side(width)?, side(height)?])
        .filter(|sides| *sides != [None; 2])
        .ok_or(HINT)?;
    VideoFormat::check_size(sides.map(|side| side.unwrap_or(1)))
        .map_err(|error| error.to_string())?;
    Ok(sides)
}

fn frame_rate(text: &str) -> Result<Rate, &'static str> {
    let (frames, seconds) = text.split_once('/').unwrap_or((text, "1"));
    let number = |text: &str| text.trim().parse::<f64>().ok();
    let rate = number(frames)
        .zip(number(seconds))
        .map(|(frames, seconds)| frames / seconds);
    let rate = rate.filter(|rate| (0.001..1000.0).contains(rate));
    let rate =
        rate.ok_or("expected a rate from 0.001 to below 1000, such as 15, 29.97 or 30000/1001")?;
    // Television's rates are known by their rounded values.
    let television = [24, 30, 48, 60, 120]
        .into_iter()
        .find(|&whole| (f64::from(whole) / 1.001 - rate).abs() < 0.005);
    let exact = time::rate((rate * 3000.0).round() as i32, 3000);
    Ok(television.map_or(exact, |whole| time::rate(1000 * whole, 1001)))
}

/// A point in time, as seconds with an optional `s`.
pub fn seconds(text: &str) -> Result<Nanos, String> {
    let seconds = text.trim().trim_end_matches('s').parse().ok();
    let seconds = seconds.filter(|seconds| (0.0..1e8).contains(seconds));
    let time = seconds.map(|seconds: f64| (seconds * SECOND as f64).round() as Nanos);
    time.ok_or_else(|| "expected a number of seconds, such as 1.5".into())
}

pub fn duration(text: &str) -> Result<Nanos, String> {
    let duration = Some(seconds(text)?).filter(|&duration| duration > 0);
    duration.ok_or_else(|| "it must be more than 0".into())
}
