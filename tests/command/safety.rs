//! Broken inputs and broken runs: a clear error, and no file lost or left half-written.

use std::process::{Child, Stdio};
use std::time::Duration;

use crate::sandbox::{AUDIO, PICTURE, Run, Sandbox};

#[test]
fn a_broken_input_is_named_with_its_cause_and_leaves_no_output() {
    let sandbox = Sandbox::with_clip();
    sandbox.write("empty.mp4", "");
    sandbox.write("text.mp4", "Dear diary, this is no film.");
    sandbox.ffmpeg(&format!("{AUDIO} audio.mp4"));
    let mut cases = vec![
        ("absent.mp4".into(), "cannot read it"),
        ("empty.mp4".into(), "is empty"),
        ("text.mp4".into(), "not a video"),
        ("audio.mp4".into(), "no video"),
    ];
    for (name, settings) in [
        ("index-last.mp4", "-c copy"),
        ("index-first.mp4", "-c copy -movflags faststart"),
        ("cut.mkv", "-c copy"),
        ("cut.avi", "-an"),
        ("cut.ivf", "-c:v libvpx"),
        ("cut.ts", "-c copy"),
        ("cut.png", "-frames 1"),
        ("cut.jpg", "-frames 1"),
    ] {
        sandbox.ffmpeg(&format!("-i clip.mp4 {settings} {name}"));
        let bytes = sandbox.read(name);
        sandbox.write(name, &bytes[..bytes.len() * 3 / 5 / 188 * 188 + 50]);
        cases.push((name.to_owned(), "truncated"));
    }
    let before = sandbox.list("");
    for (name, cause) in cases {
        sandbox
            .screenwarp(&format!("render {name} --rotation 1"))
            .ends(1, &[&name, cause]);
        assert_eq!(sandbox.list(""), before);
    }
}

#[test]
fn an_output_that_exists_needs_force_and_an_input_is_never_replaced() {
    let sandbox = Sandbox::with_clip();
    let clip = sandbox.read("clip.mp4");
    sandbox.write("out.mp4", "precious");
    sandbox
        .screenwarp("render clip.mp4 -o out.mp4")
        .ends(1, &["--force"]);
    assert_eq!(sandbox.read("out.mp4"), b"precious");
    sandbox
        .screenwarp("render clip.mp4 -o out.mp4 --force")
        .ends(0, &[]);
    assert_eq!(sandbox.frames("out.mp4").len(), 25);

    std::os::unix::fs::symlink("clip.mp4", sandbox.path("soft.mp4")).unwrap();
    std::os::unix::fs::symlink(".", sandbox.path("here")).unwrap();
    std::fs::hard_link(sandbox.path("clip.mp4"), sandbox.path("hard.mp4")).unwrap();
    for output in [
        "clip.mp4",
        "soft.mp4",
        "hard.mp4",
        "here/",
        "new/../clip.mp4",
    ] {
        sandbox
            .screenwarp(&format!("render clip.mp4 -o {output} --force"))
            .ends(2, &["over the input"]);
    }
    sandbox
        .screenwarp("transition out.mp4 soft.mp4 -o clip.mp4 --force")
        .ends(2, &["over the input"]);
    assert_eq!(sandbox.read("clip.mp4"), clip);
}

/// Sends `signal` once `child` has written something into `folder`, and returns its exit code.
pub fn signal_midway(
    sandbox: &Sandbox,
    mut child: Child,
    folder: &str,
    signal: &str,
) -> Option<i32> {
    let has_content = || {
        let mut entries = std::fs::read_dir(sandbox.path(folder))
            .into_iter()
            .flatten()
            .flatten();
        entries.any(|entry| entry.metadata().is_ok_and(|found| found.len() > 2000))
    };
    while !has_content() {
        assert!(child.try_wait().unwrap().is_none(), "it ended by itself");
        std::thread::sleep(Duration::from_millis(20));
    }
    Run::of(
        sandbox
            .program("sh", "-c")
            .arg(format!("kill -{signal} {}", child.id())),
    )
    .ends(0, &[]);
    child.wait().unwrap().code()
}

#[test]
fn a_signal_leaves_nothing_under_the_final_name() {
    let sandbox = Sandbox::new();
    sandbox.ffmpeg(&format!("{PICTURE} -frames 1 still.png"));
    for signal in ["INT", "TERM", "KILL"] {
        let mut command = sandbox.command(&format!(
            "render still.png --duration 9000 -o {signal}/out.mkv"
        ));
        let code = signal_midway(
            &sandbox,
            command.stderr(Stdio::null()).spawn().unwrap(),
            signal,
            signal,
        );
        assert!(!sandbox.path(signal).join("out.mkv").exists());
        if signal != "KILL" {
            assert_eq!((code, sandbox.list(signal)), (Some(1), vec![]));
        }
    }
}

#[test]
fn a_write_that_fails_leaves_the_old_output() {
    let sandbox = Sandbox::with_clip();
    for output in ["out.mp4", "out.mkv", "out.ts", "out.gif"] {
        sandbox.write(output, "precious");
        let before = sandbox.list("");
        // As on a full disk, writes fail after a few kilobytes.
        let mut limited = sandbox.program("sh", "-c");
        limited.args([
            "trap '' XFSZ; ulimit -f 16; exec \"$@\"",
            "sh",
            env!("CARGO_BIN_EXE_screenwarp"),
        ]);
        Run::of(
            limited
                .args(["render", "clip.mp4", "--force", "-o", output])
                .env("GST_REGISTRY_UPDATE", "no"),
        )
        .ends(1, &["too large"]);
        assert_eq!(
            (sandbox.list(""), sandbox.read(output)),
            (before, b"precious".into())
        );
    }
}
