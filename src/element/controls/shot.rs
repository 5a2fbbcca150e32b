//! What is in force for one frame, and the plans that follow from it.

use super::settings::Settings;
use crate::picture::layout::Picture;
use crate::time::cues::Progress;
use crate::time::dials::Dials;
use crate::time::schedule::Schedule;
use crate::time::script::{Envelope, Script, smoothstep};
use crate::time::timeline::Nanos;
use crate::warp::layer::Layer;
use crate::warp::look::Look;
use crate::warp::plan::Plan;

pub struct Shot<'a> {
    pub settings: Settings,
    pub(super) script: Script<'a>,
    pub(super) t: Nanos,
    /// Of a frame, in nanoseconds of the effect's time.
    pub(super) period: f64,
    /// Of a mix, at t = 0.
    pub(super) progress: Progress,
}

impl Shot<'_> {
    pub fn plan(&self, picture: Picture) -> Plan {
        self.of(picture, [(self.script, 1.0)])
    }

    /// Which of a mix's two inputs its plan reads, given which have a frame.
    pub fn shown_sides(&self, have_frames: [bool; 2]) -> [bool; 2] {
        match have_frames {
            [true, true] => self.weights().map(|weight| weight > 0.0),
            _ => have_frames,
        }
    }

    /// For a mix whose inputs both have a frame.
    pub fn crossing(&self, picture: Picture) -> Plan {
        if [0.0, 1.0].contains(&self.progress.after(self.t)) {
            return self.unwarped(picture, false);
        }
        let scripts = [Envelope::Leaving, Envelope::Arriving].map(|side| Script {
            envelope: side(self.progress),
            ..self.script
        });
        self.of(
            picture,
            scripts
                .into_iter()
                .zip(self.weights())
                .filter(|side| side.1 > 0.0),
        )
    }

    /// The source as it is, or else nothing but black.
    pub fn unwarped(&self, picture: Picture, is_covered: bool) -> Plan {
        let script = Script {
            dials: Dials {
                fade: is_covered.into(),
                ..Dials::default()
            },
            schedule: &Schedule::default(),
            ramps: Default::default(),
            envelope: Envelope::Full,
            ..self.script
        };
        let look = Look::default();
        Plan::new(
            picture,
            &look,
            [Layer::new(&picture, &look, &script, 0, 0.0)],
        )
    }

    fn weights(&self) -> [f32; 2] {
        let arrived = smoothstep((self.progress.after(self.t) - 0.4) / 0.2) as f32;
        [1.0 - arrived, arrived]
    }

    fn of<'a>(
        &self,
        picture: Picture,
        sources: impl IntoIterator<Item = (Script<'a>, f32)>,
    ) -> Plan {
        let look = &self.settings.look;
        let layers = sources.into_iter().map(|(script, weight)| Layer {
            weight,
            ..Layer::new(&picture, look, &script, self.t, self.period)
        });
        Plan::new(picture, look, layers)
    }
}
