//! `screenwarp live`, on the test source.

use std::process::Stdio;

use crate::safety::signal_midway;
use crate::sandbox::{Sandbox, mean_error};

#[test]
fn ctrl_c_leaves_a_playable_warped_recording_with_audio() {
    let sandbox = Sandbox::new();
    for ending in ["mp4", "mkv", "webm", "ts"] {
        let output = format!("{ending}/out.{ending}");
        let mut command = sandbox.command(&format!(
            "live --source test --audio -o {output} --fade 1 --color #ffffff"
        ));
        let child = command.stderr(Stdio::null()).spawn().unwrap();
        assert_eq!(signal_midway(&sandbox, child, ending, "INT"), Some(0));
        assert_eq!(sandbox.list(ending), [format!("out.{ending}")]);
        let levels = sandbox.pixels(&output, "scale=1:1", "gray");
        assert!(
            !levels.is_empty() && mean_error(&levels, &vec![255; levels.len()]) < 2.0,
            "{levels:?}"
        );
        assert!(!sandbox.packets(&output, "a:0").is_empty());
    }
}

#[test]
fn what_is_missing_is_named() {
    let sandbox = Sandbox::new();
    sandbox
        .screenwarp("live --device no-such-camera")
        .ends(1, &["no camera"]);
    sandbox
        .screenwarp("live --source test")
        .ends(1, &["no display"]);
    sandbox
        .screenwarp("live --source test --to absent")
        .ends(1, &["absent does not exist"]);
    sandbox
        .screenwarp("live --source test --preset teleport-out -o out.mp4")
        .ends(2, &["needs the stream's duration"]);
    sandbox.write("plain", "");
    sandbox
        .screenwarp("live --source test --to plain -o out.mp4")
        .ends(1, &["plain"]);
    assert_eq!(sandbox.list(""), ["plain"]);
}
