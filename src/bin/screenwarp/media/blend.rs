//! Cross-fades two frames.

use anyhow::{Result, ensure};

use super::frame::Frame;

const ALPHA: usize = 3;

impl Frame {
    /// Both have the same [planar](super::shape::Shape::planar) shape. Colour is weighted by alpha,
    /// so that what is hidden stays so.
    pub fn blend(&self, other: &Self, share: f32) -> Result<Self> {
        let (ours, theirs) = (self.shape(), other.shape());
        ensure!(
            (ours.size, ours.pixel) == (theirs.size, theirs.pixel),
            "the frames differ"
        );
        let mut result = self.copied()?;
        match ours.traits().depth {
            ..=8 => blend::<1>([self, other], share, &mut result),
            _ => blend::<2>([self, other], share, &mut result),
        }
        Ok(result)
    }
}

fn blend<const BYTES: usize>(frames: [&Frame; 2], share: f32, result: &mut Frame) {
    let traits = result.shape().traits();
    let code = |bytes: &[u8; BYTES]| {
        f32::from(
            bytes
                .iter()
                .rev()
                .fold(0, |code, &byte| code << 8 | u16::from(byte)),
        )
    };
    for plane in 0..result.plane_count() {
        let [across, down] = if matches!(plane, 1 | 2) {
            traits.halvings
        } else {
            [0; 2]
        };
        for row in 0..result.plane(plane).rows {
            let rows =
                |plane, row| frames.map(|frame| frame.row(plane, row).as_chunks::<BYTES>().0);
            let [first, second] = rows(plane, row);
            let alphas = (traits.has_alpha && plane != ALPHA).then(|| rows(ALPHA, row << down));
            let samples = result.row_mut(plane, row).as_chunks_mut::<BYTES>().0;
            for (column, (sample, (first, second))) in
                samples.iter_mut().zip(first.iter().zip(second)).enumerate()
            {
                let share = alphas.map_or(share, |alphas| {
                    // Where both are clear, they count alike.
                    let [first, second] = alphas.map(|row| code(&row[column << across]).max(1e-6));
                    share * second / (first + (second - first) * share)
                });
                let mixed = code(first) + (code(second) - code(first)) * share + 0.5;
                sample.copy_from_slice(&(mixed as u16).to_le_bytes()[..BYTES]);
            }
        }
    }
}
