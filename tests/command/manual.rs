//! Runs the commands that the manual shows, and the example programs.

use std::path::Path;

use crate::sandbox::{AUDIO, H264, PICTURE, Run, Sandbox, mean_error};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");
/// A comment that starts so keeps the block after it from being run, and says why.
const NOT_RUN: &str = "<!-- not run:";

fn shell_blocks(page: &str) -> impl Iterator<Item = &str> {
    page.match_indices("```sh\n").filter_map(|(at, fence)| {
        let is_exempt = page[..at].lines().next_back()?.starts_with(NOT_RUN);
        let block = page[at + fence.len()..].split("```").next()?;
        (!is_exempt).then_some(block)
    })
}

#[test]
fn every_command_that_needs_no_hardware_succeeds() {
    let stock = Sandbox::new();
    stock.ffmpeg(&format!(
        "{PICTURE} {AUDIO} -vf loop=2:25 -af apad -t 3 {H264} clip.mp4"
    ));
    stock.ffmpeg(&format!("{PICTURE} -frames 1 photo.jpg"));
    stock.ffmpeg(
        "-f lavfi -i color=size=160x96,format=gbrp,geq=r=255*X/W:g=255-255*Y/H -frames 1 lens.exr",
    );

    let docs = std::fs::read_dir(Path::new(ROOT).join("docs")).unwrap();
    let pages = docs
        .map(|entry| entry.unwrap().path())
        .filter(|page| page.is_file());
    let mut count = 0;
    for page in pages.chain([Path::new(ROOT).join("README.md")]) {
        for block in shell_blocks(&std::fs::read_to_string(&page).unwrap()) {
            let sandbox = Sandbox::new();
            for name in [
                "clip.mp4",
                "today.mp4",
                "ten-years-ago.mp4",
                "extra.mov",
                "videos/a.mp4",
                "matte.mp4",
                "fire.mp4",
                "empty.mp4",
            ] {
                sandbox.write(name, stock.read("clip.mp4"));
            }
            for name in ["photo.jpg", "ripples.jpg", "mask.jpg"] {
                sandbox.write(name, stock.read("photo.jpg"));
            }
            sandbox.write("lens.exr", stock.read("lens.exr"));
            sandbox.write(
                "examples/track.py",
                std::fs::read(format!("{ROOT}/examples/track.py")).unwrap(),
            );
            let run = match block.contains("glimagesink") {
                true => Run::of(
                    sandbox
                        .installed("xvfb-run", "--auto-servernum bash -e -c")
                        .arg(block),
                ),
                false => sandbox.shell(block),
            };
            assert_eq!(run.code, Some(0), "{page:?}:\n{block}{}", run.stderr);
            count += 1;
        }
    }
    assert!(count > 10, "only {count} blocks were found");
}

#[test]
fn each_elements_header_has_a_pipeline_that_runs() {
    for element in ["filter", "map_filter", "mix", "gl_filter"] {
        let source = std::fs::read_to_string(format!("{ROOT}/src/{element}/imp.rs")).unwrap();
        let header = source.replace("//! ", "");
        let (sandbox, block) = (Sandbox::new(), shell_blocks(&header).next().unwrap());
        Run::of(
            sandbox
                .installed("xvfb-run", "--auto-servernum bash -e -c")
                .arg(block),
        )
        .ends(0, &[]);
    }
}

#[test]
fn the_examples_trigger_a_swirl() {
    let built = Path::new(env!("CARGO_BIN_EXE_screenwarp")).with_file_name("examples/trigger");
    let script = Path::new(ROOT).join("examples/trigger.py");
    // The system's Python is the one with GStreamer's bindings.
    for (program, argument) in [
        (built.to_str().unwrap(), None),
        ("/usr/bin/python3", Some(script)),
    ] {
        let sandbox = Sandbox::new();
        Run::of(sandbox.installed(program, "").args(argument)).ends(0, &[]);
        let pixels = sandbox.pixels("trigger.mkv", "null", "gray");
        let frames: Vec<_> = pixels.chunks(320 * 240).collect();
        assert_eq!(frames.len(), 90);
        assert!(
            frames
                .iter()
                .any(|frame| mean_error(frame, frames[0]) > 20.0),
            "{program}"
        );
    }
}
