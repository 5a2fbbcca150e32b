//! The server of `screenwarp tune`. `crates/panel/tests` drives its page.

use serde_json::json;

use crate::page::Page;
use crate::sandbox::{Sandbox, mean_error};

const RGB_CLIP: &str = "-f lavfi -i testsrc2=size=96x64:rate=10:duration=20 -pix_fmt bgr0";
/// By way of RGB, as `videoconvert` would take the padding of BGRx for alpha.
const TO_FILE: &str = "video/x-raw,format=RGB ! videoconvert ! video/x-raw,format=RGBA ! filesink location=launched.rgba";
const FRAME_BYTES: usize = 96 * 64 * 4;

fn tune(sandbox: &Sandbox, arguments: &str) -> Page {
    Page::open(sandbox.command(&format!("tune --no-open {arguments}")))
}

#[test]
fn a_request_needs_the_token_the_host_and_the_origin() {
    let sandbox = Sandbox::with_clip();
    let [page, other] = [(); 2].map(|()| tune(&sandbox, "clip.mp4"));
    let Page { host, token, .. } = &page;
    assert!(host.starts_with("127.0.0.1:") && token.len() == 32 && *token != other.token);
    let port: u16 = host[10..].parse().unwrap();
    let sockets = std::fs::read_to_string("/proc/net/tcp").unwrap();
    assert!(sockets.contains(&format!("0100007F:{port:04X} 00000000:0000 0A")));

    let right = format!("Host: {host}\r\n");
    let edit = json!({"action": "set", "values": {"zoom": "2"}}).to_string();
    for (token, headers) in [
        ("", right.clone()),
        (&token[1..], right.clone()),
        (&other.token, right.clone()),
        (token, format!("Host: rebound.example:{port}\r\n")),
        (token, format!("{right}Origin: http://site.example\r\n")),
        (token, format!("{right}Origin: http://{}\r\n", other.host)),
        (token, format!("{right}Origin: null\r\n")),
    ] {
        for (method, path) in [
            ("GET", ""),
            ("GET", "main.js"),
            ("GET", "picture"),
            ("POST", "edit"),
        ] {
            let answer = page.request(&format!("{method} /{token}/{path}"), &headers, &edit);
            assert_eq!(answer.status, 403, "{token} {path} {headers}");
        }
    }
    assert_eq!(page.line("command"), "screenwarp render clip.mp4");
    let answer = page.request(
        &format!("POST /{token}/edit"),
        &format!("{right}Origin: http://{host}\r\n"),
        &edit,
    );
    assert_eq!(
        answer.json()["commandLine"],
        "screenwarp render clip.mp4 --zoom 2"
    );
    assert!(page.get("").head.contains("default-src 'self'"));
}

#[test]
fn a_request_names_no_path_and_has_a_limit() {
    let sandbox = Sandbox::with_clip();
    sandbox.write("mine.wgsl", "p * 2");
    let page = tune(&sandbox, "clip.mp4 --formula-file mine.wgsl");
    let params = page.get("project").json()["params"].take();
    let files = Vec::from_iter(
        params
            .as_array()
            .unwrap()
            .iter()
            .filter(|param| param["kind"] == "file"),
    );
    assert_eq!(files.len(), 5);
    for name in files.iter().map(|param| param["name"].as_str().unwrap()) {
        let refusal = page.set(json!({name: "clip.mp4"})).json();
        assert!(
            refusal["error"]
                .as_str()
                .unwrap()
                .contains("cannot name a file"),
            "{name}"
        );
    }
    assert_eq!(
        page.get("state").json()["values"]["formula-file"]["text"],
        "mine.wgsl"
    );
    for path in ["clip.mp4", "../clip.mp4", "%2e%2e/clip.mp4"] {
        assert_eq!(page.get(path).status, 404);
    }
    let saved = page.post(
        "action",
        json!({"action": "save", "name": "../name", "replaces": false}),
    );
    assert_eq!(saved.status, 200);
    assert_eq!(
        sandbox
            .list("../data/gstreamer-1.0/presets")
            .last()
            .unwrap(),
        "GstScreenWarp.prs"
    );
    assert_eq!(sandbox.list(""), ["clip.mp4", "mine.wgsl"]);

    assert_eq!(
        page.set(json!({"keyframes": " ".repeat(1 << 20)})).status,
        413
    );
    assert_eq!(page.set(json!({"adapter": "a\0b"})).status, 422);
    for query in [
        "time=nan",
        "time=-1&width=0",
        "time=1e300&height=4000000000",
        "width=1&height=1",
    ] {
        assert_eq!(page.get(&format!("picture?{query}")).status, 200, "{query}");
    }
}

#[test]
fn any_frame_in_any_order_is_the_one_that_render_writes() {
    let sandbox = Sandbox::new();
    sandbox.ffmpeg(&format!("{RGB_CLIP} -c:v libx264rgb -g 12 -bf 2 clip.mp4"));
    sandbox.ffmpeg("-f lavfi -i testsrc=size=32x32:rate=7:duration=15 -g 5 mask.mp4");
    sandbox.write("track.csv", "frame,x,y\n0,10,10\n200,90,60");
    for (flags, rate) in [
        ("--preset dizzy", 10.0),
        ("--speed 0.4 --mask mask.mp4 --trim 2..", 10.0),
        ("--preset teleport --cues 0.5,end-5.5 --fps 4", 4.0),
        ("--warp bulge --follow-file track.csv", 10.0),
    ] {
        let page = tune(
            &sandbox,
            &format!("clip.mp4 -o out.mkv --codec ffv1 {flags}"),
        );
        sandbox
            .shell(&format!("{} --force", page.line("command")))
            .ends(0, &[]);
        let written = sandbox.pixels("out.mkv", "null", "rgba");
        for time in [15.0, 1.0, 15.5, 9.0, 17.5, 0.0] {
            let expected = &written[(time * rate) as usize * FRAME_BYTES..][..FRAME_BYTES];
            assert!(page.picture(time) == expected, "{flags} at {time}");
        }
    }
}

#[test]
fn the_lines_are_the_shortest_and_keep_any_text() {
    let sandbox = Sandbox::new();
    let name = "-it's \"a\" $(b) \\ ! c=d;é.mkv";
    sandbox.ffmpeg(&format!("{RGB_CLIP} -t 1 -c:v ffv1 plain.mkv"));
    sandbox.ffmpeg(
        "-f lavfi -i testsrc=size=32x32:rate=10:duration=1 -pix_fmt gray -c:v ffv1 mask.mkv",
    );
    sandbox.write(name, sandbox.read("plain.mkv"));
    let mut command = sandbox.command("tune --no-open -o out.mkv --mask mask.mkv --");
    command.arg(name);
    let page = Page::open(command);
    let preset = "my \"own\" `look` ! fakesink";
    page.set(json!({"rotation": "-2", "antialias": "true"}));
    page.post(
        "action",
        json!({"action": "save", "name": preset, "replaces": false}),
    );
    page.set(json!({"preset": preset}));
    page.set(json!({"antialias": "false", "formula": "-p // \"'$x' ! \u{1b}\n\t* 0.9 // \\", "keyframes": "fade:0=0, 1=1"}));
    sandbox.shell(&page.line("command")).ends(0, &[]);
    sandbox
        .shell(&page.line("launch").replace("autovideosink", TO_FILE))
        .ends(0, &[]);
    for frames in [
        sandbox.pixels("out.mkv", "null", "rgba"),
        sandbox.read("launched.rgba"),
    ] {
        assert!(frames[4 * FRAME_BYTES..][..FRAME_BYTES] == page.picture(0.4));
    }

    for (flags, expected) in [
        ("--speed 3 --edge clamp", ""),
        (
            "--preset daydream --glow 0.32 --fade 0.5 --speed 0",
            " --preset daydream --fade 0.5",
        ),
        ("--zoom 1 --confine", " --zoom 1 --confine"),
        ("--preset dream --glow 0", " --preset dream --glow 0"),
    ] {
        let line = tune(&sandbox, &format!("plain.mkv {flags}")).line("command");
        assert_eq!(line, format!("screenwarp render plain.mkv{expected}"));
    }
}

#[test]
fn a_transitions_launch_line_plays_the_same_cut() {
    let sandbox = Sandbox::new();
    sandbox.ffmpeg(&format!("{RGB_CLIP} -t 2 -c:v ffv1 a.mkv"));
    sandbox.ffmpeg(&format!("{RGB_CLIP} -t 2 -vf negate -c:v ffv1 b.mkv"));
    let page = tune(&sandbox, "a.mkv b.mkv --duration 0.8 --radius 0.9");
    sandbox
        .shell(&page.line("launch").replace("autovideosink", TO_FILE))
        .ends(0, &[]);
    let launched = sandbox.read("launched.rgba");
    for frame in [25, 14, 3, 18] {
        let shown = page.picture(frame as f64 / 10.0);
        assert!(
            mean_error(&shown, &launched[frame * FRAME_BYTES..][..FRAME_BYTES]) < 0.1,
            "{frame}"
        );
    }
}

#[test]
fn hdr_is_shown_as_on_an_ordinary_screen() {
    let sandbox = Sandbox::new();
    for transfer in ["smpte2084", "arib-std-b67"] {
        let to_hdr = format!(
            "zscale=min=709:tin=709:pin=709:t={transfer}:p=2020:m=2020_ncl:npl=203,format=yuv420p10le"
        );
        sandbox.ffmpeg(&format!("-y -f lavfi -i color=0xb06030:size=64x32:duration=0.2,scale=out_color_matrix=bt709,format=yuv420p -vf {to_hdr} -c:v ffv1 hdr.mkv"));
        let shown = tune(&sandbox, "hdr.mkv --rotation 0").picture(0.0);
        assert!(
            mean_error(&shown[..3], &[0xb0, 0x60, 0x30]) < 3.0,
            "{transfer}: {:?}",
            &shown[..3]
        );
    }
}

#[test]
fn memory_stays_flat_in_the_clips_length() {
    let sandbox = Sandbox::new();
    sandbox.ffmpeg(
        "-f lavfi -i testsrc2=size=640x360:rate=10:duration=60 -preset ultrafast -g 20 clip.mp4",
    );
    let page = tune(&sandbox, "clip.mp4 --preset daydream --backend cpu");
    let [short, long] = [0..60, 60..600].map(|frames| {
        frames.for_each(|frame| drop(page.picture(f64::from(frame) / 10.0)));
        let status = std::fs::read_to_string(format!("/proc/{}/status", page.child.id())).unwrap();
        let mut words = status
            .split_whitespace()
            .skip_while(|word| *word != "VmRSS:");
        words.nth(1).unwrap().parse::<u32>().unwrap()
    });
    // The further frames would take 180 MB.
    assert!(long < short + 20_000, "{short} kB, and then {long} kB");
}

#[test]
fn it_opens_a_browser_and_names_what_it_cannot_use() {
    let sandbox = Sandbox::with_clip();
    let script = "mkdir bin; printf '#!/bin/sh\\necho $1 >opened' >bin/xdg-open; chmod +x bin/xdg-open
        PATH=$PWD/bin:$PATH screenwarp tune clip.mp4 >printed &
        for _ in {1..100}; do [ -s opened ] || sleep 0.1; done; kill $!; wait $!; cmp opened printed";
    sandbox.shell(script).ends(0, &[]);
    sandbox.ffmpeg("-i clip.mp4 -frames 1 photo.png");
    for (arguments, code, cause) in [
        ("absent.mp4", 1, "absent.mp4: cannot read it"),
        ("clip.mp4 -o clip.mp4", 2, "over the input"),
        ("clip.mp4 -o -", 2, "no pipe"),
        ("photo.png -o out.mp4", 2, "needs --duration"),
        ("bin", 2, "a folder"),
        ("clip.mp4 --dissolve 1", 2, "--dissolve has no use"),
        ("clip.mp4 clip.mp4 --trim 0..1", 2, "--trim has no use"),
        ("clip.mp4 clip.mp4 --cues 1", 2, "--cues has no use"),
    ] {
        sandbox
            .screenwarp(&format!("tune --no-open {arguments}"))
            .ends(code, &[cause]);
    }
}

#[test]
fn a_live_page_undoes_an_order_on_its_own_and_follows_a_preset_that_is_saved_again() {
    let sandbox = Sandbox::new();
    sandbox
        .screenwarp("presets save mine --fade 1")
        .ends(0, &[]);
    let page = Page::open(
        sandbox
            .command("live --source test --size 64x --panel --no-open --no-window --preset mine"),
    );
    let undo = || page.post("edit", json!({"action": "undo"})).json()["commandLine"].take();
    page.set(json!({"color": "#ffffff"}));
    sandbox
        .shell("for _ in {1..50}; do screenwarp control set zoom 2 && break; sleep 0.1; done")
        .ends(0, &["zoom 2"]);
    let plain = "screenwarp live --source test --size 64x --preset mine";
    assert_eq!(undo(), format!("{plain} --color 0xffffffff"));
    page.post(
        "action",
        json!({"action": "save", "name": "mine", "replaces": true}),
    );
    assert_eq!(undo(), plain);
    std::thread::sleep(std::time::Duration::from_secs(1));
    assert!(page.picture(0.0).iter().all(|&code| code > 250));
    assert!(page.get("state").json()["launchLine"].is_null());
}
