//! The frei0r filter against frei0r's own distortions.

use std::path::Path;

use crate::case;
use crate::contender::{Contender, per_frame};
use crate::frei0r::{Effect, built};

const SIZE: [u32; 2] = [1920, 1080];

pub fn run() {
    println!("A frei0r plugin's time over screenwarp's, through the same interface:");
    let peers = [
        (
            "distort0r",
            &[("Amplitude", "0.2"), ("Use Velocity", "1")][..],
            "speed=1",
        ),
        (
            "lenscorrection",
            &[("Correction near center", "0.3")],
            "warp=fisheye",
        ),
    ];
    for ((peer, values, look), threads) in peers.into_iter().flat_map(|row| [(row, 1), (row, 2)]) {
        case(&format!("{peer} over {look}, {threads} thread(s)"), || {
            let settings = format!("{look} n-threads={threads}");
            (
                through(
                    &Path::new("/usr/lib/frei0r-1").join(format!("{peer}.so")),
                    values,
                ),
                through(&built("screenwarp"), &[("settings", &settings)]),
            )
        });
    }
}

/// Opaque frames, with every value set again for each, as MLT does it.
fn through(path: &Path, values: &[(&'static str, &str)]) -> Contender {
    let (mut effect, mut random) = (Effect::new(path, SIZE), fastrand::Rng::with_seed(1));
    let values = Vec::from_iter(values.iter().map(|&(name, text)| (name, text.to_owned())));
    let input = Vec::from_iter((0..SIZE[0] * SIZE[1]).map(|_| random.u32(..) | 0xff00_0000));
    let mut output = input.clone();
    per_frame(move |time| {
        values
            .iter()
            .for_each(|(name, text)| effect.set(name, text));
        effect.update(time, &[&input], &mut output);
    })
}
