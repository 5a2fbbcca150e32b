//! The warp as docs/geometry.md defines it: in f64, one sample at a time, with no shortcuts.

use std::ops::Range;

use super::picture::Picture;

pub const MODES: [&str; 7] = [
    "spiral",
    "twist",
    "twirl",
    "swirl",
    "smooth",
    "exponential",
    "rotate",
];
pub const EDGES: [&str; 4] = ["clamp", "mirror", "wrap", "color"];
pub const INTERPOLATIONS: [&str; 3] = ["nearest", "bilinear", "bicubic"];

/// How far from the formula a position may be, in samples. Half of what is promised.
const SLACK: f64 = 1.0 / 64.0;

#[derive(Clone, Debug)]
pub struct Warp {
    pub angle: f64,
    pub mode: &'static str,
    pub circle: bool,
    pub center: [f64; 2],
    pub radius: f64,
    pub interpolation: &'static str,
    pub edge: &'static str,
    pub color: u32,
    pub fade: f64,
    pub fade_shape: &'static str,
    pub zoom: f64,
    pub strength: f64,
    pub formula: Option<fn([f64; 2]) -> [f64; 2]>,
    /// Left, top, width and height of the crop meta.
    pub crop: Option<[usize; 4]>,
    /// The map's offsets from -1 to 1, and `displacement`.
    pub map: Option<(image::Rgb32FImage, f64)>,
    /// An ST map, whose alpha is 1.
    pub st: Option<image::Rgb32FImage>,
    /// The mask's values from 0 to 1, in red.
    pub mask: Option<image::Rgb32FImage>,
    pub confine: bool,
    pub invert: bool,
}

impl Warp {
    pub fn by(angle: f64) -> Self {
        Self {
            angle,
            mode: "spiral",
            circle: false,
            center: [0.5, 0.5],
            radius: 0.5,
            interpolation: "bilinear",
            edge: "clamp",
            color: 0xff00_0000,
            fade: 0.0,
            fade_shape: "flat",
            zoom: 1.0,
            strength: 1.0,
            formula: None,
            crop: None,
            map: None,
            st: None,
            mask: None,
            confine: false,
            invert: false,
        }
    }

    /// All but the formula, the maps, the mask and the crop, as in a launch line.
    pub fn properties(&self) -> String {
        let Self {
            angle,
            mode,
            center: [x, y],
            radius,
            interpolation,
            edge,
            color,
            fade,
            fade_shape,
            zoom,
            strength,
            confine,
            invert,
            ..
        } = self;
        let shape = if self.circle { "circle" } else { "frame" };
        format!(
            "rotation={angle} mode={mode} shape={shape} x-center={x} y-center={y} radius={radius} \
             interpolation={interpolation} edge={edge} color={color} fade={fade} zoom={zoom} \
             strength={strength} fade-shape={fade_shape} confine={confine} mask-invert={invert}"
        )
    }

    /// Where the pixel position `at` is read from, in a frame of `size` pixels.
    pub fn source(&self, at: [f64; 2], size: [f64; 2], aspect: f64) -> [f64; 2] {
        let unit = self.unit(size, aspect);
        let center = [self.center[0] * size[0], self.center[1] * size[1]];
        let zoom = self.zoom.powf(self.strength);
        let point = [0, 1].map(|axis| (at[axis] - center[axis]) / unit[axis] / zoom);
        let moved = self.formula.map_or(point, |formula| formula(point));
        let [x, y] = [0, 1].map(|axis| point[axis] + self.strength * (moved[axis] - point[axis]));
        let r = x.hypot(y);
        let k = (1.0 - r / self.radius).max(0.0);
        let share = match self.mode {
            "spiral" => r,
            "twist" => 0.1745 / (r + 0.1),
            "rotate" => 1.0,
            _ if self.radius == 0.0 => 0.0,
            "twirl" => k,
            "swirl" => k * k,
            "smooth" => k * k * (3.0 - 2.0 * k),
            "exponential" => (-5.0 * r / (self.radius * 2f64.ln())).exp(),
            other => panic!("no mode {other}"),
        };
        let (sin, cos) = (self.strength * self.angle * share).sin_cos();
        let turned = [x * cos + y * sin, y * cos - x * sin];
        let place = [at[0] / size[0], at[1] / size[1]];
        let mut offset = self.map.as_ref().map_or([0.0; 2], |(map, displacement)| {
            let [red, green] = stretched(map, place);
            [displacement * red, -displacement * green]
        });
        if let Some([red, green]) = self.st.as_ref().map(|map| stretched(map, place)) {
            offset = [
                (red * size[0] - at[0]) / unit[0],
                ((1.0 - green) * size[1] - at[1]) / unit[1],
            ];
        }
        [0, 1].map(|axis| center[axis] + unit[axis] * (turned[axis] + self.strength * offset[axis]))
    }

    /// The share of the effect at the pixel position `at`.
    fn share(&self, at: [f64; 2], size: [f64; 2], aspect: f64) -> f64 {
        let unit = self.unit(size, aspect);
        let [x, y] = [0, 1].map(|axis| (at[axis] - self.center[axis] * size[axis]) / unit[axis]);
        let disc = 1.0 - smoothstep((x.hypot(y) - 0.7 * self.radius) / (0.3 * self.radius));
        let mask =
            (self.mask.as_ref()).map(|mask| stretched(mask, [at[0] / size[0], at[1] / size[1]])[0]);
        match mask
            .into_iter()
            .chain(self.confine.then_some(disc))
            .reduce(|mask, disc| mask * disc)
        {
            Some(share) if self.invert => 1.0 - share,
            share => share.unwrap_or(1.0),
        }
    }

    /// That of every sample in turn, in a whole, progressive picture.
    pub fn shares(&self, input: &Picture) -> Vec<f64> {
        let all = input
            .components
            .iter()
            .enumerate()
            .flat_map(|(index, own)| {
                let grid = Grid::new(input, index, None);
                (0..own.codes.len()).map(move |at| {
                    self.share(
                        grid.position(at % own.width, at / own.width),
                        grid.size,
                        grid.aspect,
                    )
                })
            });
        all.collect()
    }

    fn unit(&self, size: [f64; 2], aspect: f64) -> [f64; 2] {
        let side = size[1].min(aspect * size[0]);
        if self.circle {
            [side / aspect, side]
        } else {
            size
        }
    }

    /// The share of `color` at the pixel position `at`.
    fn faded(&self, at: [f64; 2], size: [f64; 2], aspect: f64) -> f64 {
        let unit = self.unit(size, aspect);
        let distance = |at: [f64; 2]| {
            let [x, y] =
                [0, 1].map(|axis| (at[axis] - self.center[axis] * size[axis]) / unit[axis]);
            x.hypot(y)
        };
        let corners = [[0.0; 2], [size[0], 0.0], [0.0, size[1]], size].map(distance);
        let (fade, way) = (
            (self.strength * self.fade).min(1.0),
            distance(at) / corners.into_iter().fold(0.0, f64::max),
        );
        match self.fade_shape {
            "center" => smoothstep(2.0 * fade - way),
            "edges" => smoothstep(2.0 * fade - 1.0 + way),
            _ => fade,
        }
    }

    /// Every sample of a whole, progressive picture in turn, unrounded.
    pub fn exact(&self, input: &Picture) -> Vec<f64> {
        let components = input.components.iter().enumerate();
        let all =
            components.flat_map(|(index, own)| self.exact_at(input, index, 0..own.codes.len()));
        all.collect()
    }

    /// The same for some samples of one component, which count row after row.
    pub fn exact_at(
        &self,
        input: &Picture,
        component: usize,
        samples: impl Iterator<Item = usize>,
    ) -> impl Iterator<Item = f64> {
        let (fill, grid) = (self.fill(input), Grid::new(input, component, None));
        let width = input.components[component].width;
        samples.map(move |at| {
            let (x, y) = (at % width, at / width);
            self.value(input, &grid, &fill, [x, y], grid.source(self, x, y))
        })
    }

    /// Panics unless every sample of `output` is exact filtering, rounded, at a position within
    /// [`SLACK`] of the formula's.
    pub fn check(&self, input: &Picture, output: &Picture, context: &str) {
        if let Some(fault) = self.first_fault(input, output) {
            panic!(
                "{fault}\n  {context}\n  {}\n  {}",
                self.properties(),
                input.caps
            );
        }
    }

    pub fn first_fault(&self, input: &Picture, output: &Picture) -> Option<String> {
        let fill = self.fill(input);
        let weighted = is_alpha_weighted(input);
        for (index, component) in output.components.iter().enumerate() {
            let grid = Grid::new(input, index, self.crop);
            for (at, &code) in component.codes.iter().enumerate() {
                let (x, y) = (at % component.width, at / component.width);
                if !grid.columns.contains(&x)
                    || !grid.rows[y % grid.fields].contains(&(y / grid.fields))
                {
                    if code != input.components[index].codes[at] {
                        return Some(format!("component {index} at {x},{y} is not copied"));
                    }
                    continue;
                }
                if weighted && index < 3 && output.components[3].codes[at] == 0 {
                    continue;
                }
                let [u, v] = grid.source(self, x, y);
                let value = |du, dv| self.value(input, &grid, &fill, [x, y], [u + du, v + dv]);
                let code = f64::from(code);
                if (code - value(0.0, 0.0)).abs() <= 0.55 {
                    continue;
                }
                // An extreme can lie at the corner that bilinear has on a sample, and with bicubic
                // anywhere. The likeliest steps come first.
                let steps = |at: f64| {
                    let corner = (at.round() - at).clamp(-SLACK, SLACK);
                    let between = (-7..=7).map(|eighths| SLACK * f64::from(eighths) / 8.0);
                    [-SLACK, SLACK, corner].into_iter().chain(between)
                };
                let near = || steps(u).flat_map(|du| steps(v).map(move |dv| value(du, dv)));
                if near().all(|v| code > v + 0.55) || near().all(|v| code < v - 0.55) {
                    let exact = value(0.0, 0.0);
                    return Some(format!(
                        "component {index} at {x},{y} is {code}, not {exact:.2}"
                    ));
                }
            }
        }
        None
    }

    /// The unrounded code at `[u, v]`, which counts the samples of the field that `row` is in.
    fn value(
        &self,
        input: &Picture,
        grid: &Grid,
        fill: &[f64; 4],
        [column, row]: [usize; 2],
        [u, v]: [f64; 2],
    ) -> f64 {
        let component = &input.components[grid.component];
        let field = row % grid.fields;
        let fade = self.faded(grid.position(column, row), grid.size, grid.aspect);
        let weighted = grid.component < 3 && is_alpha_weighted(input);

        let fill_alpha = if weighted { fill[3] } else { 1.0 };
        let mut alpha_sum = fade * fill_alpha;
        let mut sum = alpha_sum * fill[grid.component];
        for (y, down) in taps(self.interpolation, v) {
            for (x, across) in taps(self.interpolation, u) {
                let (code, alpha) =
                    match (self.fold(x, &grid.columns), self.fold(y, &grid.rows[field])) {
                        (Some(x), Some(y)) => {
                            let y = y * grid.fields + field;
                            let alpha = if weighted {
                                input.components[3].at(x, y)
                            } else {
                                1
                            };
                            (f64::from(component.at(x, y)), f64::from(alpha))
                        }
                        _ => (fill[grid.component], fill_alpha),
                    };
                let share = (1.0 - fade) * across * down * alpha;
                sum += share * code;
                alpha_sum += share;
            }
        }
        let share = self.share(grid.position(column, row), grid.size, grid.aspect);
        let own_alpha = if weighted {
            input.components[3].at(column, row)
        } else {
            1
        };
        let untouched = (1.0 - share) * f64::from(own_alpha);
        let sum = share * sum + untouched * f64::from(component.at(column, row));
        (sum / (share * alpha_sum + untouched)).clamp(0.0, input.max_code())
    }

    fn fold(&self, index: i64, within: &Range<usize>) -> Option<usize> {
        let (index, size) = (index - within.start as i64, within.len() as i64);
        let folded = match self.edge {
            "clamp" => index.clamp(0, size - 1),
            "wrap" => index.rem_euclid(size),
            "mirror" if index.div_euclid(size) % 2 == 0 => index.rem_euclid(size),
            "mirror" => size - 1 - index.rem_euclid(size),
            _ => index,
        };
        (0..size)
            .contains(&folded)
            .then(|| within.start + folded as usize)
    }

    /// `color` as codes, by GStreamer's own tables of ranges and matrices.
    fn fill(&self, input: &Picture) -> [f64; 4] {
        let [a, r, g, b] = self.color.to_be_bytes().map(|byte| f64::from(byte) / 255.0);
        let (info, colorimetry) = (&input.info, input.info.colorimetry());
        let (offsets, scales) = info.range_offsets(colorimetry.range());
        let levels = if info.is_rgb() {
            [r, g, b, a]
        } else {
            let (kr, kb) = colorimetry.matrix().kr_kb().unwrap_or((0.299, 0.114));
            let y = kr * r + kb * b + (1.0 - kr - kb) * g;
            [y, 0.5 * (b - y) / (1.0 - kb), 0.5 * (r - y) / (1.0 - kr), a]
        };
        [0, 1, 2, 3].map(|index| {
            let code = f64::from(offsets[index]) + f64::from(scales[index]) * levels[index];
            code.round().min(input.max_code())
        })
    }
}

/// Red and green of a mask or a map, at a place given in fractions of the frame.
fn stretched(picture: &image::Rgb32FImage, [u, v]: [f64; 2]) -> [f64; 2] {
    let mut sums = [0.0; 2];
    for (y, down) in taps("bilinear", v * f64::from(picture.height()) - 0.5) {
        for (x, across) in taps("bilinear", u * f64::from(picture.width()) - 0.5) {
            let x = x.clamp(0, i64::from(picture.width()) - 1) as u32;
            let y = y.clamp(0, i64::from(picture.height()) - 1) as u32;
            sums = [0, 1]
                .map(|channel| sums[channel] + across * down * f64::from(picture[(x, y)][channel]));
        }
    }
    sums
}

/// For a map of 8 or 16 bits.
pub fn offsets_in(map: &image::DynamicImage) -> image::Rgb32FImage {
    let is_deep = map.color().bytes_per_pixel() > map.color().channel_count();
    let (max, neutral) = if is_deep {
        (65535.0, 32768.0)
    } else {
        (255.0, 128.0)
    };
    let values = map.to_rgba32f();
    image::Rgb32FImage::from_fn(map.width(), map.height(), |x, y| {
        let [red, green, blue, alpha] = values[(x, y)].0;
        [red, green, blue]
            .map(|value| alpha * ((value * max - neutral) / (neutral - 1.0)).max(-1.0))
            .into()
    })
}

pub fn smoothstep(x: f64) -> f64 {
    let x = x.clamp(0.0, 1.0);
    x * x * (3.0 - 2.0 * x)
}

pub fn is_alpha_weighted(picture: &Picture) -> bool {
    picture.info.has_alpha() && picture.info.format_info().w_sub()[1] == 0
}

/// The indices and weights along one axis, where sample n is at n.
fn taps(interpolation: &str, position: f64) -> impl Iterator<Item = (i64, f64)> {
    let (first, count) = match interpolation {
        "nearest" => ((position + 0.5).floor(), 1),
        "bilinear" => (position.floor(), 2),
        _ => (position.floor() - 1.0, 4),
    };
    (first as i64..).take(count).map(move |index| {
        let d = (position - index as f64).abs();
        let weight = match count {
            1 => 1.0,
            2 => 1.0 - d,
            _ if d < 1.0 => 1.5 * d.powi(3) - 2.5 * d * d + 1.0,
            _ => -0.5 * d.powi(3) + 2.5 * d * d - 4.0 * d + 2.0,
        };
        (index, weight)
    })
}

/// Where one component's samples sit in the crop.
struct Grid {
    component: usize,
    fields: usize,
    first: [f64; 2],
    step: [f64; 2],
    size: [f64; 2],
    aspect: f64,
    /// The samples that cover the crop: across, and down each field.
    columns: Range<usize>,
    rows: Vec<Range<usize>>,
}

impl Grid {
    fn new(picture: &Picture, component: usize, crop: Option<[usize; 4]>) -> Self {
        let (info, format) = (&picture.info, picture.info.format_info());
        let cosited = match picture
            .caps
            .structure(0)
            .unwrap()
            .get::<&str>("chroma-site")
        {
            Ok("mpeg2") => [true, false],
            Ok("cosited") => [true, true],
            Ok("jpeg") => [false, false],
            Ok(other) => panic!("no chroma site {other}"),
            Err(_) => [info.height() > 576, false],
        };
        let halved = [
            format.w_sub()[component] == 1,
            format.h_sub()[component] == 1,
        ];
        let [left, top, width, height] =
            crop.unwrap_or([0, 0, info.width() as usize, info.height() as usize]);
        let step = halved.map(|halved| 1 + usize::from(halved));
        let fields = 1 + usize::from(info.is_interlaced());
        let rows = (0..fields).map(|field| {
            let lines = (top..top + height).filter(|line| line % fields == field);
            let rows = Vec::from_iter(lines.map(|line| line / fields / step[1]));
            let stored = (picture.components[component].height - field).div_ceil(fields);
            rows.first()
                .map_or(0..0, |&first| first..stored.min(rows[rows.len() - 1] + 1))
        });
        Self {
            component,
            fields,
            first: [0, 1].map(|axis| {
                let site = if halved[axis] && !cosited[axis] {
                    1.0
                } else {
                    0.5
                };
                site - [left, top][axis] as f64
            }),
            step: step.map(|step| step as f64),
            size: [width as f64, height as f64],
            columns: left / step[0]..(left + width).div_ceil(step[0]),
            rows: rows.collect(),
            aspect: f64::from(info.par().numer()) / f64::from(info.par().denom()),
        }
    }

    fn position(&self, x: usize, y: usize) -> [f64; 2] {
        [0, 1].map(|axis| self.first[axis] + self.step[axis] * [x, y][axis] as f64)
    }

    fn source(&self, warp: &Warp, x: usize, y: usize) -> [f64; 2] {
        let source = warp.source(self.position(x, y), self.size, self.aspect);
        let [u, v] = [0, 1].map(|axis| (source[axis] - self.first[axis]) / self.step[axis]);
        [u, (v - (y % self.fields) as f64) / self.fields as f64]
    }
}
