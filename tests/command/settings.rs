//! Flags, presets and `devices`.

use crate::workshop::{HALF_TURN, PICTURE, Run, Workshop};

fn with_still() -> Workshop {
    let shop = Workshop::new();
    shop.ffmpeg(&format!("{PICTURE} -frames 1 -pix_fmt rgb24 still.png"));
    shop
}

fn look(shop: &Workshop, flags: &str) -> Vec<u8> {
    shop.screenwarp(&format!("render still.png -o out.png --force {flags}"))
        .ends(0, &[]);
    shop.pixels("out.png", "null", "rgb24")
}

#[test]
fn bad_usage_exits_with_2_and_says_what_would_do() {
    let shop = with_still();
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
        shop.screenwarp(&format!("render still.png {flags}"))
            .ends(2, &[hint]);
    }
    assert_eq!(shop.list(""), ["still.png"]);
}

#[test]
fn every_subcommand_that_warps_has_a_flag_for_each_property() {
    let reference = include_str!("../../docs/element.md");
    let rows = reference
        .lines()
        .filter(|row| row.starts_with("| `") && !row.contains("read only"));
    let names: Vec<_> = rows.filter_map(|row| row.split('`').nth(1)).collect();
    assert!(names.len() > 20);
    for subcommand in ["render", "transition", "preview", "live", "presets save"] {
        let help = Workshop::new()
            .screenwarp(&format!("{subcommand} --help"))
            .stdout;
        for name in &names {
            let is_wanted = match *name {
                "progress" => false,
                "dissolve" => matches!(subcommand, "transition" | "presets save"),
                _ => true,
            };
            assert_eq!(
                help.contains(&format!("  --{name}")),
                is_wanted,
                "{subcommand} --{name}"
            );
        }
    }
}

#[test]
fn negative_values_work_as_typed_on_both_back_ends() {
    let shop = with_still();
    let turned = shop.pixels("still.png", "hflip,vflip", "rgb24");
    for backend in ["cpu", "gpu"] {
        assert!(
            look(
                &shop,
                &format!("--backend {backend} --mode rotate --rotation -3.14159265")
            ) == turned
        );
    }
}

#[test]
fn flags_override_a_preset_and_its_tracks() {
    let shop = with_still();
    let plain = shop.pixels("still.png", "null", "rgb24");
    assert!(look(&shop, "--preset dream") != plain);
    assert!(look(&shop, "--rotation 0 --preset dream --noise 0 --fade 0") == plain);
}

#[test]
fn a_saved_preset_is_listed_and_loads_in_the_command_and_the_element() {
    let shop = with_still();
    let save = format!("presets save upside-down {HALF_TURN} --backend gpu --n-threads 3");
    shop.screenwarp(&format!("{save} --comment Topsy-turvy"))
        .ends(0, &[]);
    shop.screenwarp(&save).ends(1, &["--force"]);
    let list = shop.screenwarp("presets").stdout;
    assert!(
        list.contains("Topsy-turvy") && list.contains("teleport-out"),
        "{list}"
    );
    let stored =
        String::from_utf8(shop.read("../data/gstreamer-1.0/presets/GstScreenWarp.prs")).unwrap();
    assert!(
        !["backend", "threads", "dream"]
            .iter()
            .any(|word| stored.contains(word)),
        "{stored}"
    );

    let turned = shop.pixels("still.png", "hflip,vflip", "rgb24");
    assert!(look(&shop, "--preset upside-down") == turned);
    let line = "filesrc location=still.png ! pngdec ! screenwarp @preset=upside-down ! filesink location=out.rgb";
    Run::of(&mut shop.with_plugin("gst-launch-1.0", line)).ends(0, &[]);
    assert!(shop.read("out.rgb") == turned);
}

#[test]
fn a_saved_preset_keeps_its_keyframes_and_a_bare_spin() {
    let shop = Workshop::with_clip();
    for (name, flags) in [
        ("keys", "--keyframes 0=0,end=90deg;fade:0=0,50%=0.5"),
        ("spin", "--mode twist"),
        ("dreamier", "--preset dream --noise 0.1"),
    ] {
        shop.screenwarp(&format!("presets save {name} {flags}"))
            .ends(0, &[]);
        let [saved, typed] = [&format!("--preset {name}"), flags].map(|flags| {
            shop.screenwarp(&format!(
                "render clip.mp4 -o out.mkv --codec ffv1 --force {flags}"
            ))
            .ends(0, &[]);
            shop.pixels("out.mkv", "null", "yuv420p")
        });
        assert!(saved == typed, "{name}");
    }
}

#[test]
fn a_saved_preset_keeps_any_path_of_a_map() {
    let shop = with_still();
    let map = "a \"map\", 100%\\é;.png";
    shop.write(map, shop.read("still.png"));
    Run::of(
        shop.command("presets save mapped --rotation 0 --displacement-map")
            .arg(map),
    )
    .ends(0, &[]);
    assert!(
        look(&shop, "--preset mapped") == look(&shop, "--rotation 0 --displacement-map still.png")
    );
}

#[test]
fn nonsense_in_the_preset_file_crashes_nothing() {
    let shop = with_still();
    let header = "[_presets_]\nelement-name=GstScreenWarp\nversion=1.22.0\n";
    shop.write(
        "../data/gstreamer-1.0/presets/GstScreenWarp.prs",
        format!("{header}[odd]\nradius=99\nmode=waltz\nfade=nan\nrotation=2 \nedge=wrap \t\n"),
    );
    assert!(look(&shop, "--preset odd") == look(&shop, "--rotation 2 --edge wrap"));
    shop.screenwarp("render still.png --preset odd")
        .ends(0, &["radius=99", "mode=waltz", "fade=nan"]);
    assert!(
        shop.screenwarp("presets")
            .ends(0, &[])
            .stdout
            .contains("odd")
    );
}

#[test]
fn a_damaged_preset_file_is_named_and_not_saved_over() {
    let shop = Workshop::new();
    let file = "../data/gstreamer-1.0/presets/GstScreenWarp.prs";
    for (good, typo) in [("mode=swirl", "mode swirl"), ("Warp", "Wrap")] {
        let text = include_str!("presets-0.1.prs").replace(good, typo);
        shop.write(file, &text);
        for arguments in ["presets", "presets save new --comment New"] {
            shop.screenwarp(arguments)
                .ends(1, &["GstScreenWarp.prs", typo]);
        }
        assert!(shop.read(file) == text.as_bytes());
    }
}

/// Users keep such files, so this one must never change.
#[test]
fn a_preset_file_of_version_0_1_loads() {
    let shop = with_still();
    shop.write(
        "../data/gstreamer-1.0/presets/GstScreenWarp.prs",
        include_str!("presets-0.1.prs"),
    );
    let flags = "--mode swirl --shape circle --keyframes 0=2,end=90deg;fade:0=0.25,1=0 --color #336699 --edge mirror --antialias";
    assert!(look(&shop, "--preset stored") == look(&shop, flags));
}

#[test]
fn devices_says_what_auto_takes_and_why() {
    let listing = Workshop::new().screenwarp("devices").ends(0, &[]).stdout;
    for phrase in ["Cameras:", "ware)", "cpu (", "because"] {
        assert!(listing.contains(phrase), "{listing}");
    }
}

#[test]
fn a_preset_holds_only_what_was_set_and_can_be_shown_and_deleted() {
    let shop = with_still();
    shop.screenwarp("presets save calm --mode twist --color #336699 --keyframes fade:0=0.5")
        .ends(0, &[]);
    let shown = shop.screenwarp("presets show calm").ends(0, &[]).stdout;
    assert_eq!(
        shown,
        "keyframes=\"fade:0=0.5\"\nmode=twist\ncolor=0xff336699\n"
    );
    assert!(
        shop.screenwarp("presets show dream")
            .stdout
            .contains("noise=0.012\n")
    );

    shop.screenwarp("presets save calm --mode twist --force")
        .ends(0, &[]);
    shop.screenwarp(
        "render still.png -o out.mkv --duration 1 --codec ffv1 --preset calm --rotation 2",
    )
    .succeeds_quietly();
    let pixels = shop.pixels("out.mkv", "null", "rgb24");
    assert!(
        pixels == look(&shop, "--mode twist --rotation 2").repeat(25),
        "it spins"
    );

    shop.screenwarp("presets save bare").ends(0, &[]);
    shop.screenwarp("presets delete calm").ends(0, &[]);
    let list = shop.screenwarp("presets").stdout;
    assert!(list.contains("bare") && !list.contains("calm"), "{list}");
    shop.screenwarp("presets delete calm")
        .ends(2, &["no preset \"calm\""]);
    shop.screenwarp("presets show calm")
        .ends(2, &["no preset \"calm\""]);
    shop.screenwarp("presets delete dream")
        .ends(1, &["built in"]);
    shop.screenwarp("presets save weak --strength 0.5")
        .ends(2, &["--strength"]);
}

#[test]
fn strength_and_zoom_are_flags() {
    let shop = with_still();
    assert!(
        look(&shop, "--rotation 2 --zoom 4 --strength 0.5") == look(&shop, "--rotation 1 --zoom 2")
    );
    assert!(
        look(&shop, "--preset dream --strength 0") == shop.pixels("still.png", "null", "rgb24")
    );
}

#[test]
fn a_colour_that_reads_two_ways_is_refused() {
    let shop = with_still();
    shop.screenwarp("render still.png --fade 1 --color 16777215")
        .ends(2, &["0x16777215", "0x00ffffff"]);
    assert!(
        look(&shop, "--fade 1 --color 0xff336699")
            .chunks(3)
            .all(|pixel| pixel == [0x33, 0x66, 0x99])
    );
}
