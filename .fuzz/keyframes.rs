//! Any text is either refused in a short message, or gives values within their properties' ranges.

#![no_main]
#![allow(
    dead_code,
    reason = "the modules are the crate's, which uses more of them"
)]

#[path = "../src/time/mod.rs"]
mod time;

use time::dials::{DIALS, Dials};
use time::schedule::{Easing, Schedule};

libfuzzer_sys::fuzz_target!(|input: (Option<u64>, i64, bool, &str)| {
    let (duration, t, repeat, text) = input;
    let duration = duration.map(|duration| (duration >> 1) as i64);
    let from_file = || time::keyframes_file::parse(text).map_err(|(_, error)| error);
    let parsed = text.parse().or_else(|_| from_file());
    match parsed.and_then(|keyframes| Schedule::new([&keyframes], duration)) {
        Ok(schedule) => {
            let mut dials = Dials::default();
            schedule.apply(&mut dials, t, Easing::Smooth, repeat);
            for dial in DIALS {
                let value = *(dial.field)(&mut dials);
                let nearest = value.clamp(*dial.range.start(), *dial.range.end());
                assert!((value - nearest).abs() < 1e-9, "{} is {value}", dial.name);
            }
        }
        Err(error) => assert!(error.to_string().len() < 1000),
    }
});
