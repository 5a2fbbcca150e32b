//! Evenly spaced positions along one axis.

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct AxisMap {
    pub origin: f64,
    pub step: f64,
}

impl AxisMap {
    pub const IDENTITY: Self = Self {
        origin: 0.0,
        step: 1.0,
    };

    pub fn at(self, index: usize) -> f64 {
        self.origin + self.step * index as f64
    }

    /// The index, whole or not, that lies at `position`.
    pub fn index_of(self, position: f64) -> f64 {
        (position - self.origin) / self.step
    }

    /// The positions on `next` at these.
    pub fn through(self, next: Self) -> Self {
        self.then(next.step, next.origin)
    }

    pub fn then(self, scale: f64, offset: f64) -> Self {
        Self {
            origin: self.origin * scale + offset,
            step: self.step * scale,
        }
    }
}
