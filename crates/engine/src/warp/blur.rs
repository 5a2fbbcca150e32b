//! The blur's filter, which both back ends build from these figures.
//!
//! During a blur, the place that a sample is read from moves along a path of [`super::segments`].
//! The path's length in pixels is the sample's *smear*. The sample is the mean of evenly spaced
//! taps along its path.
//!
//! A long smear has little fine detail, so it is drawn at a lower resolution. Level 0 is the output,
//! and each further level has half as many samples each way. A level takes its taps from the same
//! level of the source's pyramid, so it needs half as many of them too. The levels are drawn from
//! the coarsest to the finest. Where a sample's smear is too long for its level, the sample is
//! enlarged from the level before. So a smear of any length has a bounded cost.

/// The output is level 0.
pub const LEVELS: usize = 6;

/// By level, the smear in pixels from which a coarser level does all the work.
pub const LONGEST_SMEAR: [f32; LEVELS] = [10.0, 32.0, 160.0, 400.0, 1000.0, f32::MAX];

/// The last share of a level's smears, over which the coarser level takes over.
pub const RAMP: f32 = 0.2;

/// Smears and segments count as no longer than this.
pub const MAX_LENGTH: f32 = 1e6;

/// Taps come in pairs about the middle of a segment. This is the most on the coarsest level.
const MAX_PAIRS: f32 = 32.0;

/// The weights of four samples in a row, for the place a quarter of the way from the second to the third.
/// They sharpen more than Catmull-Rom's, which wins back 0.8 dB that halving the source has lost.
/// With still more, a highlight would get a dark outline.
pub const ENLARGING: [f32; 4] = [-0.11, 0.93, 0.21, -0.03];

/// With both kinds of blur, a highlight would show as an X, because only two diagonals are read. So where
/// their ends lie w pixels apart, the smear counts as at least `WIDTH_SMEAR` * w^2, and a coarser level hides the X.
pub const WIDTH_SMEAR: f32 = 0.25;

/// Samples of the source between taps on `level`. With a wider gap, a small highlight would show as a
/// row of dots, and enlarging would sharpen those.
pub fn tap_gap(level: usize) -> f32 {
    match level {
        0 => 1.35,
        _ => 1.2 * (1 << level) as f32,
    }
}

/// The most pairs of taps that a segment takes on `level`.
///
/// A segment of the length d takes h = d / (2 * [`tap_gap`]) pairs, and at least one. The outermost pair
/// has only the weight that is left of h, so the picture does not jump when a pair is added. Pair k,
/// with the weight w, lies (k + w / 2) / sqrt(4 * h^2 - 1) of the segment from its middle. That gives the
/// taps the variance of the whole segment.
pub fn most_pairs(level: usize) -> f32 {
    (LONGEST_SMEAR[level] / (2.0 * tap_gap(level)))
        .ceil()
        .min(MAX_PAIRS)
}
