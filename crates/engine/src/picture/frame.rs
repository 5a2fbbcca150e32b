//! Borrowed views of a picture's memory.

use super::format::MAX_PLANES;
use super::layout::Layout;

/// Planes that a format lacks are empty.
pub type Planes<'a> = [Plane<'a>; MAX_PLANES];
pub type PlanesMut<'a> = [PlaneMut<'a>; MAX_PLANES];

/// Each plane starts at the layout's first sample, and has only its rows.
#[derive(Clone, Copy, Debug)]
pub struct Frame<'a> {
    pub layout: &'a Layout,
    pub planes: Planes<'a>,
}

/// As [`Frame`], to be written.
#[derive(Debug)]
pub struct FrameMut<'a> {
    pub layout: &'a Layout,
    pub planes: PlanesMut<'a>,
}

impl<'a> Frame<'a> {
    pub fn within(stored: Planes<'a>, layout: &'a Layout) -> Self {
        let mut planes = stored;
        for (plane, shape) in planes.iter_mut().zip(&layout.planes) {
            plane.top = plane.row_start(shape.first_row) + shape.first_byte;
            plane.stride *= shape.row_step as isize;
        }
        Self { layout, planes }
    }
}

impl<'a> FrameMut<'a> {
    /// Whether each sample lies where the same one of `source` does, so that a copy moves nothing.
    pub fn is_aligned_with(&self, source: &Frame) -> bool {
        self.layout.grids == source.layout.grids
    }

    pub fn within(stored: &'a mut PlanesMut, layout: &'a Layout) -> Self {
        let mut planes = PlanesMut::default();
        for ((plane, stored), shape) in planes.iter_mut().zip(stored).zip(&layout.planes) {
            plane.data = &mut stored.data[shape.first_row * stored.stride + shape.first_byte..];
            plane.stride = stored.stride * shape.row_step;
        }
        Self { layout, planes }
    }

    /// Copies as much of each row as both frames have. Rows beyond the source's get its last.
    pub fn copy_from(&mut self, source: &Frame) {
        let shapes = self.layout.planes.iter().zip(&source.layout.planes);
        for ((to, from), (ours, theirs)) in self.planes.iter_mut().zip(source.planes).zip(shapes) {
            let bytes = ours.row_bytes.min(theirs.row_bytes);
            for row in 0..ours.rows {
                let from = from.row(row.min(theirs.rows - 1), bytes);
                to.row(row, bytes).copy_from_slice(from);
            }
        }
    }

    /// Copies the samples that lie outside the picture but share a run with ones inside it, as at
    /// an odd edge in YUY2. A back end is free to overwrite those.
    pub fn copy_flanks_from(&mut self, source: &Frame) {
        let grid = &self.layout.grids[0];
        let sample_bytes = self.layout.picture.format.sample.bytes;
        for view in grid
            .views
            .iter()
            .filter(|_| source.layout.grids[0] == *grid)
        {
            let shape = self.layout.planes[view.plane];
            let columns = shape.row_bytes / (view.channels * sample_bytes);
            let channel = view.channel_of(0).unwrap_or(0);
            for column in (0..grid.lead).chain(grid.size[0]..columns) {
                let start = (column * view.channels + channel) * sample_bytes;
                let end = start + sample_bytes;
                for row in 0..shape.rows {
                    let from = source.planes[view.plane].row(row, end);
                    self.planes[view.plane].row(row, end)[start..].copy_from_slice(&from[start..]);
                }
            }
        }
    }
}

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
