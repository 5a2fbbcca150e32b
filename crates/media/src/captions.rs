//! Closed captions. They travel apart from their frames, which can be left out, repeated or mixed.

use std::collections::VecDeque;

use crate::time::{MILLISECOND, Nanos};

/// A frame counts its triplets in five bits.
const MAX_TRIPLETS: usize = 31;

/// A byte of flags and two of CEA-608 or CEA-708, as ATSC A/53 has them.
type Triplet = [u8; 3];

fn is_valid(triplet: &Triplet) -> bool {
    triplet[0] & 4 != 0
}

fn is_708(triplet: &Triplet) -> bool {
    triplet[0] & 2 != 0
}

/// CEA-608 idles with zeros. The top bit of its bytes is for parity.
fn has_content(triplet: &Triplet) -> bool {
    is_valid(triplet) && (is_708(triplet) || (triplet[1] | triplet[2]) & 0x7f != 0)
}

/// Those of one frame.
pub struct Captions {
    pub time: Nanos,
    triplets: Vec<Triplet>,
}

impl Captions {
    pub(crate) fn new(time: Nanos, bytes: &[u8]) -> Self {
        let triplets = bytes.as_chunks().0.into();
        Self { time, triplets }
    }

    /// CEA-608's command to erase what is shown.
    pub(crate) fn erasure(time: Nanos) -> Self {
        Self::new(time, &[0xfc, 0x94, 0x2c].repeat(2))
    }

    pub(crate) fn have_content(&self) -> bool {
        self.triplets.iter().any(has_content)
    }
}

/// Shares captions out among frames, each once and in order.
#[derive(Default)]
pub struct CaptionQueue {
    waiting: VecDeque<(Nanos, Triplet)>,
    /// Whether a caption is being sent that is not shown yet.
    is_loading: bool,
}

impl CaptionQueue {
    pub fn push(&mut self, Captions { time, triplets }: Captions) {
        for triplet in triplets {
            if time > -MILLISECOND || self.is_needed_at_start(&triplet) {
                let at = self.waiting.partition_point(|(queued, _)| *queued <= time);
                self.waiting.insert(at, (time, triplet));
            }
        }
    }

    /// Of what comes before a trimmed clip, only the last caption of CEA-608's first field is kept,
    /// so that it is whole.
    fn is_needed_at_start(&mut self, triplet: &Triplet) -> bool {
        const LOAD: u8 = 0x20;
        const ERASE: u8 = 0x2c;
        const SHOW: u8 = 0x2f;
        if triplet[0] & 3 != 0 || !has_content(triplet) {
            return false;
        }
        match [triplet[1] & 0x7f, triplet[2] & 0x7f] {
            // The others start a caption that rolls up, or is painted on.
            [0x14, command @ (LOAD | 0x25..=0x27 | 0x29)] => {
                self.waiting.clear();
                self.is_loading = command == LOAD;
            }
            [0x14, SHOW] => self.is_loading = false,
            [0x14, ERASE] if !self.is_loading => self.waiting.clear(),
            _ => {}
        }
        true
    }

    /// The bytes for a frame that lasts until `end`. What does not fit waits for the next.
    pub fn take(&mut self, end: Nanos) -> Vec<u8> {
        let count = (self.waiting).partition_point(|(time, _)| *time < end - MILLISECOND);
        let mut due = Vec::from_iter(self.waiting.drain(..count));
        for is_needed in [is_valid, has_content] {
            if due.len() > MAX_TRIPLETS {
                due.retain(|(_, triplet)| is_needed(triplet));
            }
        }
        for late in due.drain(MAX_TRIPLETS.min(due.len())..).rev() {
            self.waiting.push_front(late);
        }
        due.sort_by_key(|(_, triplet)| is_708(triplet));
        due.into_iter().flat_map(|(_, triplet)| triplet).collect()
    }

    pub fn has_content(&self) -> bool {
        self.waiting.iter().any(|(_, triplet)| has_content(triplet))
    }
}
