//! Lays sequences end to end with an overlap, and cross-fades there. It serves frames and samples.

use std::collections::VecDeque;
use std::ops::Range;

use anyhow::{Context, Result};

pub type Sequence<T> = Box<dyn Iterator<Item = Result<T>> + Send>;

/// A sequence's place in the result, and how to start it once that comes.
pub type Part<T> = (Range<u64>, Box<dyn FnOnce() -> Result<Sequence<T>> + Send>);

/// At most two parts overlap. `mix` takes an item of each, and the second one's share.
pub fn overlap<T>(
    parts: Vec<Part<T>>,
    mix: impl Fn(T, T, f32) -> Result<T>,
) -> impl Iterator<Item = Result<T>> {
    let length = parts.last().map_or(0, |(span, _)| span.end);
    let mut waiting = parts.into_iter().peekable();
    let mut playing: VecDeque<(Range<u64>, Sequence<T>)> = VecDeque::new();
    (0..length).map(move |index| {
        while let Some((span, start)) = waiting.next_if(|(span, _)| span.start <= index) {
            playing.push_back((span, start()?));
        }
        playing.retain(|(span, _)| span.end > index);
        let mut items = playing.iter_mut().map(|(span, items)| (span, items.next()));
        let (outgoing, Some(first)) = items.next().context("a gap between clips")? else {
            anyhow::bail!("a clip ended early");
        };
        let Some((incoming, Some(second))) = items.next() else {
            return first;
        };
        let progress = (index - incoming.start) as f32 / (outgoing.end - incoming.start) as f32;
        // The change happens in the middle half, where the swirl is at its height.
        let share = (2.0 * progress - 0.5).clamp(0.0, 1.0);
        mix(first?, second?, share * share * (3.0 - 2.0 * share))
    })
}
