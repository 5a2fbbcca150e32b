//! Signals, terminals, full disks, permissions and what else is installed.

use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::process::Stdio;

use crate::safety::signal_midway;
use crate::sandbox::{PICTURE, Run, Sandbox};

const LIVE: &str = "live --source test --no-window";

#[test]
fn a_hangup_under_nohup_and_a_pause_stop_nothing() {
    let sandbox = Sandbox::new();
    sandbox.ffmpeg(&format!("{PICTURE} -frames 1 still.png"));
    let mut command = sandbox.installed(
        "nohup",
        "screenwarp render still.png --duration 90 --codec ffv1 -o out/out.mkv",
    );
    let child = command
        .stderr(Stdio::null())
        .stdout(Stdio::null())
        .spawn()
        .unwrap();
    sandbox
        .shell(&format!(
            "kill -STOP {0}; sleep 0.2; kill -CONT {0}",
            child.id()
        ))
        .ends(0, &[]);
    assert_eq!(signal_midway(&sandbox, child, "out", "HUP"), Some(0));
    assert_eq!(sandbox.list("out"), ["out.mkv"]);
}

#[test]
fn a_signal_ends_a_wait_for_a_silent_pipe() {
    let sandbox = Sandbox::new();
    let frames = sandbox.ffmpeg(&format!("{PICTURE} -vf loop=9:25 -f yuv4mpegpipe -"));
    let mut command = sandbox.command("render - -o out/out.ts --codec h264");
    let mut child = command
        .stdin(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    let mut pipe = child.stdin.take().unwrap();
    pipe.write_all(&frames).unwrap();
    assert_eq!(signal_midway(&sandbox, child, "out", "TERM"), Some(1));
    assert!(sandbox.list("out").is_empty());
}

#[test]
fn a_batch_goes_on_when_nobody_listens_but_lost_json_is_a_failure() {
    let sandbox = Sandbox::with_clip();
    for name in ["in/a.mp4", "in/b.mp4", "in/c.mp4"] {
        sandbox.write(name, sandbox.read("clip.mp4"));
    }
    sandbox.shell(
        "screenwarp render in -o piped/ 2>&1 | head -1; screenwarp render in -o full/ 2>/dev/full",
    )
    .ends(0, &[]);
    sandbox
        .shell("screenwarp render in -o json/ --json >/dev/full")
        .ends(1, &["JSON", "No space"]);
    assert_eq!(
        ["piped", "full", "json"].map(|folder| sandbox.list(folder).len()),
        [3; 3]
    );
}

#[test]
fn a_map_is_an_input_and_a_private_output_stays_private() {
    let sandbox = Sandbox::with_clip();
    sandbox.ffmpeg("-i clip.mp4 -frames 1 map.png -frames 1 still.png");
    sandbox
        .screenwarp("presets save mapped --displacement-map map.png")
        .ends(0, &[]);
    for command in [
        "render still.png --displacement-map map.png",
        "preview still.png --preset mapped",
    ] {
        sandbox
            .screenwarp(&format!("{command} -o map.png --force"))
            .ends(2, &["over the input"]);
    }
    sandbox.write("out.mp4", "private");
    std::fs::set_permissions(sandbox.path("out.mp4"), PermissionsExt::from_mode(0o600)).unwrap();
    sandbox
        .screenwarp("render clip.mp4 -o out.mp4 --force")
        .ends(0, &[]);
    assert_eq!(
        sandbox
            .path("out.mp4")
            .metadata()
            .unwrap()
            .permissions()
            .mode()
            & 0o777,
        0o600
    );
}

#[test]
fn a_recording_survives_a_full_disk_and_spares_the_old_file() {
    let sandbox = Sandbox::new();
    for ending in ["mp4", "mkv", "ts"] {
        let name = format!("rec.{ending}");
        sandbox.write(&name, "precious");
        // As on a full disk, writes fail after a while.
        let line = format!(
            "trap '' XFSZ; ulimit -f 1500; env -u GST_REGISTRY -u GST_PLUGIN_PATH GST_REGISTRY_UPDATE=no screenwarp {LIVE} -o {name} --force --rotation 0 --quality 50"
        );
        let partial = format!("rec-partial-1.{ending}");
        sandbox.shell(&line).ends(1, &["disk", &partial]);
        assert_eq!(sandbox.read(&name), b"precious");
        sandbox
            .screenwarp(&format!("render {partial} -o again.mkv --size 32x --force"))
            .succeeds_quietly();
    }
}

#[test]
fn a_recording_plays_after_a_kill() {
    let sandbox = Sandbox::new();
    let child = sandbox
        .command(&format!("{LIVE} -o out/rec.mp4 --audio"))
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    let has_fragment = || {
        sandbox.path("out").exists()
            && sandbox.list("out").iter().any(|name| {
                sandbox
                    .read(&format!("out/{name}"))
                    .windows(4)
                    .filter(|kind| kind == b"moof")
                    .count()
                    > 1
            })
    };
    while !has_fragment() {
        std::thread::sleep(std::time::Duration::from_millis(50));
    }
    assert_eq!(signal_midway(&sandbox, child, "out", "KILL"), None);
    assert!(
        !sandbox
            .frames(&format!("out/{}", sandbox.list("out")[0]))
            .is_empty()
    );
}

#[test]
fn closing_the_terminal_ends_a_recording_and_keeps_it() {
    let sandbox = Sandbox::new();
    let script = "\
import os, pty, sys, time
pid, terminal = pty.fork()
if pid == 0:
    os.execvp('screenwarp', ['screenwarp'] + sys.argv[1:])
while not any(os.path.getsize(name) > 2000 for name in os.listdir()):
    time.sleep(0.05)
os.close(terminal)
sys.exit(os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]))";
    let mut python = sandbox.installed("/usr/bin/python3", "-c");
    Run::of(
        python
            .arg(script)
            .args(LIVE.split(' '))
            .args(["-o", "rec.mp4"]),
    )
    .ends(0, &[]);
    assert!(!sandbox.frames("rec.mp4").is_empty());
}

#[test]
fn keys_can_come_through_a_pipe_whose_end_does_not_quit() {
    let sandbox = Sandbox::new();
    let line = format!(
        r"printf '+\r\nquite so\nm\n' | screenwarp {LIVE} --speed 1 -o first.mkv --duration 2"
    );
    sandbox.shell(&line).ends(0, &["speed 1.25", "mode twist"]);
    assert!(sandbox.frame_times("first.mkv").last() > Some(&0.5));
    let line = format!(
        "(until [ -n \"$(find . -name '*.part' -size +2k)\" ]; do sleep 0.1; done; echo q) | screenwarp {LIVE} -o second.mkv"
    );
    sandbox.shell(&line).ends(0, &[]);
}

/// Where the registry is scanned without a helper, an installed plugin is loaded into the command.
#[test]
fn an_installed_copy_of_the_plugin_changes_nothing() {
    let (sandbox, registry) = (Sandbox::new(), tempfile::tempdir().unwrap());
    let arguments = format!("{LIVE} -o out.mkv --duration 1 --fade 1 --color #ffffff");
    let mut command = sandbox.with_plugin(env!("CARGO_BIN_EXE_screenwarp"), &arguments);
    command
        .env("GST_REGISTRY", registry.path().join("new"))
        .env("GST_REGISTRY_FORK", "no");
    Run::of(&mut command).ends(0, &[]);
    assert!(sandbox.pixels("out.mkv", "scale=1:1", "gray")[0] > 250);
}

#[test]
fn only_live_and_devices_start_gstreamer() {
    let sandbox = Sandbox::with_clip();
    let starts_it = |arguments: &str| {
        let run = Run::of(sandbox.command(arguments).env("GST_DEBUG", "GST_INIT:4"));
        run.ends(0, &[]).stderr.contains("GST_INIT")
    };
    assert!(starts_it("devices"));
    for arguments in [
        "warps",
        "presets save mine --warp wave",
        "presets",
        "render clip.mp4 --preset mine --cues 0.2",
        "preview clip.mp4",
        "transition clip.mp4 clip.mp4 -o out.mp4 --duration 0.4",
    ] {
        assert!(!starts_it(arguments), "{arguments}");
    }
}
