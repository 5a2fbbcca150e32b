//! Borrowed views of a frame's memory.

pub const MAX_PLANES: usize = 4;

/// Planes that a format lacks are empty.
pub type Frame<'a> = [Plane<'a>; MAX_PLANES];
pub type FrameMut<'a> = [PlaneMut<'a>; MAX_PLANES];

#[derive(Clone, Copy, Debug, Default)]
pub struct Plane<'a> {
    pub data: &'a [u8],
    /// Where the top row starts in `data`.
    pub top: usize,
    /// Bytes from a row to the one below; negative in a picture stored bottom up.
    pub stride: isize,
}

impl<'a> Plane<'a> {
    pub fn row(&self, row: usize, bytes: usize) -> &'a [u8] {
        &self.data[self.row_start(row)..][..bytes]
    }

    pub fn row_start(&self, row: usize) -> usize {
        self.top.wrapping_add_signed(row as isize * self.stride)
    }
}

#[derive(Debug, Default)]
pub struct PlaneMut<'a> {
    pub data: &'a mut [u8],
    pub stride: usize,
}

impl<'a> PlaneMut<'a> {
    pub fn row(&mut self, row: usize, bytes: usize) -> &mut [u8] {
        &mut self.data[row * self.stride..][..bytes]
    }

    pub fn reborrow(&mut self) -> PlaneMut<'_> {
        PlaneMut {
            data: self.data,
            stride: self.stride,
        }
    }

    /// Removes the top `rows` rows, or all that are left, and returns them.
    pub fn split_off_top(&mut self, rows: usize) -> Self {
        let data = std::mem::take(&mut self.data);
        let (top, rest) = data.split_at_mut(data.len().min(rows * self.stride));
        self.data = rest;
        Self {
            data: top,
            stride: self.stride,
        }
    }
}
