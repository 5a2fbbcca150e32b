//! Moves the effect's centre with a subject, which a detector or a tracker's table has found.

use super::curves::smoothstep;
use super::time::{Nanos, SECOND, seconds};
use crate::params::choices::Shape;
use crate::params::table::{Param, Params};
use crate::picture::layout::Picture;
use crate::warp::assets::Inset;

/// How long the effect stays where a subject was last seen, before it eases out.
const HOLD: Nanos = SECOND / 2;

/// In the input's pixels.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Subject {
    pub middle: [f64; 2],
    /// That of its box.
    pub size: Option<[f64; 2]>,
}

impl Subject {
    pub fn in_box(corner: [f64; 2], size: [f64; 2]) -> Self {
        Self {
            middle: [0, 1].map(|axis| corner[axis] + 0.5 * size[axis]),
            size: Some(size),
        }
    }

    /// A `share` of the way to `other`.
    pub fn towards(self, other: Self, share: f64) -> Self {
        let mix = |from: [f64; 2], to: [f64; 2]| {
            [0, 1].map(|axis| from[axis] + share * (to[axis] - from[axis]))
        };
        Self {
            middle: mix(self.middle, other.middle),
            size: self.size.zip(other.size).map(|(from, to)| mix(from, to)),
        }
    }

    fn area(&self) -> f64 {
        self.size.map_or(0.0, |[width, height]| width * height)
    }

    fn distance(&self, other: &Self) -> f64 {
        (self.middle[0] - other.middle[0]).hypot(self.middle[1] - other.middle[1])
    }
}

/// What a host knows of the input's frame, for following.
pub struct Scene<'a> {
    /// What is warped, and the size that the input had before it was scaled to that.
    pub picture: Picture,
    pub input_size: [usize; 2],
    /// On the input's own clock. Without it, the frame's position counts.
    pub time: Option<Nanos>,
    pub number: FrameNumber,
    /// Those that have the followed label.
    pub regions: &'a [Subject],
}

#[derive(Clone, Copy)]
pub enum FrameNumber {
    /// From 0.
    Counted(u64),
    /// It follows from the time, at this many frames a second.
    AtRate(f64),
    Unknown,
}

#[derive(Debug, thiserror::Error)]
#[error(
    "The follow-file counts frames, and this stream has no frame rate. Give the table a column called time instead"
)]
pub struct NoFrameRate;

/// What a subject does to the parameters.
#[derive(Clone, Copy, Debug)]
pub struct Focus {
    center: [f64; 2],
    radius_factor: f64,
}

impl Focus {
    pub(super) fn on(subject: Subject, scene: &Scene, inset: Inset, shape: Shape) -> Self {
        let share =
            |axis: usize, pixels: f64| inset.0[axis].step * pixels / scene.input_size[axis] as f64;
        let unit = scene.picture.unit(shape);
        let units = |axis: usize, pixels| {
            share(axis, pixels) * scene.picture.size[axis] as f64 / unit[axis]
        };
        Self {
            center: [0, 1].map(|axis| inset.0[axis].origin + share(axis, subject.middle[axis])),
            radius_factor: (subject.size)
                .map_or(1.0, |[width, height]| units(0, width).max(units(1, height))),
        }
    }

    pub(super) fn apply(self, params: &mut Params) {
        params.x_center = const { Param::named("x-center") }.clamp(self.center[0]);
        params.y_center = const { Param::named("y-center") }.clamp(self.center[1]);
        params.radius = const { Param::named("radius") }.clamp(params.radius * self.radius_factor);
    }
}

/// Keeps to one of the regions that a detector finds in each frame.
#[derive(Clone, Default)]
pub(super) struct Follower {
    last_position: Option<Nanos>,
    /// The region that was last seen, and the smoothed subject.
    subject: Option<[Subject; 2]>,
    unseen_for: Nanos,
    /// From 0 to 1, how far the effect has eased in.
    presence: f64,
}

impl Follower {
    /// Returns the subject, and the share of its strength that the effect has.
    pub fn advance(
        &mut self,
        position: Nanos,
        regions: &[Subject],
        params: &Params,
    ) -> (Option<Subject>, f64) {
        let last = self.last_position.replace(position);
        let elapsed = last.map_or(0, |last| position.saturating_sub(last).saturating_abs());
        let in_ramps = |time: Nanos| match params.cue_ramp {
            0.0 => f64::from(time > 0),
            ramp => seconds(time) / ramp,
        };
        let distance = |region: &Subject| {
            self.subject
                .map_or(-region.area(), |[seen, _]| region.distance(&seen))
        };
        match regions
            .iter()
            .min_by(|one, other| distance(one).total_cmp(&distance(other)))
        {
            Some(&region) => {
                self.subject.get_or_insert([region; 2])[0] = region;
                self.unseen_for = 0;
                self.presence = last.map_or(1.0, |_| (self.presence + in_ramps(elapsed)).min(1.0));
            }
            None => {
                self.unseen_for = self.unseen_for.saturating_add(elapsed);
                self.presence =
                    (self.presence - in_ramps((self.unseen_for - HOLD).clamp(0, elapsed))).max(0.0);
                self.subject.take_if(|_| self.presence == 0.0);
            }
        }
        if let Some([seen, smoothed]) = &mut self.subject {
            *smoothed = match params.follow_smoothing {
                0.0 => *seen,
                constant => seen.towards(*smoothed, (-seconds(elapsed) / constant).exp()),
            };
        }
        (
            self.subject.map(|[_, smoothed]| smoothed),
            smoothstep(self.presence),
        )
    }
}
