//! Cues, the looks of `screenwarpmix`, and commands to `live`.

use crate::sandbox::{H264, PICTURE, Run, Sandbox, mean_error};

const FRAME: usize = 160 * 96;

fn with_long_clip() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.ffmpeg(&format!(
        "{PICTURE} -vf loop=5:25 -c:v ffv1 -pix_fmt yuv420p long.mkv"
    ));
    sandbox
}

#[test]
fn only_the_frames_in_a_cue_change() {
    let sandbox = with_long_clip();
    sandbox.screenwarp("render long.mkv -o out.mkv --preset teleport --cues 1,4,47.5 --cue-length 0.8 --strength 0.7").ends(0, &["cue at 47.5 s is past its end"]);
    let [before, after] = ["long.mkv", "out.mkv"].map(|file| sandbox.pixels(file, "null", "gray"));
    let errors = Vec::from_iter(
        before
            .chunks(FRAME)
            .zip(after.chunks(FRAME))
            .map(|(a, b)| mean_error(a, b)),
    );
    for (frame, error) in errors.iter().enumerate() {
        assert_eq!(
            *error > 0.0,
            (26..45).contains(&frame) || (101..120).contains(&frame),
            "frame {frame}"
        );
    }
    assert!(errors[35] > 20.0);
}

#[test]
fn a_preview_shows_the_cues() {
    let sandbox = with_long_clip();
    sandbox.screenwarp("preview long.mkv --fade 1 --rotation 0 --color #ff00ff --cues 1,4 --cue-length 0.2 --cue-ramp 0 --frames 4 -o sheet.png").succeeds_quietly();
    let sheet = image::open(sandbox.path("sheet.png")).unwrap().into_rgb8();
    assert!(
        (0..4).all(|index| mean_error(&sheet[(200 + 404 * index, 50)].0, &[255, 0, 255]) < 3.0)
    );
}

#[test]
fn a_still_that_shows_nothing_gets_a_warning() {
    let sandbox = Sandbox::with_clip();
    sandbox.ffmpeg("-i clip.mp4 -frames 1 still.png");
    sandbox
        .screenwarp("render still.png --preset teleport-in")
        .ends(0, &["a fade covers", "--duration"]);
}

#[test]
fn any_transition_is_the_mixs_picture() {
    let sandbox = Sandbox::new();
    for (name, filter) in [("a", "null"), ("b", "negate,vflip")] {
        sandbox.ffmpeg(&format!("{PICTURE} -vf {filter} -c:v ffv1 -pix_fmt yuv420p {name}.mkv -vf {filter} -pix_fmt yuv420p {name}.yuv"));
    }
    let input = |name| format!("filesrc location={name}.yuv ! rawvideoparse width=160 height=96");
    for (flags, properties) in [
        ("", "preset=teleport"),
        ("--radius 0.8", "preset=teleport radius=0.8"),
        ("--preset memory --fade 0.1", "preset=memory fade=0.1"),
        ("--warp wave --dissolve 0.7", "warp=wave dissolve=0.7"),
        ("--preset flashback", "preset=flashback"),
        ("--strength 0.5 --rotation 3", "strength=0.5 rotation=3"),
    ] {
        sandbox
            .screenwarp(&format!(
                "transition a.mkv b.mkv -o out.mkv --force --duration 0.8 {flags}"
            ))
            .succeeds_quietly();
        let line = format!(
            "screenwarpmix name=mix {properties} cues=0.2 cue-length=0.8 sink_1::offset=200000000 ! filesink location=mix.yuv {} ! mix.sink_0 {} ! mix.sink_1",
            input("a"),
            input("b")
        );
        Run::of(&mut sandbox.with_plugin("gst-launch-1.0", &line)).ends(0, &[]);
        assert!(
            mean_error(
                &sandbox.pixels("out.mkv", "null", "yuv420p"),
                &sandbox.read("mix.yuv")
            ) < 0.05,
            "{flags}"
        );
    }
}

#[test]
fn each_cut_has_its_length_and_a_clip_can_be_cropped_to_fit() {
    let sandbox = Sandbox::with_clip();
    sandbox.ffmpeg(&format!(
        "{PICTURE} -vf scale=160:192,setsar=1,loop=1:25 {H264} tall.mp4"
    ));
    sandbox.screenwarp("transition clip.mp4 tall.mp4 clip.mp4 -o out.mkv --codec ffv1 --duration 0.2,0.8 --fit crop").succeeds_quietly();
    let (output, cropped) = (
        sandbox.pixels("out.mkv", "null", "gray"),
        sandbox.pixels("tall.mp4", "crop=160:96", "gray"),
    );
    assert_eq!(output.len(), (100 - 5 - 20) * FRAME);
    assert!(
        mean_error(
            &output[25 * FRAME..50 * FRAME],
            &cropped[5 * FRAME..30 * FRAME]
        ) < 0.5
    );
    sandbox
        .screenwarp("transition clip.mp4 clip.mp4 -o two.mp4 --duration 1,5")
        .ends(2, &["2 lengths for 1 cut"]);
    sandbox
        .screenwarp("transition clip.mp4 clip.mp4 -o two.mp4 --cues 1")
        .ends(2, &["each cut is a cue"]);
}

#[test]
fn live_waits_for_its_cue_and_takes_commands_on_standard_input() {
    let sandbox = Sandbox::new();
    sandbox.ffmpeg(&format!("-f lavfi -i color=black:size=320x192:duration=3 -f lavfi -i sine=duration=3 {H264} a#%20.mp4"));
    let live =
        "screenwarp live --uri 'a#%20.mp4' --size 160x --no-window --codec ffv1 --cues manual";
    let levels = |file| sandbox.pixels(file, "scale=1:1", "gray");
    sandbox
        .shell(&format!("{live} -o idle.mkv --duration 1"))
        .succeeds_quietly();
    assert!(levels("idle.mkv").iter().all(|&level| level == 0));
    assert!(levels("idle.mkv").len() < 32);
    assert_eq!(sandbox.stream("idle.mkv", "v:0")["height"], 96);

    let commands = r"set fade 9\ndance\npreset nothing\n1\npreset teleport\nSET fade-shape flat\nset fade 1\nb\nb\ntrigger\n";
    let told = [
        "from 0 to 1",
        "\"dance\" is not a command",
        "no preset \"nothing\"",
        "preset daydream",
        "bypassed",
    ];
    sandbox
        .shell(&format!("printf '{commands}' | {live} -o cued.mkv"))
        .ends(0, &told);
    let levels = levels("cued.mkv");
    assert!(
        levels.iter().any(|&level| level > 150) && levels.last() == Some(&0),
        "{levels:?}"
    );
    let line = r"printf 'preset teleport-out\nset formula p *\nset fade 0.8\nset keyframes zoom:0=1\nset zoom 2\nset adapter nothing\nset backend gpu\n' | screenwarp live --source test --no-window -o kept.mkv --duration 1";
    sandbox.shell(line).ends(
        0,
        &[
            "teleport-out is not loaded",
            "Bad formula",
            "\nfade 0.8",
            "keyframes drive zoom",
            "\"nothing\"",
        ],
    );
    sandbox
        .screenwarp("live --uri absent.mp4 -o out.mkv")
        .ends(1, &["absent.mp4"]);
}

#[test]
fn live_takes_its_default_preset_until_an_effect_is_set_and_a_picked_preset_wins() {
    let sandbox = Sandbox::new();
    sandbox.ffmpeg(&format!(
        "-f lavfi -i color=black:size=64x48:duration=1 {H264} black.mp4"
    ));
    let last_level = |input: &str, flags: &str| {
        let live = "screenwarp live --uri black.mp4 --no-window --codec ffv1 -o out.mkv --force";
        sandbox
            .shell(&format!("echo {input} | {live} {flags}"))
            .succeeds_quietly();
        *sandbox
            .pixels("out.mkv", "scale=1:1", "gray")
            .last()
            .unwrap()
    };
    // The haze of `dream` lifts black, and the tint of `underwater` does too.
    assert!((12..25).contains(&last_level("", "--mode twist")));
    assert_eq!(last_level("", "--noise 0.02"), 0);
    assert_eq!(last_level("set warp wave", ""), 0);
    assert_eq!(last_level("set cues manual", ""), 0);
    assert!((12..25).contains(&last_level("set warp wave", "--preset dream")));
    assert!(last_level("", "--fade 1 --color '#ffffff'") > 250);
    assert!((12..25).contains(&last_level(
        "preset underwater",
        "--fade 1 --color '#ffffff'"
    )));
}

#[test]
fn keys_that_are_all_past_the_end_get_a_warning() {
    let sandbox = Sandbox::with_clip();
    sandbox.write("frames.csv", "time,rotation\n0,0\n12,3\n24,0\n");
    for command in [
        "render clip.mp4 -o out.mp4 --force",
        "preview clip.mp4 --force",
    ] {
        let run = |flags: &str| sandbox.screenwarp(&format!("{command} {flags}"));
        run("--keyframes 0=0,1=2;fade:5=0,20=1").ends(
            0,
            &["the keys of fade from 5 s on are past its end, at 1.00 s"],
        );
        run("--keyframes-file frames.csv").ends(0, &["the keys of rotation from 12 s on"]);
        for flags in [
            "--keyframes 0=0,9=3",
            "--keyframes 5=0,6=3 --cues 0",
            "--preset flashback",
        ] {
            run(flags).succeeds_quietly();
        }
    }
}
