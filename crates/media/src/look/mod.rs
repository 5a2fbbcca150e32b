//! Settings, together with the videos and sequences that they name as a mask or a map.

mod moving_picture;

use std::path::PathBuf;

use anyhow::Result;
use screenwarp_engine::params::settings::{MAP, MASK};
use screenwarp_engine::params::{Param, Settings, SettingsError, Value};

use crate::input::Input;
use crate::log::Log;
use crate::usage;
pub use moving_picture::MovingPicture;

#[derive(Clone)]
pub struct Look {
    pub settings: Settings,
    /// The mask and the map, where the settings leave them to the host.
    moving: Vec<(&'static Param, Input)>,
}

impl Look {
    /// The `settings` have read their files. What is wrong with them is bad usage.
    pub fn new(settings: Settings) -> Result<Self> {
        Self::after(None, settings)
    }

    /// Like [`Self::new`]. A mask or a map that stays the same is not opened again.
    pub fn changed_to(&self, settings: Settings) -> Result<Self> {
        Self::after(Some(self), settings)
    }

    fn after(earlier: Option<&Self>, mut settings: Settings) -> Result<Self> {
        let mut moving = Vec::new();
        for param in [MASK, MAP] {
            let (error, is_known) = (settings.error_of(param), settings.is_left_to_host(param));
            let (true, Value::Path(path)) = (is_known || error.is_some(), settings.get(param))
            else {
                continue;
            };
            let kept = earlier.filter(|earlier| earlier.settings.get(param) == settings.get(param));
            let input = match kept.and_then(|earlier| earlier.moving_input(param)) {
                Some(input) => input.clone(),
                None => Input::named(&path, !path.exists())?,
            };
            let is_ours = match &input {
                Input::File(_) => is_known || matches!(error, Some(SettingsError::NotAStill(_))),
                Input::Sequence(_) => !input.files().is_empty(),
                _ => true,
            };
            if is_ours {
                settings.leave_to_host(param);
                moving.push((param, input.rereadable()?));
            }
        }
        settings.check().map_err(|error| usage!("{error}"))?;
        let look = Self { settings, moving };
        if !earlier.is_some_and(|earlier| earlier.has_moving_pictures_of(&look)) {
            look.open(&Log::default())
                .map_err(|error| usage!("{error:#}"))?;
        }
        Ok(look)
    }

    /// The input of `param`, which is the mask or the map, if it moves.
    pub fn moving_input(&self, param: &Param) -> Option<&Input> {
        (self.moving.iter()).find_map(|(other, input)| (*other == param).then_some(input))
    }

    pub fn has_moving_pictures_of(&self, other: &Self) -> bool {
        let name = |look: &Self, param| look.moving_input(param).map(|_| look.settings.get(param));
        [MASK, MAP]
            .into_iter()
            .all(|param| name(self, param) == name(other, param))
    }

    pub fn open(&self, log: &Log) -> Result<Vec<MovingPicture>> {
        let open = |(param, input): &(&'static Param, Input)| {
            MovingPicture::open(
                param,
                param.kind.format(&self.settings.get(param)),
                input,
                log,
            )
        };
        self.moving.iter().map(open).collect()
    }

    /// The files that it reads.
    pub fn files(&self) -> Vec<PathBuf> {
        let moving = self.moving.iter().flat_map(|(_, input)| input.files());
        moving.chain(self.settings.files()).collect()
    }

    pub fn has_sequence(&self) -> bool {
        (self.moving.iter()).any(|(_, input)| matches!(input, Input::Sequence(_)))
    }

    /// Whether it needs the number of each frame of the input.
    pub fn counts_frames(&self) -> bool {
        self.has_sequence()
            || self
                .settings
                .trajectory()
                .is_some_and(|trajectory| trajectory.counts_frames)
    }
}
