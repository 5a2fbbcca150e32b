//! The times and strengths at which a layer is traced, and the path that those knots span.
//!
//! A path is a few parabolas, each through three knots. With one kind of blur, it runs along the
//! shutter's times or the streak's strengths. With both kinds, it runs along the two diagonals of
//! those, which have the same mean and covariance as the whole rectangle.

use std::f64::consts::TAU;

use arrayvec::ArrayVec;

/// The most in a path at the layer's own strength, and in one of the fringe's.
pub const MAX_OWN_SEGMENTS: usize = 4;
const MAX_FRINGE_SEGMENTS: usize = 2;

pub const MAX_SEGMENTS: usize = MAX_OWN_SEGMENTS + 2 * MAX_FRINGE_SEGMENTS;

/// Each of the three paths has a knot to start from, and two for each segment.
pub const MAX_KNOTS: usize = 3 + 2 * MAX_SEGMENTS;

/// A parabola may miss a value by this share of the value's range along the path, plus [`ABSOLUTE_TOLERANCE`].
const RELATIVE_TOLERANCE: f64 = 0.01;
const ABSOLUTE_TOLERANCE: f64 = 1e-4;

/// Where the most segments end. They differ in length, or a path of many turns could have all its knots
/// at one angle, and would seem not to move.
const UNEVEN_ENDS: [f64; MAX_OWN_SEGMENTS + 1] = [-0.5, -0.197, 0.0, 0.271, 0.5];

/// A time and a strength, each from -1/2 to 1/2.
pub type Place = [f64; 2];

/// What a path is read for. The number is an index.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ray {
    /// The picture, at the layer's own strength.
    Own,
    /// The fringe's red, at a lower strength.
    Red,
    /// The fringe's blue, at a higher strength.
    Blue,
}

#[derive(Clone, Copy, Debug)]
pub struct Segment {
    /// The indices of the layer's subframes at its start, middle and end. Without blur they are all the same.
    pub knots: [usize; 3],
    pub ray: Ray,
    /// Which of the two diagonals it lies on. It is 0 with one kind of blur.
    pub diagonal: usize,
    /// Its share of its path.
    pub weight: f32,
}

impl Segment {
    pub fn is_point(&self) -> bool {
        self.knots[0] == self.knots[2]
    }
}

/// The lines of a path, each as the step from its start to its end. All cross at the place 0.
pub fn lines(has_times: bool, has_strengths: bool) -> &'static [Place] {
    match (has_times, has_strengths) {
        (false, false) => &[],
        (true, false) => &[[1.0, 0.0]],
        (false, true) => &[[0.0, 1.0]],
        (true, true) => &[[1.0, 1.0], [-1.0, 1.0]],
    }
}

/// A point on the unit circle.
fn on_circle(turns: f64) -> [f64; 2] {
    (TAU * turns).sin_cos().into()
}

/// The fewest segments on each of the `lines` that follow what moves the picture. For a place, `at` gives
/// those values, and then the ones that repeat, in turns.
pub fn count_needed<const VALUES: usize, const TURNS: usize>(
    lines: &[Place],
    at: impl Fn(Place) -> ([f64; VALUES], [f64; TURNS]),
) -> usize {
    let follows = |line: Place, count: usize| {
        // The knots, and the places half way between them.
        let places = (0..=4 * count).map(|index| index as f64 / (4 * count) as f64 - 0.5);
        let found: ArrayVec<_, { 4 * MAX_OWN_SEGMENTS + 1 }> =
            places.map(|way| at(line.map(|step| step * way))).collect();
        let fits = |value: &dyn Fn(usize) -> f64| {
            let all = || (0..found.len()).map(value);
            let range = all().fold(f64::MIN, f64::max) - all().fold(f64::MAX, f64::min);
            (0..count).all(|segment| {
                let [a, b, c, d, e] = std::array::from_fn(|step| value(4 * segment + step));
                // The parabola through a, c and e passes (3a + 6c - e) / 8 at the place of b.
                let misses = [
                    3.0 * a + 6.0 * c - e - 8.0 * b,
                    3.0 * e + 6.0 * c - a - 8.0 * d,
                ];
                (misses.iter())
                    .all(|miss| miss.abs() / 8.0 <= RELATIVE_TOLERANCE * range + ABSOLUTE_TOLERANCE)
            })
        };
        (0..VALUES).all(|index| fits(&|at| found[at].0[index]))
            && (0..TURNS).all(|index| {
                let mut steps = found
                    .windows(2)
                    .map(|two| two[1].1[index] - two[0].1[index]);
                steps.all(|step| step.abs() < 0.25)
                    && (0..2).all(|axis| fits(&|at| on_circle(found[at].1[index])[axis]))
            })
    };
    let most = MAX_OWN_SEGMENTS / lines.len().max(1);
    (1..most)
        .find(|&count| lines.iter().all(|&line| follows(line, count)))
        .unwrap_or(most)
}

/// The path of `ray`, with `count` segments on each of the `lines` if it has room for them.
/// `add_knot` is called once for each knot, first for the place 0, and returns the knot's index.
pub fn path(
    ray: Ray,
    lines: &[Place],
    count: usize,
    mut add_knot: impl FnMut(Place) -> usize,
) -> ArrayVec<Segment, { MAX_OWN_SEGMENTS }> {
    let (center, mut segments) = (add_knot([0.0; 2]), ArrayVec::new());
    let point = Segment {
        knots: [center; 3],
        ray,
        diagonal: 0,
        weight: 1.0,
    };
    let most = match ray {
        Ray::Own => MAX_OWN_SEGMENTS,
        Ray::Red | Ray::Blue => MAX_FRINGE_SEGMENTS,
    };
    for (diagonal, step) in lines.iter().enumerate() {
        let count = count.min(most / lines.len());
        let end = |index: usize| match count {
            MAX_OWN_SEGMENTS => UNEVEN_ENDS[index],
            _ => index as f64 / count as f64 - 0.5,
        };
        let mut knot = |index: usize| match index == count {
            true => center,
            false => {
                add_knot(step.map(|step| step * end(index / 2).midpoint(end(index.div_ceil(2)))))
            }
        };
        let mut start = knot(0);
        for segment in 0..count {
            let knots = [start, knot(2 * segment + 1), knot(2 * segment + 2)];
            start = knots[2];
            segments.push(Segment {
                knots,
                diagonal,
                weight: (end(segment + 1) - end(segment)) as f32 / lines.len() as f32,
                ..point
            });
        }
    }
    segments.extend(lines.is_empty().then_some(point));
    segments
}
