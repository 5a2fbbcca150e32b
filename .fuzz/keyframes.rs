//! Any text is either refused in a short message, or gives values within their properties' ranges.

#![no_main]

use screenwarp_engine::animation::curves::Curves;
use screenwarp_engine::params::choices::Easing;
use screenwarp_engine::params::table::{DIALS, Params};

libfuzzer_sys::fuzz_target!(|input: (Option<u64>, i64, bool, &str)| {
    let (duration, t, repeat, text) = input;
    let duration = duration.map(|duration| (duration >> 1) as i64);
    let from_file =
        || screenwarp_engine::animation::keyframes_file::parse(text).map_err(|(_, error)| error);
    let parsed = text.parse().or_else(|_| from_file());
    match parsed.and_then(|keyframes| Curves::new([&keyframes], duration)) {
        Ok(curves) => {
            let mut params = Params::default();
            curves.apply(&mut params, t, Easing::Smooth, repeat);
            for dial in DIALS {
                let value = *(dial.field)(&mut params);
                let nearest = value.clamp(*dial.range.start(), *dial.range.end());
                assert!((value - nearest).abs() < 1e-9, "{} is {value}", dial.name);
            }
        }
        Err(error) => assert!(error.to_string().len() < 1000),
    }
});
