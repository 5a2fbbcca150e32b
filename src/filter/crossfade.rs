//! The looks that the picture is dissolving away from, after the signal `crossfade`.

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
pub struct Crossfades(pub Vec<OutgoingLook>);

impl Crossfades {
    pub fn begin(&mut self, animation: &BufferAnimator, length: Nanos) {
        if self.0.len() == MAX_LOOKS {
            // The present look is then cut short, as it has had the least time to show.
            return;
        }
        self.0.push(OutgoingLook {
            animation: animation.clone(),
            elapsed: 0,
            length,
        });
    }

    /// Moves on by a frame's `period`, and forgets the looks that no longer show.
    pub fn advance(&mut self, period: Nanos) {
        for look in &mut self.0 {
            look.elapsed = look.elapsed.saturating_add(period);
        }
        if let Some(last) = self.0.iter().rposition(|look| look.elapsed >= look.length) {
            self.0.drain(..=last);
        }
    }
}
