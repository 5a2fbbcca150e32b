//! Changes Y′CbCr or grey between full and limited range. GStreamer's converter ignores the range
//! where the matrix stays the same.

use screenwarp_engine::picture::frame::PlanesMut;
use screenwarp_engine::picture::layout::Layout;

/// The samples are in the other range than that of the layout's picture, and are brought to its own.
pub fn correct(layout: &Layout, planes: &mut PlanesMut) {
    let (format, is_full) = (layout.picture.format, layout.picture.colorimetry.full_range);
    let (sample, max) = (format.sample, format.sample.max_code() as f32);
    let scale = (max + 1.0) / 256.0;
    // Each pair is a code of zero and a span, first in limited range and then in full.
    let table = |letter| {
        let mut ranges = match letter {
            'Y' => [(16.0 * scale, 219.0 * scale), (0.0, max)],
            'U' | 'V' => [(128.0 * scale, 224.0 * scale), (128.0 * scale, max)],
            _ => [(0.0, max); 2],
        };
        if !is_full {
            ranges.reverse();
        }
        let [(zero, span), (new_zero, new_span)] = ranges;
        let new = |code| ((code as f32 - zero) / span * new_span + new_zero + 0.5).min(max) as u16;
        Vec::from_iter((0..=sample.max_code()).map(new))
    };
    for ((plane, shape), letters) in planes.iter_mut().zip(&layout.planes).zip(format.planes) {
        for (place, table) in letters.chars().map(table).enumerate() {
            for row in 0..shape.rows {
                for run in plane
                    .row(row, shape.row_bytes)
                    .chunks_exact_mut(shape.run_bytes)
                {
                    match &mut run[place * sample.bytes..][..sample.bytes] {
                        [byte] => *byte = table[usize::from(*byte)] as u8,
                        bytes => sample.write(
                            table[(sample.read(bytes) & sample.max_code()) as usize].into(),
                            bytes,
                        ),
                    }
                }
            }
        }
    }
}
