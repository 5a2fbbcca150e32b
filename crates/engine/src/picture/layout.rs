//! Where the samples of a picture lie, on the display and in memory.
//!
//! A layout describes one field of one crop. So crops and interlacing end here: the back ends see
//! only rectangles of samples, and their positions.

use std::ops::Range;

use arrayvec::ArrayVec;

use super::axis_map::AxisMap;
use super::color::Colorimetry;
use super::format::{self, COMPONENTS, Format, MAX_PLANES};
use super::luma::BT709_KR_KB;
use crate::params::choices::Shape;

pub const MAX_SIDE: usize = 32767;
pub const MAX_PIXELS: usize = 1 << 28;
pub const MAX_GRIDS: usize = 2;

/// Above this, video that does not say otherwise follows the conventions of HD.
pub const SD_LINES: u32 = 576;

/// A pixel's width over its height, from a fraction that a stream states. It is kept small enough
/// that positions stay finite in f32.
pub fn pixel_aspect(numerator: i32, denominator: i32) -> f64 {
    const MAX_ASPECT: f64 = 1000.0;
    match f64::from(numerator) / f64::from(denominator) {
        aspect if aspect > 0.0 => aspect.clamp(1.0 / MAX_ASPECT, MAX_ASPECT),
        _ => 1.0,
    }
}

/// What is shown.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Picture {
    pub format: &'static Format,
    /// Width and height in pixels, of both fields together.
    pub size: [usize; 2],
    /// A pixel's width over its height.
    pub pixel_aspect: f64,
    /// Per axis: whether chroma sits on the first pixel that it covers, or between them.
    pub cosited: [bool; 2],
    pub colorimetry: Colorimetry,
}

impl Picture {
    /// A picture with square pixels, and the conventions of HD.
    pub fn plain(format: &'static Format, size: [usize; 2]) -> Self {
        Self {
            format,
            size,
            pixel_aspect: 1.0,
            cosited: [true, false],
            colorimetry: Colorimetry {
                kr_kb: BT709_KR_KB,
                full_range: false,
                hdr: None,
            },
        }
    }

    pub fn sized(self, size: [usize; 2]) -> Self {
        Self { size, ..self }
    }

    /// Pixels per unit of the effect, across and down.
    pub fn unit(&self, shape: Shape) -> [f64; 2] {
        match shape {
            Shape::Frame => self.size.map(|side| side as f64),
            Shape::Circle => self.shorter_side(),
        }
    }

    /// The shorter side of the displayed picture, in pixels across and in pixels down.
    pub fn shorter_side(&self) -> [f64; 2] {
        let side = (self.size[1] as f64).min(self.pixel_aspect * self.size[0] as f64);
        [side / self.pixel_aspect, side]
    }
}

/// Where a picture lies in the frame that stores it. Sizes are in pixels, of both fields together.
#[derive(Clone, Copy, Debug)]
pub struct Placement {
    pub stored: [usize; 2],
    pub corner: [usize; 2],
    pub scan: Scan,
}

/// Which lines are meant. A field is 0 for the stored frame's even lines, and 1 for the odd ones.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scan {
    Progressive,
    /// A field whose lines alternate in memory with those of the other.
    Woven(usize),
    /// A field that is stored on its own.
    Alone(usize),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Layout {
    pub picture: Picture,
    pub planes: ArrayVec<PlaneShape, MAX_PLANES>,
    /// The full-size grid, then the chroma grid if chroma is subsampled or is packed unlike luma.
    pub grids: ArrayVec<Grid, MAX_GRIDS>,
}

/// The part of a stored plane that a layout covers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PlaneShape {
    pub first_row: usize,
    /// Stored rows from one of ours to the next.
    pub row_step: usize,
    pub rows: usize,
    pub first_byte: usize,
    /// Without padding.
    pub row_bytes: usize,
    /// Pixels covered by the shortest run of samples that repeats, across and down.
    pub spacing: [usize; 2],
    /// The length of that run.
    pub run_bytes: usize,
}

impl PlaneShape {
    /// Bytes of a row that hold the first `pixels` pixels.
    pub fn bytes_for(&self, pixels: usize) -> usize {
        self.row_bytes
            .min(pixels.div_ceil(self.spacing[0]) * self.run_bytes)
    }
}

/// Samples that share their positions, and so their warped coordinates.
#[derive(Clone, Debug, PartialEq)]
pub struct Grid {
    /// Samples across and down.
    pub size: [usize; 2],
    /// Columns at the left that only complete a run, and lie outside the picture. There is one in
    /// the luma of YUY2 that is cropped at an odd column.
    pub lead: usize,
    /// The format's pixels per sample, across and down.
    pub spacing: [usize; 2],
    /// From sample indices to pixels from the picture's top left corner.
    pub positions: [AxisMap; 2],
    /// All of them have as many channels.
    pub views: ArrayVec<PlaneView, MAX_PLANES>,
}

impl Grid {
    /// Samples across and down that lie within the picture.
    pub fn visible_size(&self) -> [usize; 2] {
        [self.size[0] - self.lead, self.size[1]]
    }

    pub fn has(&self, component: usize) -> bool {
        let mut views = self.views.iter();
        views.any(|view| view.channel_of(component).is_some())
    }

    /// Whether it holds chroma, or red, green and blue.
    pub fn has_color(&self) -> bool {
        self.has(1)
    }

    /// The grid with one sample in the middle of each square of 2^`level` of these.
    pub fn coarser(&self, level: usize) -> Self {
        let side = f64::from(1 << level);
        Self {
            size: self.size.map(|samples| samples.div_ceil(1 << level)),
            positions: self.positions.map(|line| AxisMap {
                origin: line.origin + 0.5 * (side - 1.0) * line.step,
                step: side * line.step,
            }),
            ..self.clone()
        }
    }

    /// How many of the columns and rows that its first sample covers lie before the first visible
    /// sample of `luma`. After a crop at an odd place, that is 1.
    pub fn cropped_from(&self, luma: &Self) -> [usize; 2] {
        [0, 1].map(|axis| {
            let first = luma.positions[axis].index_of(self.positions[axis].origin);
            usize::from(first - ([luma.lead, 0][axis] as f64) < -0.2)
        })
    }
}

/// A plane as one grid sees it: rows of texels, each with up to four channels.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PlaneView {
    pub plane: usize,
    pub channels: usize,
    /// The component in each channel. `None` belongs to the other grid, as in YUY2.
    pub components: [Option<usize>; COMPONENTS],
}

impl PlaneView {
    pub fn channel_of(&self, component: usize) -> Option<usize> {
        self.components.iter().position(|&c| c == Some(component))
    }
}

impl Layout {
    /// A progressive picture that fills its frame.
    pub fn whole(picture: Picture) -> Self {
        let placement = Placement {
            stored: picture.size,
            corner: [0, 0],
            scan: Scan::Progressive,
        };
        Self::new(picture, placement).expect("a picture has a line")
    }

    /// `None` for the field that a picture of one line lacks.
    pub fn new(picture: Picture, placement: Placement) -> Option<Self> {
        let format = picture.format;
        let [left, top] = placement.corner;
        let right = left + picture.size[0];
        let mut layout = Self {
            picture,
            planes: ArrayVec::new(),
            grids: ArrayVec::new(),
        };
        for (plane, run) in format.planes.iter().enumerate() {
            let spacings = run.chars().map(|letter| format.spacing(letter));
            let run_spacing = spacings.max().unwrap_or([1, 1]);
            let run_bytes = run.len() * format.sample.bytes;
            let runs = left / run_spacing[0]..right.div_ceil(run_spacing[0]);
            let rows = FieldRows::new(placement, top..top + picture.size[1], run_spacing[1])?;
            layout.planes.push(PlaneShape {
                first_row: rows.first_stored,
                row_step: rows.stored_step,
                rows: rows.count,
                first_byte: runs.start * run_bytes,
                row_bytes: runs.len() * run_bytes,
                spacing: run_spacing,
                run_bytes,
            });

            for letter in run.chars() {
                let spacing = format.spacing(letter);
                let site = |axis: usize| match picture.cosited[axis] {
                    true => 0.5,
                    false => 0.5 * spacing[axis] as f64,
                };
                let first_column = runs.start * run_spacing[0] / spacing[0];
                let columns = AxisMap {
                    origin: first_column as f64,
                    step: 1.0,
                };
                // A run of YUYV holds two texels of luma, and one of chroma.
                let channels = run.len() * spacing[0] / run_spacing[0];
                let new = Grid {
                    size: [right.div_ceil(spacing[0]) - first_column, rows.count],
                    lead: left / spacing[0] - first_column,
                    spacing,
                    positions: [
                        columns.then(spacing[0] as f64, site(0) - left as f64),
                        rows.in_frame.then(spacing[1] as f64, site(1) - top as f64),
                    ],
                    views: ArrayVec::new(),
                };
                let grid = layout.grid_like(new, channels);
                if grid.views.iter().all(|view| view.plane != plane) {
                    let mut letters = run.chars().take(channels);
                    let components = std::array::from_fn(|_| {
                        let ours = letters.next().filter(|&c| format.spacing(c) == spacing);
                        ours.map(format::component)
                    });
                    grid.views.push(PlaneView {
                        plane,
                        channels,
                        components,
                    });
                }
            }
        }
        layout
            .grids
            .sort_unstable_by_key(|grid| (grid.spacing, grid.views[0].channels));
        Some(layout)
    }

    /// The grid with the spacing of `new` and views of so many channels. If there is none, `new` is added.
    fn grid_like(&mut self, new: Grid, channels: usize) -> &mut Grid {
        let mut grids = self.grids.iter();
        let index = grids
            .position(|grid| grid.spacing == new.spacing && grid.views[0].channels == channels);
        let index = index.unwrap_or_else(|| {
            self.grids.push(new);
            self.grids.len() - 1
        });
        &mut self.grids[index]
    }
}

/// The rows of a plane that hold some lines of one field.
struct FieldRows {
    count: usize,
    first_stored: usize,
    stored_step: usize,
    /// Their numbers in the plane of a frame that has both fields.
    in_frame: AxisMap,
}

impl FieldRows {
    /// The plane has a row for every `spacing` lines of a field.
    fn new(placement: Placement, lines: Range<usize>, spacing: usize) -> Option<Self> {
        let (fields, mut field) = match placement.scan {
            Scan::Progressive => (1, 0),
            Scan::Woven(field) | Scan::Alone(field) => (2, field),
        };
        let in_field = |line: usize| line.saturating_sub(field).div_ceil(fields);
        let lines = in_field(lines.start)..in_field(lines.end);
        if lines.is_empty() {
            return None;
        }
        let (first, mut end) = (lines.start / spacing, lines.end.div_ceil(spacing));
        if let Scan::Woven(_) = placement.scan {
            // Halved chroma of 4n + 2 lines has no row for the last line of the bottom field.
            end = end.min(in_field(placement.stored[1].div_ceil(spacing)));
            if end == first {
                (field, end) = (0, first + 1);
            }
        }
        let (first_stored, stored_step) = match placement.scan {
            Scan::Woven(_) => (2 * first + field, 2),
            _ => (first, 1),
        };
        Some(Self {
            count: end - first,
            first_stored,
            stored_step,
            in_frame: AxisMap {
                origin: (first * fields + field) as f64,
                step: fields as f64,
            },
        })
    }
}
