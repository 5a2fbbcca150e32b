//! The looks that the picture is dissolving away from, after the signal `crossfade`.

use screenwarp_engine::animation::FrameTime;
use screenwarp_engine::animation::curves::smoothstep;
use screenwarp_engine::animation::time::Nanos;

use crate::controls::BufferAnimator;

/// Each takes a whole warp for every frame.
const MAX_LOOKS: usize = 3;

pub struct OutgoingLook {
    /// It plays on with its last settings.
    pub animation: BufferAnimator,
    elapsed: Nanos,
    length: Nanos,
}

impl OutgoingLook {
    /// The share that the next look has gained over this one and those before it.
    pub fn share_of_next(&self) -> f32 {
        smoothstep(self.elapsed as f64 / self.length as f64) as f32
    }
}

/// The oldest comes first. There are several when a crossfade begins before the last has ended.
#[derive(Default)]
pub struct Crossfades {
    pub looks: Vec<OutgoingLook>,
    /// The running time of the last frame.
    last: Option<Nanos>,
}

impl Crossfades {
    pub fn begin(&mut self, animation: &BufferAnimator, length: Nanos) {
        if self.looks.len() == MAX_LOOKS {
            // The present look is then cut short, as it has had the least time to show.
            return;
        }
        self.looks.push(OutgoingLook {
            animation: animation.clone(),
            elapsed: 0,
            length,
        });
    }

    /// Moves on to the frame at the running `time`, and forgets the looks that no longer show.
    pub fn advance(&mut self, time: FrameTime) {
        // Frames are dropped under load, and a crossfade must not last longer for that.
        let passed = time
            .position
            .zip(std::mem::replace(&mut self.last, time.position));
        let passed = passed
            .map(|(now, last)| now.saturating_sub(last))
            .filter(|&passed| passed > 0);
        let period = passed.unwrap_or(time.period());
        for look in &mut self.looks {
            look.elapsed = look.elapsed.saturating_add(period);
        }
        if let Some(last) = self
            .looks
            .iter()
            .rposition(|look| look.elapsed >= look.length)
        {
            self.looks.drain(..=last);
        }
    }
}
