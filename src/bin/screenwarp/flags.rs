//! The flags that several subcommands share.

use std::io::IsTerminal;
use std::path::Path;

use anyhow::Result;
use clap::Args;

use crate::input::{Size, Trim, Wishes};
use crate::media::{Codec, Container, Recipe, Shape};
use crate::time::{Nanos, Rate, SECOND};
use crate::usage::usage;

#[derive(Args, Clone, Copy)]
pub struct Encoding {
    /// Video codec [default: the input's, if it keeps everything at a usable speed]
    #[arg(long, ignore_case = true)]
    pub codec: Option<Codec>,
    /// Constant quality, from 0 to 100; the default looks like the source
    #[arg(long, default_value_t = 80, value_parser = clap::value_parser!(u8).range(..=100))]
    pub quality: u8,
}

impl Encoding {
    pub fn recipe(self, container: Container) -> Recipe {
        Recipe {
            container,
            codec: self.codec,
            quality: self.quality,
            is_live: false,
        }
    }

    /// For an output that the user has named, so that a misfit is bad usage.
    pub fn checked_recipe(self, container: Container) -> Result<Recipe> {
        let codec = self.codec.filter(|_| container.is_movie());
        let fit = codec.map_or(Ok(()), |codec| codec.check_fit(container));
        fit.map_err(|error| usage!("{error}"))?;
        Ok(self.recipe(container))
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
    /// Raw frames, with sound and alpha
    Nut,
    /// Lossless FFV1, with all else that Matroska holds
    #[value(alias = "mkv")]
    Matroska,
}

#[derive(Args, Clone, Copy)]
pub struct Piping {
    /// What `-o -` writes to standard output [default: y4m]
    #[arg(long, ignore_case = true)]
    format: Option<PipeFormat>,
}

impl Piping {
    /// `None` unless `output` is standard output.
    pub fn recipe(
        self,
        output: Option<&Path>,
        encoding: Encoding,
        results: Results,
    ) -> Result<Option<Recipe>> {
        if output != Some(Path::new("-")) {
            return match self.format {
                Some(_) => Err(usage!(
                    "--format is for -o -; a file's ending picks its container"
                )),
                None => Ok(None),
            };
        }
        if results.json {
            return Err(usage!("--json cannot share standard output with the video"));
        }
        if std::io::stdout().is_terminal() {
            return Err(usage!(
                "standard output is a terminal; pipe it to a program, or name a file with -o"
            ));
        }
        let (container, lossless) = match self.format {
            None | Some(PipeFormat::Y4m) => (Container::Y4m, Codec::Raw),
            Some(PipeFormat::Nut) => (Container::Nut, Codec::Raw),
            Some(PipeFormat::Matroska) => (Container::Mkv, Codec::Ffv1),
        };
        let codec = encoding.codec.or(Some(lossless));
        Encoding { codec, ..encoding }
            .checked_recipe(container)
            .map(Some)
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
    #[arg(long, value_name = "RATE", value_parser = rate)]
    fps: Option<Rate>,
    /// Take %d or %04d in a name for the number of each picture of a sequence
    #[arg(long)]
    pub sequence: bool,
}

impl Preparation {
    pub fn wishes(&self, still_duration: Option<Nanos>) -> Wishes {
        Wishes {
            trim: self.trim.clone(),
            size: self.size,
            rate: self.fps,
            still_duration,
            keeps_profile: false,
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
    Shape::check_size(sides.map(|side| side.unwrap_or(1))).map_err(|error| error.to_string())?;
    Ok(sides)
}

fn rate(text: &str) -> Result<Rate, &'static str> {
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
    let exact = Rate::new((rate * 3000.0).round() as i32, 3000);
    Ok(television.map_or(exact, |whole| Rate::new(1000 * whole, 1001)))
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
