//! A map, whose red and green say where each pixel is read from.

use std::sync::Arc;

use fearless_simd::{Level, dispatch};

use super::pixels::Pixels;
use super::word_rows::{ROUNDER, Raster, clamp, pack};
use crate::params::choices::MapType;
use crate::picture::format::ALPHA;

/// In frame sizes. An ST map's values are limited to this, which keeps every position finite.
const FARTHEST: f32 = 1000.0;

#[derive(Debug, PartialEq)]
pub struct Map {
    pub kind: MapType,
    /// Pixels across and down.
    pub size: [usize; 2],
    /// A word has red in its low half and green in its high half. With floats, a row of red and one of green alternate.
    pub raster: Arc<Raster>,
    /// Only an ST map of floats keeps them, since its values can lie beyond 0 to [`Self::MAX`].
    pub has_floats: bool,
}

impl Map {
    /// A displacement map's values lie within `SWING` of `NEUTRAL`. In an ST map, `MAX` is the far side of the frame.
    pub const NEUTRAL: f32 = 32768.0;
    pub const SWING: f32 = 32767.0;
    pub const MAX: f32 = 65535.0;

    pub fn new(pixels: &Pixels, kind: MapType) -> Self {
        let ([width, height], has_floats) =
            (pixels.size, kind == MapType::St && pixels.bits.is_none());
        let mut words = Vec::with_capacity((width * height) << u8::from(has_floats));
        match (kind, pixels.bits) {
            (_, None) => convert_floats(pixels, kind, &mut words),
            (_, Some(bits)) => {
                dispatch!(Level::new(), _simd => convert_codes(pixels, (kind, bits), &mut words))
            }
        }
        Self {
            kind,
            size: pixels.size,
            raster: Raster { width, words }.into(),
            has_floats,
        }
    }
}

/// The red and green with which an ST map would leave the pixel at `[x, y]` where it is.
#[inline(always)]
fn own_place([x, y]: [usize; 2], [width, height]: [usize; 2]) -> [f32; 2] {
    let share = |index: usize, side: usize| (index as i32 as f32 + 0.5) * (side as f32).recip();
    [share(x, width), 1.0 - share(y, height)]
}

#[inline(always)]
fn convert_codes(pixels: &Pixels, (kind, bits): (MapType, u32), words: &mut Vec<u32>) {
    let (size, red, green) = (pixels.size, pixels.red, pixels.green);
    let mut wanted = Pixels::needs(&[red, green]);
    wanted[ALPHA] = true;
    let (mut rows, per_opaque) = (pixels.rows(wanted), pixels.opaque.recip());
    // As in paint programs, the code 2^(bits - 1) is neutral. Y'CbCr is rounded to such codes, so mid-grey moves nothing.
    let (max_code, neutral) = (((1 << bits) - 1) as f32, (1 << (bits - 1)) as f32);
    let reach = (neutral - 1.0).max(1.0);
    let (gain, min_code) = (Map::SWING / reach, neutral - reach);
    let mut packed = vec![0; size[0]];
    for y in 0..size[1] {
        let row = rows.read(y);
        for (x, word) in packed[..size[0]].iter_mut().enumerate() {
            let (samples, alpha) = (
                [row[0][x], row[1][x], row[2][x]],
                row[ALPHA][x] * per_opaque,
            );
            let (mut values, own) = (
                [red.apply(samples), green.apply(samples)],
                own_place([x, y], size),
            );
            for (value, own) in values.iter_mut().zip(own) {
                *value = match kind {
                    MapType::St => Map::MAX * (own + alpha * (clamp(*value, 0.0, 1.0) - own)),
                    MapType::Displacement => {
                        let code = clamp(*value * max_code, min_code, max_code);
                        Map::NEUTRAL + alpha * gain * ((code + ROUNDER) - (ROUNDER + neutral))
                    }
                };
            }
            *word = pack(values[0], values[1]);
        }
        words.extend_from_slice(&packed);
    }
}

/// A value that is not finite moves nothing.
fn convert_floats(pixels: &Pixels, kind: MapType, words: &mut Vec<u32>) {
    let (size, mut rows) = (pixels.size, pixels.rows([true, true, false, true]));
    for y in 0..size[1] {
        let row = rows.read(y);
        let value = |channel: usize, x: usize| {
            let neutral = match kind {
                MapType::St => own_place([x, y], size)[channel],
                MapType::Displacement => 0.5,
            };
            let away = Some(row[channel][x] - neutral).filter(|away| away.is_finite());
            let (away, alpha) = (away.unwrap_or(0.0), clamp(row[ALPHA][x], 0.0, 1.0));
            match kind {
                MapType::St => Map::MAX * (neutral + alpha * away.clamp(-FARTHEST, FARTHEST)),
                MapType::Displacement => {
                    Map::NEUTRAL + Map::SWING * alpha * (2.0 * away).clamp(-1.0, 1.0)
                }
            }
        };
        match kind {
            MapType::St => (0..2).for_each(|channel| {
                words.extend((0..size[0]).map(|x| value(channel, x).to_bits()))
            }),
            MapType::Displacement => {
                words.extend((0..size[0]).map(|x| pack(value(0, x), value(1, x))))
            }
        }
    }
}
