//! Reads a frame or a still row by row, with a value of each component for every pixel.

use image::DynamicImage;

use crate::picture::axis_map::AxisMap;
use crate::picture::color::CodeRange;
use crate::picture::component::Component;
use crate::picture::format::{ALPHA, COMPONENTS};
use crate::picture::frame::{Frame, Plane};
use crate::picture::luma::BT709_LUMA;

/// A value in which black is 0 and white is 1, as weights of the first three components and a constant.
#[derive(Clone, Copy)]
pub(super) struct Weights([f32; 4]);

impl Weights {
    #[inline(always)]
    pub fn apply(self, [first, second, third]: [f32; 3]) -> f32 {
        first * self.0[0] + second * self.0[1] + third * self.0[2] + self.0[3]
    }

    /// `shares` of components that lie `spans` above their `zeros`.
    fn new(shares: [f64; 3], zeros: [f64; 3], spans: [f64; 3]) -> Self {
        let [a, b, c] = [0, 1, 2].map(|at| shares[at] / spans[at]);
        Self([a, b, c, -(a * zeros[0] + b * zeros[1] + c * zeros[2])].map(|part| part as f32))
    }
}

pub struct Pixels<'a> {
    pub(super) size: [usize; 2],
    /// `None` for floats.
    pub(super) bits: Option<u32>,
    pub(super) red: Weights,
    pub(super) green: Weights,
    pub(super) luma: Weights,
    /// The stored alpha of an opaque pixel.
    pub(super) opaque: f32,
    components: [Option<ComponentGrid<'a>>; COMPONENTS],
}

struct ComponentGrid<'a> {
    component: Component<'a>,
    size: [usize; 2],
    /// From the indices of pixels to those of samples.
    lines: [AxisMap; 2],
}

impl<'a> Pixels<'a> {
    pub fn of_frame(frame: &Frame<'a>) -> Self {
        let (picture, format) = (frame.layout.picture, frame.layout.picture.format);
        let range = CodeRange::new(format, picture.colorimetry);
        let stored = f64::from(1 << format.sample.shift);
        let [black, luma_span, neutral, chroma_span] = [
            range.black,
            range.luma_span,
            range.neutral_chroma,
            range.chroma_span,
        ]
        .map(|code| code * stored);
        let (kr, kb) = picture.colorimetry.kr_kb;
        let (red, blue, kg) = (2.0 - 2.0 * kr, 2.0 - 2.0 * kb, 1.0 - kr - kb);
        let [red, green, luma] = match format.is_rgb() || format.is_grey() {
            true => plain_weights(format.is_grey(), black, luma_span),
            false => [
                [1.0, 0.0, red],
                [1.0, -blue * kb / kg, -red * kr / kg],
                [1.0, 0.0, 0.0],
            ]
            .map(|shares| {
                Weights::new(
                    shares,
                    [black, neutral, neutral],
                    [luma_span, chroma_span, chroma_span],
                )
            }),
        };
        let samples = |index| {
            let mut grids = frame
                .layout
                .grids
                .iter()
                .filter(|_| index != ALPHA || format.has_alpha());
            let (grid, mut component) =
                grids.find_map(|grid| Some((grid, Component::of(frame, grid, index)?)))?;
            component.plane.top += grid.lead * component.channels * component.sample_bytes;
            let lines = [0, 1].map(|axis| AxisMap {
                origin: grid.positions[axis].index_of(0.5) - [grid.lead, 0][axis] as f64,
                step: grid.positions[axis].step.recip(),
            });
            Some(ComponentGrid {
                component,
                size: grid.visible_size(),
                lines,
            })
        };
        Self {
            size: picture.size,
            bits: Some(format.sample.depth),
            red,
            green,
            luma,
            opaque: (format.sample.max_code() << format.sample.shift) as f32,
            components: std::array::from_fn(samples),
        }
    }

    /// `bits` is the depth that its file had.
    pub(super) fn of_image(image: &'a DynamicImage, bits: Option<u32>) -> Self {
        let (color, size) = (
            image.color(),
            [image.width(), image.height()].map(|side| side as usize),
        );
        let channels = usize::from(color.channel_count());
        let sample_bytes = usize::from(color.bytes_per_pixel()) / channels;
        let white = bits.map_or(1, |_| (1 << (8 * sample_bytes)) - 1);
        let samples = |index| {
            let channel = match index {
                ALPHA => color.has_alpha().then_some(channels - 1)?,
                _ => (index == 0 || color.has_color()).then_some(index)?,
            };
            let plane = Plane {
                data: image.as_bytes(),
                top: 0,
                stride: (size[0] * channels * sample_bytes) as isize,
            };
            let big_endian = cfg!(target_endian = "big");
            Some(ComponentGrid {
                component: Component {
                    plane,
                    channels,
                    channel,
                    sample_bytes,
                    big_endian,
                },
                size,
                lines: [AxisMap::IDENTITY; 2],
            })
        };
        let [red, green, luma] = plain_weights(!color.has_color(), 0.0, white.into());
        Self {
            size,
            bits,
            red,
            green,
            luma,
            opaque: white as f32,
            components: std::array::from_fn(samples),
        }
    }

    pub fn has_transparency(&self) -> bool {
        let mut rows = self.rows([false, false, false, true]);
        self.components[ALPHA].is_some()
            && (0..self.size[1])
                .any(|y| rows.read(y)[ALPHA].iter().any(|&alpha| alpha < self.opaque))
    }

    /// Whether `weights` need each component. They never need alpha.
    pub(super) fn needs(weights: &[Weights]) -> [bool; COMPONENTS] {
        std::array::from_fn(|index| index != ALPHA && weights.iter().any(|set| set.0[index] != 0.0))
    }

    /// A reader of the `wanted` components. The others read as black and opaque.
    pub(super) fn rows(&self, wanted: [bool; COMPONENTS]) -> Rows<'_> {
        let width = self.size[0].next_multiple_of(2);
        Rows {
            pixels: self,
            wanted,
            values: [0.0, 0.0, 0.0, self.opaque].map(|value| vec![value; width]),
            halved: [(); 2].map(|()| vec![0.0; width / 2 + 4]),
        }
    }
}

/// Red, green and luma, of grey or of RGB.
fn plain_weights(is_grey: bool, black: f64, span: f64) -> [Weights; 3] {
    let shares = match is_grey {
        true => [[1.0, 0.0, 0.0]; 3],
        false => [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], BT709_LUMA],
    };
    shares.map(|shares| Weights::new(shares, [black; 3], [span; 3]))
}

pub(super) struct Rows<'a> {
    pixels: &'a Pixels<'a>,
    wanted: [bool; COMPONENTS],
    values: [Vec<f32>; COMPONENTS],
    /// Two rows of subsampled chroma, which start one sample before the picture.
    halved: [Vec<f32>; 2],
}

impl Rows<'_> {
    /// The stored samples of a row of pixels, by component. Subsampled chroma is interpolated linearly.
    #[inline(always)]
    pub fn read(&mut self, y: usize) -> [&[f32]; COMPONENTS] {
        let width = self.pixels.size[0];
        for ((samples, values), is_wanted) in self
            .pixels
            .components
            .iter()
            .zip(&mut self.values)
            .zip(self.wanted)
        {
            let samples = samples.as_ref().filter(|_| is_wanted);
            if let Some(grid) = samples {
                // Between two rows there is so much work that the processor does not foresee the next.
                let next = grid.lines[1].at(y) as usize + 2;
                grid.component.prefetch([0, next], grid.size[0]);
            }
            match samples {
                Some(grid) if grid.lines[0].step < 1.0 => grid.enlarge(y, &mut self.halved, values),
                Some(grid) => {
                    // A field has only every other row.
                    let row = ((grid.lines[1].at(y) + 0.5) as usize).min(grid.size[1] - 1);
                    grid.component
                        .read([0, row], [&mut values[..width]].into_iter())
                }
                None => {}
            }
        }
        self.values.each_ref().map(|values| &values[..width])
    }
}

impl ComponentGrid<'_> {
    #[inline(always)]
    fn enlarge(&self, y: usize, [upper, lower]: &mut [Vec<f32>; 2], values: &mut [f32]) {
        let [width, height] = self.size;
        let row = self.lines[1].at(y).clamp(0.0, (height - 1) as f64);
        let (above, share) = (row as usize, row.fract() as f32);
        let runs = [&mut upper[1..=width], &mut lower[1..=width]];
        (self.component).read(
            [0, above],
            runs.into_iter().take(1 + usize::from(share > 0.0)),
        );
        for (upper, lower) in upper.iter_mut().zip(&*lower) {
            *upper += (lower - *upper) * share;
        }
        let (first, last) = (upper[1], upper[width]);
        upper[0] = first;
        upper[width + 1..].fill(last);

        let pairs = values.as_chunks_mut::<2>().0;
        let count = pairs.len();
        let [even, odd] = [0, 1].map(|x| {
            let place = self.lines[0].at(x) + 1.0;
            let left = place as usize;
            (
                &upper[left..][..count],
                &upper[left + 1..][..count],
                place.fract() as f32,
            )
        });
        for (x, pair) in pairs.iter_mut().enumerate() {
            *pair = [
                even.0[x] + (even.1[x] - even.0[x]) * even.2,
                odd.0[x] + (odd.1[x] - odd.0[x]) * odd.2,
            ];
        }
    }
}
