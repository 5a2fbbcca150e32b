//! Flags, presets and `devices`.

use crate::sandbox::{HALF_TURN, PICTURE, Run, Sandbox};

fn with_still() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.ffmpeg(&format!("{PICTURE} -frames 1 -pix_fmt rgb24 still.png"));
    sandbox
}

fn look(sandbox: &Sandbox, flags: &str) -> Vec<u8> {
    sandbox
        .screenwarp(&format!("render still.png -o out.png --force {flags}"))
        .ends(0, &[]);
    sandbox.pixels("out.png", "null", "rgb24")
}

#[test]
fn bad_usage_exits_with_2_and_says_what_would_do() {
    let sandbox = with_still();
    for (flags, hint) in [
        ("--rotaton 3", "--rotation"),
        ("--mode twits", "twist"),
        ("--radius 9", "from 0 to 4"),
        ("--speed nan", "from -100 to 100"),
        ("--keyframes 0=0,soon=3", "soon=3"),
        ("--preset nightmare", "underwater"),
        ("--displacement-map absent.png", "absent.png"),
        ("--adapter abacus", "abacus"),
        ("-o out.doc", ".mp4"),
    ] {
        sandbox
            .screenwarp(&format!("render still.png {flags}"))
            .ends(2, &[hint]);
    }
    assert_eq!(sandbox.list(""), ["still.png"]);
}

#[test]
fn every_subcommand_that_warps_has_a_flag_for_each_property() {
    let reference = include_str!("../../docs/element.md");
    let (_, reference) = reference.split_once("## Properties").unwrap();
    let rows = reference
        .lines()
        .filter(|row| row.starts_with("| `") && !row.contains("read only"));
    let names: Vec<_> = rows.filter_map(|row| row.split('`').nth(1)).collect();
    assert!(names.len() > 20);
    for subcommand in [
        "render",
        "transition",
        "tune",
        "preview",
        "live",
        "presets save",
    ] {
        let help = Sandbox::new()
            .screenwarp(&format!("{subcommand} --help"))
            .stdout;
        for name in &names {
            let is_wanted = match *name {
                "progress" => false,
                "cues" | "cue-length" | "cue-ramp" => {
                    !matches!(subcommand, "transition" | "presets save")
                }
                "dissolve" => matches!(subcommand, "transition" | "tune" | "presets save"),
                "follow" | "follow-smoothing" => subcommand == "live",
                "follow-file" => !matches!(subcommand, "transition" | "presets save"),
                _ => true,
            };
            assert_eq!(
                [" <", "["]
                    .iter()
                    .any(|end| help.contains(&format!("  --{name}{end}"))),
                is_wanted,
                "{subcommand} --{name}"
            );
        }
    }
}

#[test]
fn negative_values_work_as_typed_on_both_back_ends() {
    let sandbox = with_still();
    let turned = sandbox.pixels("still.png", "hflip,vflip", "rgb24");
    for backend in ["cpu", "gpu"] {
        assert!(
            look(
                &sandbox,
                &format!("--backend {backend} --mode rotate --rotation -3.14159265")
            ) == turned
        );
    }
}

#[test]
fn flags_override_a_preset_and_its_tracks() {
    let sandbox = with_still();
    let plain = sandbox.pixels("still.png", "null", "rgb24");
    assert!(look(&sandbox, "--preset dream") != plain);
    assert!(
        look(
            &sandbox,
            "--rotation 0 --preset dream --noise 0 --fade 0 --glow 0 --saturation 1"
        ) == plain
    );
}

#[test]
fn a_saved_preset_is_listed_and_loads_in_the_command_and_the_element() {
    let sandbox = with_still();
    let save = format!("presets save upside-down {HALF_TURN} --backend gpu --n-threads 3");
    sandbox
        .screenwarp(&format!("{save} --comment Topsy-turvy"))
        .ends(0, &[]);
    sandbox.screenwarp(&save).ends(1, &["--force"]);
    let list = sandbox.screenwarp("presets").stdout;
    assert!(
        list.contains("Topsy-turvy") && list.contains("teleport-out"),
        "{list}"
    );
    let stored =
        String::from_utf8(sandbox.read("../data/gstreamer-1.0/presets/GstScreenWarp.prs")).unwrap();
    assert!(
        !["backend", "threads", "dream"]
            .iter()
            .any(|word| stored.contains(word)),
        "{stored}"
    );

    let turned = sandbox.pixels("still.png", "hflip,vflip", "rgb24");
    assert!(look(&sandbox, "--preset upside-down") == turned);
    let line = "filesrc location=still.png ! pngdec ! screenwarp @preset=upside-down ! filesink location=out.rgb";
    Run::of(&mut sandbox.with_plugin("gst-launch-1.0", line)).ends(0, &[]);
    assert!(sandbox.read("out.rgb") == turned);
}

#[test]
fn a_saved_preset_keeps_its_keyframes_and_a_bare_spin() {
    let sandbox = Sandbox::with_clip();
    for (name, flags) in [
        ("keys", "--keyframes 0=0,end=90deg;fade:0=0,50%=0.5"),
        ("spin", "--mode twist"),
        ("dreamier", "--preset dream --noise 0.1"),
    ] {
        sandbox
            .screenwarp(&format!("presets save {name} {flags}"))
            .ends(0, &[]);
        let [saved, typed] = [&format!("--preset {name}"), flags].map(|flags| {
            sandbox
                .screenwarp(&format!(
                    "render clip.mp4 -o out.mkv --codec ffv1 --force {flags}"
                ))
                .ends(0, &[]);
            sandbox.pixels("out.mkv", "null", "yuv420p")
        });
        assert!(saved == typed, "{name}");
    }
}

#[test]
fn a_saved_preset_keeps_any_path_of_a_map() {
    let sandbox = with_still();
    let map = "a \"map\", 100%\\é;.png";
    sandbox.write(map, sandbox.read("still.png"));
    Run::of(
        sandbox
            .command("presets save mapped --rotation 0 --displacement-map")
            .arg(map),
    )
    .ends(0, &[]);
    assert!(
        look(&sandbox, "--preset mapped")
            == look(&sandbox, "--rotation 0 --displacement-map still.png")
    );
}

#[test]
fn nonsense_in_the_preset_file_crashes_nothing() {
    let sandbox = with_still();
    let header = "[_presets_]\nelement-name=GstScreenWarp\nversion=1.22.0\n";
    sandbox.write(
        "../data/gstreamer-1.0/presets/GstScreenWarp.prs",
        format!("{header}[odd]\nradius=99\nmode=waltz\nfade=nan\nrotation=2 \nedge=wrap \t\n"),
    );
    assert!(look(&sandbox, "--preset odd") == look(&sandbox, "--rotation 2 --edge wrap"));
    sandbox
        .screenwarp("render still.png --preset odd")
        .ends(0, &["radius=99", "mode=waltz", "fade=nan"]);
    assert!(
        sandbox
            .screenwarp("presets")
            .ends(0, &[])
            .stdout
            .contains("odd")
    );
}

#[test]
fn a_damaged_preset_file_is_named_and_not_saved_over() {
    let sandbox = Sandbox::new();
    let file = "../data/gstreamer-1.0/presets/GstScreenWarp.prs";
    for (good, typo) in [("mode=swirl", "mode swirl"), ("Warp", "Wrap")] {
        let text = include_str!("presets-0.1.prs").replace(good, typo);
        sandbox.write(file, &text);
        for arguments in ["presets", "presets save new --comment New"] {
            sandbox
                .screenwarp(arguments)
                .ends(1, &["GstScreenWarp.prs", typo]);
        }
        assert!(sandbox.read(file) == text.as_bytes());
    }
}

/// Users keep such files, so this one must never change.
#[test]
fn a_preset_file_of_version_0_1_loads() {
    let sandbox = with_still();
    sandbox.write(
        "../data/gstreamer-1.0/presets/GstScreenWarp.prs",
        include_str!("presets-0.1.prs"),
    );
    let flags = "--mode swirl --shape circle --keyframes 0=2,end=90deg;fade:0=0.25,1=0 --color #336699 --edge mirror --antialias";
    assert!(look(&sandbox, "--preset stored") == look(&sandbox, flags));
}

#[test]
fn devices_says_what_auto_takes_and_why() {
    let listing = Sandbox::new().screenwarp("devices").ends(0, &[]).stdout;
    for phrase in ["Cameras:", "ware)", "cpu (", "because"] {
        assert!(listing.contains(phrase), "{listing}");
    }
}

#[test]
fn a_preset_holds_only_what_was_set_and_can_be_shown_and_deleted() {
    let sandbox = with_still();
    sandbox
        .screenwarp("presets save calm --mode twist --color #336699 --keyframes fade:0=0.5")
        .ends(0, &[]);
    let shown = sandbox.screenwarp("presets show calm").ends(0, &[]).stdout;
    assert_eq!(
        shown,
        "keyframes=\"fade:0=0.5\"\nmode=twist\ncolor=0xff336699\n"
    );
    assert!(
        sandbox
            .screenwarp("presets show dream")
            .stdout
            .contains("noise=0.01\n")
    );

    sandbox
        .screenwarp("presets save calm --mode twist --force")
        .ends(0, &[]);
    sandbox
        .screenwarp(
            "render still.png -o out.mkv --duration 1 --codec ffv1 --preset calm --rotation 2",
        )
        .succeeds_quietly();
    let pixels = sandbox.pixels("out.mkv", "null", "rgb24");
    assert!(
        pixels == look(&sandbox, "--mode twist --rotation 2").repeat(25),
        "it spins"
    );

    sandbox.screenwarp("presets save bare").ends(0, &[]);
    sandbox.screenwarp("presets delete calm").ends(0, &[]);
    let list = sandbox.screenwarp("presets").stdout;
    assert!(list.contains("bare") && !list.contains("calm"), "{list}");
    sandbox
        .screenwarp("presets delete calm")
        .ends(2, &["no preset \"calm\""]);
    sandbox
        .screenwarp("presets show calm")
        .ends(2, &["no preset \"calm\""]);
    sandbox
        .screenwarp("presets delete dream")
        .ends(1, &["built in"]);
    sandbox
        .screenwarp("presets save weak --strength 0.5")
        .ends(2, &["--strength"]);
}

#[test]
fn strength_and_zoom_are_flags() {
    let sandbox = with_still();
    assert!(
        look(&sandbox, "--rotation 2 --zoom 4 --strength 0.5")
            == look(&sandbox, "--rotation 1 --zoom 2")
    );
    assert!(
        look(&sandbox, "--preset dream --strength 0")
            == sandbox.pixels("still.png", "null", "rgb24")
    );
}

#[test]
fn a_colour_that_reads_two_ways_is_refused() {
    let sandbox = with_still();
    sandbox
        .screenwarp("render still.png --fade 1 --color 16777215")
        .ends(2, &["0x16777215", "0x00ffffff"]);
    assert!(
        look(&sandbox, "--fade 1 --color 0xff336699")
            .chunks(3)
            .all(|pixel| pixel == [0x33, 0x66, 0x99])
    );
}
