//! `screenwarp live`, on the test source.

use std::process::Stdio;

use crate::safety::signal_midway;
use crate::workshop::{Workshop, mean_error};

#[test]
fn ctrl_c_leaves_a_playable_warped_recording_with_sound() {
    let shop = Workshop::new();
    for ending in ["mp4", "mkv", "webm", "ts"] {
        let output = format!("{ending}/out.{ending}");
        let mut command = shop.command(&format!(
            "live --source test --audio -o {output} --fade 1 --color #ffffff"
        ));
        let child = command.stderr(Stdio::null()).spawn().unwrap();
        assert_eq!(signal_midway(&shop, child, ending, "INT"), Some(0));
        assert_eq!(shop.list(ending), [format!("out.{ending}")]);
        let levels = shop.pixels(&output, "scale=1:1", "gray");
        assert!(
            !levels.is_empty() && mean_error(&levels, &vec![255; levels.len()]) < 2.0,
            "{levels:?}"
        );
        assert!(!shop.packets(&output, "a:0").is_empty());
    }
}

#[test]
fn what_is_missing_is_named() {
    let shop = Workshop::new();
    shop.screenwarp("live --device no-such-camera")
        .ends(1, &["no camera"]);
    shop.screenwarp("live --source test")
        .ends(1, &["no display"]);
    shop.screenwarp("live --source test --to absent")
        .ends(1, &["absent does not exist"]);
    shop.screenwarp("live --source test --preset teleport-out -o out.mp4")
        .ends(2, &["needs the stream's duration"]);
    shop.write("plain", "");
    shop.screenwarp("live --source test --to plain -o out.mp4")
        .ends(1, &["plain"]);
    assert_eq!(shop.list(""), ["plain"]);
}
