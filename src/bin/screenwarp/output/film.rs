//! Takes a film through the warp to its writer.

use std::path::PathBuf;

use anyhow::Result;
use image::ImageFormat;

use super::destination::Destination;
use super::stills::Stills;
use crate::input::{Clip, Origin};
use crate::media::{
    Codec, Container, Event, Gif, Model, Movie, Palette, Recipe, Reel, Sink, Writer,
};
use crate::report::Log;
use crate::sequence::Pattern;
use crate::stage::Stage;
use crate::time::{Length, frame_count};
use crate::{advice, interrupt};

pub struct Film {
    pub reel: Reel,
    pub length: Length,
    pub origin: Origin,
    pub events: Box<dyn Iterator<Item = Result<Event>>>,
    pub warp: gst::Element,
}

#[derive(Clone)]
pub enum Target {
    File(PathBuf),
    Sequence(Pattern),
    StandardOutput,
}

impl Film {
    pub fn of(clip: Clip, warp: gst::Element) -> Self {
        let (reel, length, origin) = (clip.reel.clone(), clip.length.clone(), clip.origin.clone());
        Self {
            reel,
            length,
            origin,
            events: Box::new(clip),
            warp,
        }
    }

    fn play(self, writer: &mut dyn Writer, log: &Log) -> Result<()> {
        log.progress.reset();
        if let Some(length) = self.length.guess {
            log.progress
                .set_length(frame_count(length, self.reel.rate).max(1) as u64);
        }
        let mut stage = Stage::new(self.warp.clone(), self.reel.rate, self.length, log)?;
        let mut end = 0;
        for event in self.events {
            writer.write(match event? {
                Event::Frame(frame) => {
                    log.progress.inc(1);
                    end = frame.end();
                    Event::Frame(stage.pass(frame)?)
                }
                other => other,
            })?;
        }
        advice::on_cues(&self.warp, end, log);
        writer.finish()
    }

    /// Many players show nothing but 8-bit 4:2:0, so that is what a picture becomes.
    fn simplify(&mut self, codec: Option<Codec>, log: &Log) {
        let is_for_editing =
            matches!(self.origin, Origin::Sequence(_)) && codec == Some(Codec::Prores);
        if matches!(self.origin, Origin::Video)
            || is_for_editing
            || codec.is_some_and(Codec::is_lossless)
        {
            return;
        }
        let native = self.reel.native;
        let losses = [
            (native.depth > 8, "bit depth"),
            (native.model != Model::Gray, "chroma resolution"),
        ];
        let losses = Vec::from_iter(losses.iter().filter(|loss| loss.0).map(|loss| loss.1));
        if !losses.is_empty() {
            log.warn(format!(
                "it loses {} to 8-bit 4:2:0, which every player opens",
                losses.join(" and ")
            ));
        }
        self.reel.native = native.for_any_player();
    }

    /// For the containers that hold pictures and nothing else.
    fn warn_of_losses(&mut self, container: Container, log: &Log) {
        let Reel {
            native,
            first,
            tracks,
            metadata,
            rate,
            ..
        } = &mut self.reel;
        tracks
            .iter()
            .for_each(|track| track.warn_of_loss(container, log));
        metadata.fit(container, false, *rate, log);
        let needs_palette = container == Container::Gif && !is_gif(&self.origin);
        let losses = [
            (
                native.has_alpha && container == Container::Jpeg,
                "the alpha channel",
            ),
            (
                native.has_alpha && needs_palette,
                "partial transparency in the alpha channel",
            ),
            (
                native.depth > 8 && container != Container::Png,
                "the bit depth",
            ),
            (needs_palette, "more than 256 colours"),
        ];
        let losses = losses
            .iter()
            .filter(|loss| loss.0)
            .map(|loss| loss.1.to_owned());
        for loss in losses.chain(first.shape().unusual_colour()) {
            log.warn(format!("{container} cannot keep {loss}"));
        }
    }
}

fn is_gif(origin: &Origin) -> bool {
    matches!(
        origin,
        Origin::Animation {
            format: ImageFormat::Gif,
            ..
        }
    )
}

impl Target {
    /// The files that it could replace.
    pub fn places(&self) -> Vec<PathBuf> {
        match self {
            Self::File(path) => vec![path.clone()],
            Self::Sequence(pattern) => pattern.files().unwrap_or_default(),
            Self::StandardOutput => Vec::new(),
        }
    }

    /// `open` is called twice for a GIF.
    pub fn write(
        &self,
        open: impl Fn() -> Result<Film>,
        recipe: &Recipe,
        force: bool,
        log: &Log,
    ) -> Result<()> {
        self.places()
            .iter()
            .try_for_each(|name| Destination::check(name, force))?;
        let mut film = open()?;
        match recipe.container.is_movie() {
            true => film.simplify(recipe.codec, log),
            false => film.warn_of_losses(recipe.container, log),
        }
        let (sink, destination) = match self {
            Self::StandardOutput => {
                interrupt::end_at_once();
                (Sink::StandardOutput, None)
            }
            Self::File(name) if !recipe.container.is_still() => {
                let (destination, file) = Destination::create(name, force)?;
                (Sink::File(file), Some(destination))
            }
            Self::File(name) => {
                let mut still = Stills::single(name, &film.reel, &film.origin, recipe, force, log);
                return film.play(&mut still, log);
            }
            Self::Sequence(pattern) => {
                let mut stills =
                    Stills::numbered(pattern, &film.reel, &film.origin, recipe, force, log);
                return film.play(&mut stills, log);
            }
        };
        if recipe.container.is_movie() {
            let mut movie = Movie::new(&film.reel, recipe, sink, log)?;
            film.play(&mut movie, log)?;
        } else {
            let (mut palette, dither) = (Palette::new(&film.reel)?, !is_gif(&film.origin));
            let repeats = match film.origin {
                Origin::Animation { repeats, .. } => repeats,
                _ => None,
            };
            film.play(&mut palette, log)?;
            open()?.play(&mut Gif::new(palette, repeats, dither, sink, log)?, log)?;
        }
        destination.map_or(Ok(()), Destination::commit)
    }
}
