//! Where the samples of a stream's frames lie, in the picture and in memory.

use super::color::Colorimetry;
use super::format::{self, COMPONENTS, Format};

pub const MAX_SIDE: usize = 32767;
pub const MAX_PIXELS: usize = 1 << 28;

/// What the caps say about a stream.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Picture {
    pub format: &'static Format,
    /// Width and height in pixels.
    pub size: [usize; 2],
    /// A pixel's width over its height.
    pub pixel_aspect: f64,
    /// Per axis: whether chroma sits on the first pixel that it covers, or between them.
    pub cosited: [bool; 2],
    pub colorimetry: Colorimetry,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Layout {
    pub picture: Picture,
    pub planes: Vec<PlaneShape>,
    /// The full-size grid, then the chroma grid if chroma is subsampled.
    pub grids: Vec<Grid>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PlaneShape {
    pub rows: usize,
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
        pixels.div_ceil(self.spacing[0]) * self.run_bytes
    }
}

/// Samples that share their positions, and so their warped coordinates.
#[derive(Clone, Debug, PartialEq)]
pub struct Grid {
    /// Samples across and down.
    pub size: [usize; 2],
    /// Pixels from one sample to the next.
    pub spacing: [usize; 2],
    /// Position of the first sample, in pixels from the frame's top left corner.
    pub origin: [f64; 2],
    pub layers: Vec<Layer>,
}

/// A plane as one grid sees it: rows of texels, each with up to four channels.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Layer {
    pub plane: usize,
    pub channels: usize,
    /// The component in each channel. `None` belongs to the other grid, as in YUY2.
    pub components: [Option<usize>; COMPONENTS],
}

impl Layer {
    pub fn channel_of(&self, component: usize) -> Option<usize> {
        self.components.iter().position(|&c| c == Some(component))
    }
}

impl Layout {
    pub fn new(picture: Picture) -> Self {
        let Picture { format, size, .. } = picture;
        let mut layout = Self {
            picture,
            planes: Vec::new(),
            grids: vec![Grid::new(&picture, [1, 1])],
        };
        if format.subsampling != [1, 1] {
            layout.grids.push(Grid::new(&picture, format.subsampling));
        }

        for (plane, run) in format.planes.iter().enumerate() {
            let spacings = run.chars().map(|letter| format.spacing(letter));
            let spacing = spacings.max().unwrap_or([1, 1]);
            let run_bytes = run.len() * format.sample.bytes;
            layout.planes.push(PlaneShape {
                rows: size[1].div_ceil(spacing[1]),
                row_bytes: size[0].div_ceil(spacing[0]) * run_bytes,
                spacing,
                run_bytes,
            });

            for grid in &mut layout.grids {
                // A run of YUYV holds two texels of luma, and one of chroma.
                let channels = run.len() * grid.spacing[0] / spacing[0];
                let mut components = [None; COMPONENTS];
                for (component, letter) in components.iter_mut().zip(run.chars().take(channels)) {
                    if format.spacing(letter) == grid.spacing {
                        *component = Some(format::component(letter));
                    }
                }
                if components.iter().any(Option::is_some) {
                    grid.layers.push(Layer {
                        plane,
                        channels,
                        components,
                    });
                }
            }
        }
        layout
    }
}

impl Grid {
    fn new(picture: &Picture, spacing: [usize; 2]) -> Self {
        Self {
            size: [0, 1].map(|axis| picture.size[axis].div_ceil(spacing[axis])),
            spacing,
            origin: [0, 1].map(|axis| match picture.cosited[axis] {
                true => 0.5,
                false => 0.5 * spacing[axis] as f64,
            }),
            layers: Vec::new(),
        }
    }
}
