//! Adds up the clips' sound, each with its fades.

use std::collections::VecDeque;
use std::f32::consts::FRAC_PI_2;
use std::ops::Range;

use crate::media::Samples;

/// Samples in each piece of the mix.
const PIECE: i64 = 4800;

/// How far the cross-fade has come at `index`, which can count frames or samples. It takes the middle
/// half of the overlap, where the swirl is at its height.
pub fn fade_progress(index: i64, overlap: &Range<i64>) -> f32 {
    let progress = (index - overlap.start) as f32 / (overlap.end - overlap.start) as f32;
    (2.0 * progress - 0.5).clamp(0.0, 1.0)
}

/// Of the later clip.
fn share(index: i64, overlap: &Range<i64>) -> f32 {
    let progress = fade_progress(index, overlap);
    progress * progress * (3.0 - 2.0 * progress)
}

/// Where a clip is heard, in samples of the film. A fade that it does not have is empty.
pub struct Fades {
    pub rise: Range<i64>,
    pub fall: Range<i64>,
}

impl Fades {
    /// At equal power, as the two sounds have nothing in common.
    fn gain(&self, position: i64) -> f32 {
        if self.rise.contains(&position) {
            (share(position, &self.rise) * FRAC_PI_2).sin()
        } else if self.fall.contains(&position) {
            (share(position, &self.fall) * FRAC_PI_2).cos()
        } else {
            1.0
        }
    }
}

#[derive(Default)]
pub struct Mixer {
    /// The position of the first of `pending`.
    start: i64,
    pending: VecDeque<[f32; 2]>,
}

impl Mixer {
    /// `samples` are stereo, and count from their clip's start. Returns whether they came in time.
    pub fn add(&mut self, samples: &Samples, fades: &Fades) -> bool {
        let positions =
            (fades.rise.start + samples.position..).zip(samples.values.as_chunks::<2>().0);
        let mut is_in_time = true;
        for (position, pair) in
            positions.filter(|(position, _)| (fades.rise.start..fades.fall.end).contains(position))
        {
            let Ok(index) = usize::try_from(position - self.start) else {
                is_in_time = false;
                continue;
            };
            self.pending
                .resize(self.pending.len().max(index + 1), [0.0; 2]);
            let gain = fades.gain(position);
            self.pending[index] =
                [0, 1].map(|channel| self.pending[index][channel] + gain * pair[channel]);
        }
        is_in_time
    }

    /// The next piece before `end`, with silence where nothing has been added.
    pub fn take(&mut self, end: i64) -> Option<Samples> {
        let count = Some((end - self.start).min(PIECE)).filter(|&count| count > 0)?;
        let values = (0..count)
            .flat_map(|_| self.pending.pop_front().unwrap_or_default())
            .collect();
        self.start += count;
        Some(Samples {
            position: self.start - count,
            values,
        })
    }
}
