//! Lets a test see which shortcuts the thread has taken. Other builds count nothing.

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum FastPath {
    PackedTexels,
    SharedProbes,
    ForeseenPyramid,
    NoPyramid,
    SmoothNoise,
    SkippedCoarseTile,
    UnscaledRaster,
}

#[cfg(test)]
thread_local! {
    static TAKEN: std::cell::Cell<u8> = const { std::cell::Cell::new(0) };
}

impl FastPath {
    #[inline(always)]
    pub fn note(self) {
        #[cfg(test)]
        TAKEN.set(TAKEN.get() | 1 << self as u8);
    }

    /// Since the last such call.
    #[cfg(test)]
    pub fn was_taken(self) -> bool {
        let bit = 1 << self as u8;
        TAKEN.replace(TAKEN.get() & !bit) & bit != 0
    }
}
