//! Any text is either refused in a short message, or gives values within their properties' ranges.

#![no_main]
#![allow(
    dead_code,
    reason = "the modules are the crate's, which uses more of them"
)]

#[path = "../src/warp/keyframes.rs"]
mod keyframes;
#[path = "../src/warp/params.rs"]
mod params;
#[path = "../src/warp/schedule.rs"]
mod schedule;
#[path = "../src/warp/timeline.rs"]
mod timeline;

use params::{DIALS, Easing, Params};

libfuzzer_sys::fuzz_target!(|input: (Option<u64>, i64, bool, &str)| {
    let (duration, t, repeat, text) = input;
    let duration = duration.map(|duration| (duration >> 1) as i64);
    let parsed = text.parse();
    match parsed.and_then(|keyframes| schedule::Schedule::new(&keyframes, duration)) {
        Ok(schedule) => {
            let mut params = Params::default();
            schedule.apply(&mut params, t, Easing::Smooth, repeat);
            for dial in DIALS {
                let value = *(dial.field)(&mut params);
                let nearest = value.clamp(*dial.range.start(), *dial.range.end());
                assert!((value - nearest).abs() < 1e-9, "{} is {value}", dial.name);
            }
        }
        Err(error) => assert!(error.to_string().len() < 1000),
    }
});
