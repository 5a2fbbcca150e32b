//! The plugins in the real `melt` and `ffmpeg`.

use crate::sandbox::{Run, Sandbox, mean_error};

const FRAME_BYTES: usize = 128 * 72 * 3;

/// Both clips are two seconds of PNG frames, which MLT reads and writes without a change.
fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    for (name, source) in [("a", "testsrc2"), ("b", "rgbtestsrc")] {
        sandbox.ffmpeg(&format!(
            "-f lavfi -i {source}=size=128x72:rate=30:duration=2 -pix_fmt rgb24 -c:v png {name}.mov"
        ));
    }
    sandbox.write(
        "profile",
        "description=test\nwidth=128\nheight=72\nframe_rate_num=30\nframe_rate_den=1\nprogressive=1\n\
        sample_aspect_num=1\nsample_aspect_den=1\ndisplay_aspect_num=16\ndisplay_aspect_den=9\n",
    );
    sandbox
}

fn melt(sandbox: &Sandbox, arguments: &str, threads: u32) -> (Run, Vec<u8>) {
    let run = sandbox.shell(&format!(
        "melt -silent -profile ./profile {arguments} -consumer avformat:melted.mov vcodec=png pix_fmt=rgba an=1 \
         mlt_image_format=rgba real_time=-{threads}"
    ));
    (
        run.ends(0, &[]),
        sandbox.pixels("melted.mov", "null", "rgb24"),
    )
}

fn expected(sandbox: &Sandbox, arguments: &str) -> Vec<u8> {
    sandbox
        .shell(&format!(
            "screenwarp {arguments} --backend cpu --codec ffv1 --force -o expected.mkv"
        ))
        .ends(0, &[]);
    sandbox.pixels("expected.mkv", "null", "rgb24")
}

#[track_caller]
fn assert_same(found: &[u8], expected: &[u8], context: &str) {
    assert_eq!(found.len(), expected.len(), "{context}");
    for (index, (found, expected)) in found
        .chunks(FRAME_BYTES)
        .zip(expected.chunks(FRAME_BYTES))
        .enumerate()
    {
        // The hosts' times differ in their last digits, which can tip a rounding.
        let error = mean_error(found, expected);
        assert!(error < 0.01, "{context}: frame {index} is off by {error}");
    }
}

#[test]
fn melt_draws_what_render_draws_on_one_thread_and_on_several() {
    let sandbox = sandbox();
    sandbox.ffmpeg("-f lavfi -i gradients=size=32x32:seed=1 -frames 1 mask.png");
    for (controls, flags) in [
        ("mode=twist speed=2", "--mode twist --speed 2"),
        (
            "preset=teleport cues=0.25 mask=mask.png antialias=1 color=#ff8000",
            "--preset teleport --cues 0.25 --mask mask.png --antialias --color '#ff8000'",
        ),
        ("0=dizzy 2=0.5", "--preset dizzy --strength 0.5"),
        (
            "'zoom=0=1;60=3'",
            "--keyframes zoom:0=1,2=3 --easing linear",
        ),
        (
            "'formula=0=\"let r = length(p); p * r\"'",
            "--formula 'let r = length(p); p * r'",
        ),
        (
            "'settings=0=\"preset=teleport-out cue-length=2 glow=0\"'",
            "--preset teleport-out --glow 0",
        ),
    ] {
        let expected = expected(&sandbox, &format!("render a.mov {flags}"));
        for threads in [1, 3] {
            let (run, found) = melt(
                &sandbox,
                &format!("a.mov -attach frei0r.screenwarp {controls}"),
                threads,
            );
            assert!(!run.stderr.contains("screenwarp:"), "{}", run.stderr);
            assert_same(&found, &expected, controls);
        }
    }
}

#[test]
fn melts_transition_is_that_of_the_command() {
    let sandbox = sandbox();
    for (controls, flags) in [
        ("cue-length=1", ""),
        (
            "'progress=0=0;30=1' preset=flashback fade=0.2 'settings=0=\"noise=0\"'",
            "--preset flashback --fade 0.2 --noise 0",
        ),
    ] {
        let expected = expected(
            &sandbox,
            &format!("transition a.mov b.mov --duration 1 {flags}"),
        );
        for threads in [1, 3] {
            let found = melt(
                &sandbox,
                &format!("a.mov b.mov -mix 30 -mixer frei0r.screenwarpmix {controls}"),
                threads,
            )
            .1;
            assert_same(&found, &expected, controls);
        }
    }
}

#[test]
fn a_bad_value_passes_the_picture_through_with_one_line() {
    let sandbox = sandbox();
    let plain = sandbox.pixels("a.mov", "null", "rgb24");
    for (controls, cause) in [
        (
            "rotation=1 'fade=0=2;59=3'",
            "Bad fade: expected a number from 0 to 1",
        ),
        ("preset=absent", "There is no preset \"absent\""),
        ("preset=teleport-out", "set cue-length"),
        ("formula=radios", "there is no such name"),
        ("rotation=1 mask=absent.png", "absent.png"),
        ("'settings=mode=twist'", "0=\"mode=twist"),
    ] {
        let (run, found) = melt(
            &sandbox,
            &format!("a.mov -attach frei0r.screenwarp {controls}"),
            3,
        );
        let lines = Vec::from_iter(
            run.stderr
                .lines()
                .filter(|line| line.contains("screenwarp:")),
        );
        assert!(
            matches!(lines[..], [line] if line.contains(cause)),
            "{}",
            run.stderr
        );
        assert!(found == plain, "{controls}");
    }
}

#[test]
fn ffmpeg_draws_what_render_draws() {
    let sandbox = sandbox();
    for (parameters, flags) in [
        ("daydream", "--preset daydream"),
        ("none|mode=twist speed=2", "--mode twist --speed 2"),
        (
            "dream|keyframes=zoom\\:0=1,2=2|0.5",
            "--preset dream --keyframes zoom:0=1,2=2 --strength 0.5",
        ),
    ] {
        let filters = format!(
            "settb=1/1000000000,setpts=PTS/1000,frei0r=screenwarp:filter_params='{parameters}',setpts=PTS*1000"
        );
        let line = format!(
            "ffmpeg -v error -y -i a.mov -vf \"{filters}\" -pix_fmt rgb24 -f rawvideo found.rgb"
        );
        sandbox.shell(&line).succeeds_quietly();
        assert_same(
            &sandbox.read("found.rgb"),
            &expected(&sandbox, &format!("render a.mov {flags}")),
            parameters,
        );
    }
}
