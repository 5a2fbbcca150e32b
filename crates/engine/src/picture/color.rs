//! Turns the `color` property into a stream's own code values.

use super::format::{COMPONENTS, Format};
use super::hdr::Hdr;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Colorimetry {
    /// The shares of red and of blue in luma.
    pub kr_kb: (f64, f64),
    pub full_range: bool,
    /// `None` in SDR video, where `color` is used as it is.
    pub hdr: Option<Hdr>,
}

/// The codes that a stream's values span, before any shift within a sample.
pub struct CodeRange {
    pub black: f64,
    pub luma_span: f64,
    pub neutral_chroma: f64,
    pub chroma_span: f64,
}

impl CodeRange {
    pub fn new(format: &Format, colorimetry: Colorimetry) -> Self {
        let max = f64::from(format.sample.max_code());
        // Limited ranges are defined for 8 bits, and grow by powers of two.
        let scale = (max + 1.0) / 256.0;
        let [black, luma_span, chroma_span] = match colorimetry.full_range {
            true => [0.0, max, max],
            false => [16.0, 219.0, 224.0].map(|code| code * scale),
        };
        Self {
            black,
            luma_span,
            neutral_chroma: 128.0 * scale,
            chroma_span,
        }
    }
}

/// The code of each component of `argb`, which is 8-bit sRGB and not premultiplied.
pub fn codes(argb: u32, format: &Format, colorimetry: Colorimetry) -> [u16; COMPONENTS] {
    let [alpha, srgb @ ..] = argb.to_be_bytes().map(|byte| f64::from(byte) / 255.0);
    let [red, green, blue] = colorimetry.hdr.map_or(srgb, |hdr| hdr.encode(srgb));
    let max = f64::from(format.sample.max_code());
    let range = CodeRange::new(format, colorimetry);
    let level = |value: f64| range.black + range.luma_span * value;
    let chroma = |value: f64| range.neutral_chroma + range.chroma_span * value;

    let [first, second, third] = if format.is_rgb() {
        [red, green, blue].map(level)
    } else {
        let (kr, kb) = colorimetry.kr_kb;
        let luma = kr * red + (1.0 - kr - kb) * green + kb * blue;
        [
            level(luma),
            chroma((blue - luma) / (2.0 - 2.0 * kb)),
            chroma((red - luma) / (2.0 - 2.0 * kr)),
        ]
    };
    let alpha = if format.has_alpha() { alpha } else { 1.0 };
    [first, second, third, alpha * max].map(|code| code.round().clamp(0.0, max) as u16)
}
