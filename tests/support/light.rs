//! Light as docs/geometry.md defines it: in f64, on R'G'B' at every pixel, with no shortcuts.

use super::picture::Picture;
use super::reference::is_alpha_weighted;

#[derive(Clone, Copy, Debug)]
pub struct Light {
    pub glow: f64,
    pub radius: f64,
    pub fringe: f64,
    pub saturation: f64,
    pub strength: f64,
}

type Rgb = [f64; 3];

impl Light {
    pub const NONE: Self = Self {
        glow: 0.0,
        radius: 0.03,
        fringe: 0.0,
        saturation: 1.0,
        strength: 1.0,
    };

    pub fn properties(&self) -> String {
        format!(
            "glow={} glow-radius={} fringe={} saturation={} strength={}",
            self.glow, self.radius, self.fringe, self.saturation, self.strength
        )
    }

    /// Every sample in turn, unrounded. `warp` gives the same of a source at a strength.
    pub fn exact(&self, input: &Picture, warp: impl Fn(&Picture, f64) -> Vec<f64>) -> Vec<f64> {
        let (colors, source) = (Colors::new(input), self.glowing(input));
        let warped = warp(&source, self.strength);
        let [mut pixels, reds, blues] = [1.0, 1.0 - self.fringe, 1.0 + self.fringe].map(|gain| {
            colors.pixels(&if gain == 1.0 {
                warped.clone()
            } else {
                warp(&source, self.strength * gain)
            })
        });
        let gain = (1.0 + self.strength * (self.saturation - 1.0)).max(0.0);
        for ((pixel, red), blue) in pixels.iter_mut().zip(reds).zip(blues) {
            let (luma, split) = (colors.luma(*pixel), [red[0], pixel[1], blue[2]]);
            *pixel = split.map(|value| luma + (value - colors.luma(split)) * gain);
        }
        colors.samples(&pixels, &warped)
    }

    fn glowing(&self, input: &Picture) -> Picture {
        let share = (self.strength * self.glow).min(1.0);
        if share == 0.0 {
            return input.clone();
        }
        let colors = Colors::new(input);
        let codes = input
            .components
            .iter()
            .flat_map(|component| &component.codes);
        let codes = Vec::from_iter(codes.map(|&code| f64::from(code)));
        let mut pixels = colors.pixels(&codes);
        let weighted = pixels.iter().enumerate().map(|(at, &pixel)| {
            let mut weight = colors.luma(pixel).clamp(0.0, 1.0).powi(6) + 0.001;
            if is_alpha_weighted(input) {
                weight *= f64::from(input.components[3].codes[at]);
            }
            [
                weight * pixel[0],
                weight * pixel[1],
                weight * pixel[2],
                weight,
            ]
        });
        let ([width, height], par) = (colors.size, input.info.par());
        let aspect = f64::from(par.numer()) / f64::from(par.denom());
        let sigma = self.radius * (height as f64).min(aspect * width as f64);
        let sums = gaussian(&Vec::from_iter(weighted), [width, 1], sigma / aspect);
        for (pixel, sum) in pixels
            .iter_mut()
            .zip(gaussian(&sums, [height, width], sigma))
        {
            *pixel = [0, 1, 2].map(|at| pixel[at] + share * (sum[at] / sum[3] - pixel[at]));
        }
        let (mut glowing, mut samples) =
            (input.clone(), colors.samples(&pixels, &codes).into_iter());
        for code in glowing
            .components
            .iter_mut()
            .flat_map(|component| &mut component.codes)
        {
            *code = samples.next().unwrap().round() as u16;
        }
        glowing
    }
}

/// Along an axis of `length` pixels that lie `stride` apart, which is mirrored at its ends.
fn gaussian(pixels: &[[f64; 4]], [length, stride]: [usize; 2], sigma: f64) -> Vec<[f64; 4]> {
    let reach = (7.0 * sigma).ceil() as isize;
    let weights =
        Vec::from_iter((-reach..=reach).map(|away| (-0.5 * (away as f64 / sigma).powi(2)).exp()));
    let blurred = (0..pixels.len()).map(|at| {
        let (own, mut sum) = (at / stride % length, [0.0; 4]);
        for (away, weight) in (-reach..).zip(&weights) {
            let index = (own as isize + away).rem_euclid(2 * length as isize) as usize;
            let tap = pixels[at - own * stride + index.min(2 * length - 1 - index) * stride];
            sum = [0, 1, 2, 3].map(|part| sum[part] + weight * tap[part]);
        }
        sum
    });
    blurred.collect()
}

/// Converts between a picture's samples and R'G'B'. A sample of halved chroma is the mean of its pixels.
struct Colors<'a> {
    picture: &'a Picture,
    size: [usize; 2],
    kr_kb: (f64, f64),
    /// The offset and the scale of each component.
    ranges: [[f64; 2]; 3],
}

impl<'a> Colors<'a> {
    fn new(picture: &'a Picture) -> Self {
        let (info, colorimetry) = (&picture.info, picture.info.colorimetry());
        let (offsets, scales) = info.range_offsets(colorimetry.range());
        let matrix = colorimetry.matrix().kr_kb().ok().filter(|_| info.is_yuv());
        Self {
            picture,
            size: [info.width(), info.height()].map(|side| side as usize),
            kr_kb: matrix.unwrap_or((0.2126, 0.0722)),
            ranges: [0, 1, 2].map(|at| [offsets[at], scales[at]].map(f64::from)),
        }
    }

    fn luma(&self, [red, green, blue]: Rgb) -> f64 {
        let (kr, kb) = self.kr_kb;
        kr * red + (1.0 - kr - kb) * green + kb * blue
    }

    /// The index among all samples of a pixel's component, if the picture has that.
    fn sample(&self, pixel: usize, component: usize) -> Option<usize> {
        let (components, format) = (&self.picture.components, self.picture.info.format_info());
        let width = components.get(component)?.width;
        let x = (pixel % self.size[0]) >> format.w_sub()[component];
        let y = (pixel / self.size[0]) >> format.h_sub()[component];
        let before: usize = components[..component]
            .iter()
            .map(|own| own.codes.len())
            .sum();
        Some(before + y * width + x)
    }

    fn pixels(&self, samples: &[f64]) -> Vec<Rgb> {
        let (kr, kb) = self.kr_kb;
        let pixels = (0..self.size[0] * self.size[1]).map(|pixel| {
            let levels @ [y, cb, cr] = [0, 1, 2].map(|component| {
                let [offset, scale] = self.ranges[component];
                (self.sample(pixel, component)).map_or(0.0, |at| (samples[at] - offset) / scale)
            });
            let (red, blue) = (y + 2.0 * (1.0 - kr) * cr, y + 2.0 * (1.0 - kb) * cb);
            match self.picture.info.is_rgb() {
                true => levels,
                false => [red, (y - kr * red - kb * blue) / (1.0 - kr - kb), blue],
            }
        });
        pixels.collect()
    }

    /// Clipped to the range of codes. Alpha comes from `others`.
    fn samples(&self, pixels: &[Rgb], others: &[f64]) -> Vec<f64> {
        let ((kr, kb), mut sums) = (self.kr_kb, vec![(0.0, 0.0); others.len()]);
        for (index, &pixel) in pixels.iter().enumerate() {
            let y = self.luma(pixel);
            let levels = match self.picture.info.is_rgb() {
                true => pixel,
                false => [
                    y,
                    0.5 * (pixel[2] - y) / (1.0 - kb),
                    0.5 * (pixel[0] - y) / (1.0 - kr),
                ],
            };
            for (component, [offset, scale]) in self.ranges.into_iter().enumerate() {
                if let Some(at) = self.sample(index, component) {
                    sums[at] = (
                        sums[at].0 + offset + scale * levels[component],
                        sums[at].1 + 1.0,
                    );
                }
            }
        }
        let samples =
            sums.into_iter()
                .zip(others)
                .map(|((sum, count), &other)| match count > 0.0 {
                    true => (sum / count).clamp(0.0, self.picture.max_code()),
                    false => other,
                });
        samples.collect()
    }
}
