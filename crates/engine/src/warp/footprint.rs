//! The anti-aliasing filter, which both back ends build from these figures.
//!
//! The warp's Jacobian stretches an output pixel into an ellipse in the source. Along its long
//! axis, bilinear probes are weighted by the bell (1 - (d / reach)^2)^2, where d is their distance
//! from the middle. Where the reach is less than the spacing, only the middle probe has any weight,
//! and the result is what it would be without anti-aliasing.
//!
//! The pixels of a 2x2 block share the size of their ellipse, from the block's mean Jacobian. Each
//! has a direction of its own, from the differences in its row and column: with one for the whole
//! block, a tight swirl keeps 1 dB more moire.
//!
//! A strong swirl enlarges the picture one way as much as it squeezes it the other. The pixels of a
//! block then lie on each other's lines, and share one line, whose probes count from the
//! block's middle. Each pixel still has a bell of its own. The CPU then needs two fifths as many reads,
//! but does this only where eight blocks side by side all allow it.
//!
//! An ellipse that is too long for the probes, or too wide, is read from a coarser level of a
//! pyramid. Each level is the mean of 2x2 samples of the one before. So the cost has a bound.

/// reach = REACH * sqrt(stretch^2 - 1), in source samples. The bell then has the variance of a
/// Gaussian of 0.4 output samples, less what the source's own samples already provide.
pub const REACH: f32 = 1.05;

/// Samples of a level between probes: the first while the reach is short, and the second until
/// there would be too many of them.
pub const SPACING: [f32; 2] = [1.5, 2.0];

/// The most probes on each side of the middle.
pub const MAX_PROBES: usize = 5;

/// In samples of a level. Only on the last one does this cut a reach short.
pub const MAX_REACH: f32 = 22.0;

/// With the bilinear filter, a block has a shared line from this reach on, and from so many steps to the end
/// of the bell. With fewer, the bell's middle would depend on where the probes fall.
pub const SHARED_REACH: f32 = 5.0;
pub const SHARED_STEPS: f32 = 1.78;

/// How far its pixels may lie along the shared line, over the reach.
pub const MAX_ALONG: f32 = 0.75;

/// How far they may lie beside it, and from the corners of a parallelogram, in samples of a level.
/// With more of the first, a hard edge along the shared lines shows steps.
pub const MAX_ASIDE: f32 = 0.11;
pub const MAX_TWIST: f32 = 0.25;

/// The choice of level goes by a *coarseness*: level 1 begins at 1, level 2 at 2, level 3 at 4.
/// It is the greater of `short / SHORT_REACH` and `min((long / FINEST_REACH)^4, long / LONG_REACH)`.
/// So level 0 is kept for as long as the probes allow, as any other blurs across the ellipse too.
pub const SHORT_REACH: f32 = 1.6;
pub const FINEST_REACH: f32 = 21.0;
pub const LONG_REACH: f32 = 5.4;

/// In a blur, the coarseness is also at least `long / BLURRED_REACH`, which leaves each tap three probes
/// on a level, and at least [`least_coarseness`].
pub const BLURRED_REACH: f32 = 3.6;

/// The growth in coarseness over which a level takes over from the one before.
pub const HANDOVER: f32 = 0.1;

/// The source is level 0.
pub const LEVELS: usize = 8;

/// Source samples per output sample beyond which a squeeze counts as no stronger. Its fourth power
/// fits f32.
pub const MAX_SLOPE: f32 = 65536.0;

/// A coarseness at which `level` is read, and no other.
pub fn least_coarseness(level: usize) -> f32 {
    0.6 * (1 << level) as f32
}

/// Samples across and down a level.
pub fn level_size(size: [usize; 2], level: usize) -> [usize; 2] {
    size.map(|side| side.div_ceil(1 << level))
}
