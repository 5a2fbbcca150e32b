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
        .filter(|page| page.is_file() && !page.ends_with("tutorial.md"));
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
fn the_tutorial_makes_a_film_from_start_to_end() {
    let (sandbox, page) = (Sandbox::new(), include_str!("../../docs/tutorial.md"));
    std::os::unix::fs::symlink(format!("{ROOT}/docs"), sandbox.path("docs")).unwrap();
    sandbox
        .shell(&String::from_iter(shell_blocks(page)))
        .ends(0, &[]);
    assert_eq!(sandbox.frames("film.mp4").len(), 25 * (8 + 4) - 38);
}

#[test]
fn every_link_leads_to_a_file_and_a_heading() {
    let docs = std::fs::read_dir(Path::new(ROOT).join("docs"))
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let tops = ["README.md", "CHANGELOG.md"].map(|name| Path::new(ROOT).join(name));
    for page in docs.filter(|page| page.is_file()).chain(tops) {
        let text = std::fs::read_to_string(&page).unwrap();
        let links = text
            .split("](")
            .skip(1)
            .filter_map(|rest| rest.split(')').next());
        for link in links.filter(|link| !link.starts_with("https:")) {
            let (name, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = if name.is_empty() {
                page.clone()
            } else {
                page.with_file_name(name)
            };
            let content = std::fs::read(target).unwrap_or_else(|_| panic!("{page:?}: {link}"));
            let content = String::from_utf8_lossy(&content)
                .to_lowercase()
                .replace(['`', '\'', ','], "");
            assert!(
                anchor.is_empty() || content.replace(' ', "-").contains(&format!("#-{anchor}\n")),
                "{page:?}: {link}"
            );
        }
    }
}

#[test]
fn help_begins_with_an_example_and_the_common_effects() {
    for subcommand in ["render", "transition", "tune", "preview", "live"] {
        let help = Sandbox::new()
            .screenwarp(&format!("{subcommand} --help"))
            .stdout;
        let places = [
            "\nExample",
            "\nOptions:",
            "\nCommon effects:",
            "--glow <",
            "\nAnimation:",
            "\nLight:",
        ];
        assert!(
            places.map(|part| help.find(part).expect(part)).is_sorted(),
            "{help}"
        );
    }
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
fn the_examples_record_a_swirl() {
    let built = Path::new(env!("CARGO_BIN_EXE_screenwarp")).with_file_name("examples/trigger");
    let script = |name| Some(Path::new(ROOT).join("examples").join(name));
    // The system's Python is the one with GStreamer's bindings.
    for (program, argument, recording) in [
        (built.to_str().unwrap(), None, "trigger.mkv"),
        ("/usr/bin/python3", script("trigger.py"), "trigger.mkv"),
        ("/usr/bin/python3", script("animate.py"), "animate.mkv"),
    ] {
        let sandbox = Sandbox::new();
        Run::of(sandbox.installed(program, "").args(argument)).ends(0, &[]);
        let pixels = sandbox.pixels(recording, "null", "gray");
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
