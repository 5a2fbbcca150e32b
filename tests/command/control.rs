//! `screenwarp control`, and what `live` does with its commands.

use std::os::unix::fs::PermissionsExt;

use crate::sandbox::Sandbox;

/// `start NAME FLAGS` records the test source. `refused WORDS ORDER` expects status 1 with those words.
const PRELUDE: &str = r#"
trap 'kill $(jobs -p) 2>/dev/null || true' EXIT
start() {
    screenwarp live --source test --size 64x --no-window --codec ffv1 --duration 60 -o $1.mkv "${@:2}" 2>$1.log &
    until grep -qs Keys $1.log; do kill -0 $!; sleep 0.05; done
}
refused() { screenwarp control "${@:2}" 2>refusal && exit 9; [ $? = 1 ]; grep -q -- "$1" refusal; }
"#;

fn run(sandbox: &Sandbox, script: &str) {
    sandbox.shell(&format!("{PRELUDE}{script}")).ends(0, &[]);
}

#[test]
fn orders_reach_the_one_that_is_meant_and_a_refusal_says_why() {
    let sandbox = Sandbox::new();
    sandbox.write("folder/fade.txt", "fade:0=1");
    run(
        &sandbox,
        "refused 'is running' trigger
        start killed; kill -KILL $!; wait $! || true
        start white --fade 0; white=$!
        screenwarp control set color '#ffffff'
        (cd folder; screenwarp control set keyframes-file fade.txt)
        refused 'from 0 to 1' set glow -2
        refused 'no preset' preset absent
        refused 'no property' reset absent
        refused 'duration' preset teleport-out
        start black --fade 0; black=$!
        refused --pid trigger; grep -q \"$white .*white.mkv\" refusal; grep -q $black refusal
        refused 'not one of' trigger --pid 1
        screenwarp control --pid $black set fade 1
        sleep 1
        screenwarp control --pid $black quit; wait $black
        screenwarp control quit; wait $white",
    );
    let last = |file| *sandbox.pixels(file, "scale=1:1", "gray").last().unwrap();
    assert_eq!(["white.mkv", "black.mkv"].map(last), [255, 0]);
    assert_eq!(sandbox.list("../screenwarp"), [""; 0]);
}

#[test]
fn only_the_same_user_can_reach_it() {
    let sandbox = Sandbox::new();
    run(
        &sandbox,
        "umask 0; start out; screenwarp control quit; wait $!",
    );
    let folder = sandbox.path("../screenwarp");
    assert_eq!(
        folder.metadata().unwrap().permissions().mode() & 0o777,
        0o700
    );
    run(
        &sandbox,
        "chmod 755 ../screenwarp; start open; grep -q 'open to other users' open.log
        refused 'open to other users' trigger; [ -z \"$(ls ../screenwarp)\" ]",
    );
}

#[test]
fn a_change_of_preset_and_a_bypass_make_no_jump() {
    let sandbox = Sandbox::new();
    run(
        &sandbox,
        "screenwarp presets save white --fade 1 --color '#ffffff'; screenwarp presets save black --fade 1
        start out --preset white
        for order in 'preset black' 'bypass on' 'bypass off' 'preset white'; do sleep 0.8; screenwarp control $order; done
        sleep 0.2; screenwarp control preset black; sleep 0.1; screenwarp control preset white
        sleep 1; screenwarp control quit; wait $!",
    );
    let levels = sandbox.pixels("out.mkv", "scale=1:1", "gray");
    let mut held = Vec::from_iter(
        levels
            .windows(4)
            .filter(|four| four[0] == four[3])
            .map(|four| four[0] / 64),
    );
    held.dedup();
    assert_eq!(held[..4], [3, 0, 1, 0], "{levels:?}");
    assert_eq!(levels.last(), Some(&255));
    // A crossfade takes 12 frames, and is steepest in its middle.
    assert!(
        levels.windows(2).all(|pair| pair[0].abs_diff(pair[1]) < 50),
        "{levels:?}"
    );
}
