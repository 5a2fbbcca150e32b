//! Any text is either refused in a short message, or gives a program whose reach can be worked out.

#![no_main]

use screenwarp_engine::warp::distortion::Distortion;
use screenwarp_engine::warp::program::Program;

libfuzzer_sys::fuzz_target!(|text: &str| {
    match text.parse() {
        Ok(formula) => {
            let program = Program::new([&formula, &formula]).into();
            let reached = Distortion::new(program, [-1.0..1.0, -0.5..0.5], |_| 0.5).reached;
            assert!(reached.iter().all(|side| side.start <= side.end));
        }
        Err(error) => assert!(error.to_string().len() < 4000),
    }
});
