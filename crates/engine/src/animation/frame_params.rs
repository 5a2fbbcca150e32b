//! What is in force for one frame, and the plans that follow from it.

use std::sync::Arc;

use super::cues::Progress;
use super::curves::{Curves, smoothstep};
use super::evaluator::{Envelope, Evaluator, KeyClock};
use super::follow::Focus;
use super::time::{Nanos, Ramps};
use crate::params::table::Params;
use crate::picture::layout::Picture;
use crate::warp::assets::Assets;
use crate::warp::layer::Layer;
use crate::warp::plan::Plan;
use crate::warp::region::Region;

pub struct FrameParams {
    pub(super) params: Params,
    /// A host can give a frame its own mask, map and inset.
    pub assets: Assets,
    pub(super) curves: Arc<Curves>,
    pub(super) ramps: Ramps,
    pub(super) key_clock: KeyClock,
    pub(super) envelope: Envelope,
    pub(super) t: Nanos,
    /// A frame's duration, in nanoseconds of the effect's time.
    pub(super) period: f64,
    /// A mix's progress at t = 0.
    pub(super) progress: Progress,
    pub(super) focus: Option<Focus>,
}

impl FrameParams {
    /// The values in force, with keyframes, speeds and cues applied.
    pub fn values(&self) -> Params {
        self.evaluator(self.envelope).at(self.t).params
    }

    /// Whether the frame lies outside every cue or has no strength, and so needs no mask and no map.
    pub fn is_off(&self) -> bool {
        matches!(self.envelope, Envelope::Off) || self.params.strength == 0.0
    }

    /// Leaves the picture untouched.
    pub fn turn_off(&mut self) {
        self.params.strength = 0.0;
    }

    /// The plan for a filter.
    pub fn plan(&self, picture: Picture) -> Plan {
        self.plan_layers(picture, [(self.envelope, 1.0)])
    }

    /// How far a mix has come, from 0 to 1.
    pub fn progress(&self) -> f64 {
        self.progress.after(self.t)
    }

    /// Whether a cue or a trigger has moved the progress.
    pub fn is_progress_driven(&self) -> bool {
        self.progress.rate != 0.0
    }

    /// Like [`Self::values`], for each input of a mix.
    pub fn mix_values(&self) -> [Params; 2] {
        self.sides()
            .map(|side| self.evaluator(side).at(self.t).params)
    }

    /// The shares of a mix's two inputs. Its plan reads only those that have any.
    pub fn mix_weights(&self) -> [f32; 2] {
        let (progress, dissolve) = (self.progress(), self.params.dissolve);
        let arrived = match dissolve > 0.0 {
            true => smoothstep((progress - (0.5 - 0.5 * dissolve)) / dissolve) as f32,
            false => f32::from(progress >= 0.5),
        };
        [1.0 - arrived, arrived]
    }

    /// The plan for a mix whose inputs both have a frame.
    pub fn mix_plan(&self, picture: Picture) -> Plan {
        if [0.0, 1.0].contains(&self.progress()) {
            return Plan::copy(picture);
        }
        let sides = self.sides().into_iter().zip(self.mix_weights());
        self.plan_layers(picture, sides.filter(|side| side.1 > 0.0))
    }

    fn sides(&self) -> [Envelope; 2] {
        [
            Envelope::Leaving(self.progress),
            Envelope::Arriving(self.progress),
        ]
    }

    fn evaluator(&self, envelope: Envelope) -> Evaluator<'_> {
        Evaluator {
            params: self.params,
            curves: &self.curves,
            ramps: self.ramps,
            key_clock: self.key_clock,
            envelope,
            focus: self.focus,
        }
    }

    /// One layer for each source, with its envelope and its weight.
    fn plan_layers(
        &self,
        picture: Picture,
        sources: impl IntoIterator<Item = (Envelope, f32)>,
    ) -> Plan {
        let layers = sources.into_iter().map(|(envelope, weight)| Layer {
            weight,
            ..Layer::new(
                &picture,
                &self.assets,
                &self.evaluator(envelope),
                self.t,
                self.period,
            )
        });
        let evaluator = self.evaluator(self.envelope);
        let region = Region::new(&picture, &self.assets, &evaluator.at(self.t).params);
        Plan::new(picture, &evaluator, layers, region)
    }
}
