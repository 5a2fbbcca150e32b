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
    pub fn new(mut settings: Settings) -> Result<Self> {
        let mut moving = Vec::new();
        for param in [MASK, MAP] {
            let (Some(error), Value::Path(path)) = (settings.error_of(param), settings.get(param))
            else {
                continue;
            };
            let input = Input::named(&path, !path.exists())?;
            let is_ours = match &input {
                Input::File(_) => matches!(error, SettingsError::NotAStill(_)),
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
        look.open(&Log::new(|_, _| {}))
            .map_err(|error| usage!("{error:#}"))?;
        Ok(look)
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
