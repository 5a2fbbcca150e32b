//! Luma, red and blue as vectors over a picture's stored samples, so that one formula serves RGB and Y'CbCr.

use super::color::CodeRange;
use super::format::COMPONENTS;
use super::layout::Picture;
use super::luma::BT709_KR_KB;

/// By component. That of alpha is 0.
pub type Vector = [f32; COMPONENTS];

#[derive(Clone, Copy, Debug)]
pub struct ColorAxes {
    /// A pixel's dot product with this is its luma, as a stored sample.
    pub luma: Vector,
    /// The grey pixel with the luma y is y * `white` + `neutral`.
    pub white: Vector,
    pub neutral: Vector,
    /// The same products for red and for blue. They leave out a constant, so only differences count.
    pub primaries: [Vector; 2],
    /// What a pixel gains when its red, or its blue, rises by 1 and its luma is then put back.
    pub tints: [Vector; 2],
    /// Luma from 0 to 1 is `luma_scale[0]` * y + `luma_scale[1]`.
    pub luma_scale: [f32; 2],
}

impl ColorAxes {
    pub fn of(picture: &Picture) -> Self {
        let range = CodeRange::new(picture.format, picture.colorimetry);
        let stored = f64::from(1 << picture.format.sample.shift);
        let vector = |[a, b, c]: [f64; 3]| [a, b, c, 0.0].map(|part| part as f32);
        let luma_scale = [stored.recip(), -range.black].map(|part| (part / range.luma_span) as f32);
        if picture.format.is_rgb() {
            let (kr, kb) = BT709_KR_KB;
            return Self {
                luma: vector([kr, 1.0 - kr - kb, kb]),
                white: vector([1.0; 3]),
                neutral: vector([0.0; 3]),
                primaries: [[1.0, 0.0, 0.0], [0.0, 0.0, 1.0]].map(vector),
                tints: [[1.0 - kr, -kr, -kr], [-kb, -kb, 1.0 - kb]].map(vector),
                luma_scale,
            };
        }
        let (kr, kb) = picture.colorimetry.kr_kb;
        // Red less luma for each code of Cr, and blue less luma for each code of Cb.
        let [red, blue] = [kr, kb].map(|k| (2.0 - 2.0 * k) * range.luma_span / range.chroma_span);
        let neutral = range.neutral_chroma * stored;
        Self {
            luma: vector([1.0, 0.0, 0.0]),
            white: vector([1.0, 0.0, 0.0]),
            neutral: vector([0.0, neutral, neutral]),
            primaries: [[1.0, 0.0, red], [1.0, blue, 0.0]].map(vector),
            tints: [
                [0.0, -kr / blue, (1.0 - kr) / red],
                [0.0, (1.0 - kb) / blue, -kb / red],
            ]
            .map(vector),
            luma_scale,
        }
    }
}
