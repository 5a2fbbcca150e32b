//! Warps and formulas as flags, and `screenwarp warps`.

use crate::workshop::{PICTURE, Workshop};

fn with_still() -> Workshop {
    let shop = Workshop::new();
    shop.ffmpeg(&format!("{PICTURE} -frames 1 still.png"));
    shop
}

#[test]
fn what_warps_show_prints_draws_the_same_in_a_file_and_in_a_preset() {
    let shop = with_still();
    let list = shop.screenwarp("warps").ends(0, &[]).stdout;
    let files = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/shaders/warps"));
    assert_eq!(list.lines().count(), files.unwrap().count());
    assert!(list.starts_with("bulge "));
    shop.shell(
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
        assert!(shop.read(name) == shop.read("named.png"), "{name}");
    }
    shop.screenwarp("warps show swirl")
        .ends(2, &["no warp \"swirl\"", "bulge, pinch"]);
}

#[test]
fn a_formula_can_start_with_a_minus_and_a_bad_one_is_bad_usage() {
    let shop = with_still();
    shop.screenwarp("render still.png -o out.png --formula -p")
        .succeeds_quietly();
    shop.assert_turned("still.png", "out.png");
    shop.screenwarp("render still.png --formula p*foo")
        .ends(2, &["line 1, column 3", "^^^"]);
    shop.write("formula.png", "p.yx");
    shop.screenwarp("render still.png --formula-file formula.png -o formula.png --force")
        .ends(2, &["over the input"]);
}

#[test]
fn a_key_goes_through_the_warps() {
    let line =
        r"printf 'w\nw\n' | screenwarp live --source test --no-window -o out.mkv --duration 1";
    Workshop::new()
        .shell(line)
        .ends(0, &["warp bulge", "warp pinch"]);
}
