//! The anti-aliasing filter, which both back ends build from these figures.
//!
//! The warp's Jacobian stretches an output pixel into an ellipse in the source. Along each of its
//! axes, probes are weighted by the bell (1 - (d / reach)^2)^2, where d is their distance from the
//! middle. Where the reach is less than the spacing, only the middle probe has any weight, and the
//! result is what it would be without anti-aliasing.

/// reach = REACH * sqrt(stretch^2 - 1), in source samples. The bell then has the variance of a
/// Gaussian of 0.43 output samples, less what the source's own samples already provide.
pub const REACH: f32 = 1.14;

/// Source samples between probes, until there would be too many of them.
pub const SPACING: f32 = 1.5;

/// The most probes on each side of the middle, along the long axis and along the short one.
pub const MAX_PROBES: [i32; 2] = [24, 1];

/// Source samples per output sample beyond which a squeeze counts as no stronger. Its fourth power
/// fits f32.
pub const MAX_SLOPE: f32 = 65536.0;
