//! More files than the process may have open.

use crate::sandbox::Sandbox;

const FEW_DESCRIPTORS: &str = "ulimit -n 128";

/// Five frames, with audio.
fn with_copies(count: usize) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.ffmpeg("-f lavfi -i testsrc2=size=32x24:duration=0.2 -f lavfi -i sine=duration=0.2 -c:v ffv1 -c:a pcm_s16le clip.mkv");
    let clip = sandbox.read("clip.mkv");
    (0..count).for_each(|index| sandbox.write(&format!("in/{index:04}.mkv"), &clip));
    sandbox
}

#[test]
fn a_batch_of_2000_files_needs_few_descriptors() {
    let sandbox = with_copies(2000);
    sandbox
        .shell(&format!(
            "{FEW_DESCRIPTORS}; screenwarp render in -o out/ --preset dream --jobs 4"
        ))
        .ends(0, &["2000 written, 0 failed"]);
    assert_eq!(sandbox.list("out").len(), 2000);
    let [first, last] =
        ["0000", "1999"].map(|name| sandbox.pixels(&format!("out/{name}.mkv"), "null", "gray"));
    assert!(first == last && last != sandbox.pixels("clip.mkv", "null", "gray"));
}

#[test]
fn so_does_a_transition_of_600_clips() {
    let sandbox = with_copies(600);
    sandbox
        .shell(&format!(
            "{FEW_DESCRIPTORS}; screenwarp transition in/*.mkv -o out.mkv --duration 0.08"
        ))
        .succeeds_quietly();
    let frames = 600 * 5 - 599 * 2;
    assert_eq!(sandbox.frames("out.mkv").len(), frames);
    assert!(
        sandbox
            .audio("out.mkv")
            .len()
            .abs_diff(frames * 48_000 / 25)
            < 2048
    );
}
