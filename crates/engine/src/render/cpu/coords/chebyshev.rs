//! Tables for Chebyshev's polynomials. None exceeds 1 between -1 and 1, so leaving out a term of
//! their series costs no more than its coefficient.

use std::f32::consts::FRAC_1_SQRT_2;

/// The zeros of the polynomials of degree 6 and 8, at which a function is sampled.
pub const SIX_NODES: [f32; 6] = [
    -0.9659258,
    -FRAC_1_SQRT_2,
    -0.25881904,
    0.25881904,
    FRAC_1_SQRT_2,
    0.9659258,
];
pub const EIGHT_NODES: [f32; 8] = [
    -0.98078525,
    -0.8314696,
    -0.55557024,
    -0.19509032,
    0.19509032,
    0.55557024,
    0.8314696,
    0.98078525,
];

const fn polynomial(degree: usize, x: f64) -> f64 {
    match degree {
        0 => 1.0,
        1 => x,
        _ => 2.0 * x * polynomial(degree - 1, x) - polynomial(degree - 2, x),
    }
}

/// By node, what its value adds to each coefficient.
pub const fn analysis<const N: usize>(nodes: [f32; N]) -> [[f32; N]; N] {
    let (mut table, mut at) = ([[0.0; N]; N], 0);
    while at < N * N {
        let (node, degree) = (at / N, at % N);
        let share = if degree == 0 { 1.0 } else { 2.0 } / N as f64;
        table[node][degree] = (share * polynomial(degree, nodes[node] as f64)) as f32;
        at += 1;
    }
    table
}

/// By degree, the values at even steps from -1 to 1.
pub const fn synthesis<const TERMS: usize, const STEPS: usize>() -> [[f32; STEPS]; TERMS] {
    let (mut table, mut at) = ([[0.0; STEPS]; TERMS], 0);
    while at < TERMS * STEPS {
        let (degree, step) = (at / STEPS, at % STEPS);
        table[degree][step] =
            polynomial(degree, 2.0 * step as f64 / (STEPS - 1) as f64 - 1.0) as f32;
        at += 1;
    }
    table
}
