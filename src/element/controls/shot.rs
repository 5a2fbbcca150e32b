//! What is in force for one frame, and the plans that follow from it.

use super::settings::Settings;
use screenwarp_engine::animation::cues::Progress;
use screenwarp_engine::animation::curves::Curves;
use screenwarp_engine::animation::evaluator::{Envelope, Evaluator, smoothstep};
use screenwarp_engine::animation::time::Nanos;
use screenwarp_engine::params::table::Params;
use screenwarp_engine::picture::layout::Picture;
use screenwarp_engine::warp::layer::Layer;
use screenwarp_engine::warp::look::Look;
use screenwarp_engine::warp::plan::Plan;

pub struct Shot<'a> {
    pub settings: Settings,
    pub(super) evaluator: Evaluator<'a>,
    pub(super) t: Nanos,
    /// Of a frame, in nanoseconds of the effect's time.
    pub(super) period: f64,
    /// Of a mix, at t = 0.
    pub(super) progress: Progress,
}

impl Shot<'_> {
    pub fn plan(&self, picture: Picture) -> Plan {
        self.of(picture, [(self.evaluator, 1.0)])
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
        let evaluators = [Envelope::Leaving, Envelope::Arriving].map(|side| Evaluator {
            envelope: side(self.progress),
            ..self.evaluator
        });
        self.of(
            picture,
            evaluators
                .into_iter()
                .zip(self.weights())
                .filter(|side| side.1 > 0.0),
        )
    }

    /// The source as it is, or else nothing but black.
    pub fn unwarped(&self, picture: Picture, is_covered: bool) -> Plan {
        let evaluator = Evaluator {
            params: Params {
                fade: is_covered.into(),
                ..Params::default()
            },
            curves: &Curves::default(),
            ramps: Default::default(),
            envelope: Envelope::Full,
            ..self.evaluator
        };
        let look = Look::default();
        Plan::new(
            picture,
            &look,
            [Layer::new(&picture, &look, &evaluator, 0, 0.0)],
        )
    }

    fn weights(&self) -> [f32; 2] {
        let arrived = smoothstep((self.progress.after(self.t) - 0.4) / 0.2) as f32;
        [1.0 - arrived, arrived]
    }

    fn of<'a>(
        &self,
        picture: Picture,
        sources: impl IntoIterator<Item = (Evaluator<'a>, f32)>,
    ) -> Plan {
        let look = &self.settings.look;
        let layers = sources.into_iter().map(|(evaluator, weight)| Layer {
            weight,
            ..Layer::new(&picture, look, &evaluator, self.t, self.period)
        });
        Plan::new(picture, look, layers)
    }
}
