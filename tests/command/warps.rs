//! Warps and formulas as flags, and `screenwarp warps`.

use crate::sandbox::{PICTURE, Sandbox};

fn with_still() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.ffmpeg(&format!("{PICTURE} -frames 1 still.png"));
    sandbox
}

#[test]
fn what_warps_show_prints_draws_the_same_in_a_file_and_in_a_preset() {
    let sandbox = with_still();
    let list = sandbox.screenwarp("warps").ends(0, &[]).stdout;
    let files = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/shaders/warps"));
    assert_eq!(list.lines().count(), files.unwrap().count());
    assert!(list.starts_with("bulge "));
    sandbox
        .shell(
            r#"screenwarp warps show ripple >mine.wgsl
        screenwarp presets save typed --formula "$(cat mine.wgsl)"
        screenwarp presets save filed --formula-file mine.wgsl
        screenwarp render still.png -o named.png --warp ripple
        screenwarp render still.png -o file.png --formula-file mine.wgsl
        screenwarp render still.png -o typed.png --preset typed
        mkdir other; cd other; screenwarp render ../still.png -o ../filed.png --preset filed"#,
        )
        .succeeds_quietly();
    for name in ["file.png", "typed.png", "filed.png"] {
        assert!(sandbox.read(name) == sandbox.read("named.png"), "{name}");
    }
    sandbox
        .screenwarp("warps show swirl")
        .ends(2, &["no warp \"swirl\"", "bulge, pinch"]);
}

#[test]
fn a_formula_can_start_with_a_minus_and_a_bad_one_is_bad_usage() {
    let sandbox = with_still();
    sandbox
        .screenwarp("render still.png -o out.png --formula -p")
        .succeeds_quietly();
    sandbox.assert_turned("still.png", "out.png");
    sandbox
        .screenwarp("render still.png --formula p*foo")
        .ends(2, &["line 1, column 3", "^^^"]);
    sandbox.write("formula.png", "p.yx");
    sandbox
        .screenwarp("render still.png --formula-file formula.png -o formula.png --force")
        .ends(2, &["over the input"]);
}

#[test]
fn a_key_goes_through_the_warps() {
    let line =
        r"printf 'w\nw\n' | screenwarp live --source test --no-window -o out.mkv --duration 1";
    Sandbox::new()
        .shell(line)
        .ends(0, &["warp bulge", "warp pinch"]);
}
