//! Any text is either refused in a short message, or gives values within their properties' ranges.

#![no_main]

use std::sync::Arc;

use screenwarp_engine::animation::curves::Curves;
use screenwarp_engine::animation::keyframes::Keyframes;
use screenwarp_engine::animation::keyframes_file;
use screenwarp_engine::animation::timing::TrackGroup;
use screenwarp_engine::params::{Kind, PARAMS, Params, Value};

libfuzzer_sys::fuzz_target!(|input: (Option<u64>, i64, &str)| {
    let (duration, t, text) = input;
    let duration = duration.map(|duration| (duration >> 1) as i64);
    let from_file = || keyframes_file::parse(text).map_err(|(_, error)| error);
    let group = text
        .parse()
        .or_else(|_| from_file())
        .map(|keyframes: Keyframes| TrackGroup {
            tracks: keyframes.tracks.into_iter().map(Arc::new).collect(),
            replaced: Vec::new(),
        });
    match group.and_then(|group| Curves::new([&group], duration)) {
        Ok(curves) => {
            let mut params = Params::default();
            curves.apply(&mut params, |_| t);
            for param in PARAMS {
                if let (Kind::Number { min, max, .. }, Some(Value::Number(value))) =
                    (param.kind, params.get(param))
                {
                    assert!(
                        (value - value.clamp(min, max)).abs() < 1e-9,
                        "{} is {value}",
                        param.name
                    );
                }
            }
        }
        Err(error) => assert!(error.to_string().len() < 1000),
    }
});
