//! `live`, `devices` and the manual's recipes on real device drivers. `make test-camera` runs these.

#[allow(dead_code, reason = "the command's tests use more of it")]
#[path = "../command/sandbox.rs"]
mod sandbox;
#[path = "../support/tools.rs"]
mod tools;

mod kernel;
mod pipewire;

use sandbox::Sandbox;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

/// Seconds from a recording's first frame to its last.
fn length(sandbox: &Sandbox, file: &str) -> f64 {
    let times = sandbox.frame_times(file);
    times[times.len() - 1] - times[0]
}

fn size(sandbox: &Sandbox, file: &str) -> String {
    let video = sandbox.stream(file, "v:0");
    format!("{}x{}", video["width"], video["height"])
}

#[track_caller]
fn assert_log(sandbox: &Sandbox, file: &str, phrases: &[&str]) {
    let log = String::from_utf8(sandbox.read(file)).unwrap();
    assert!(
        phrases.iter().all(|phrase| log.contains(phrase)),
        "{file}: {log}"
    );
}
