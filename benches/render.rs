//! `screenwarp render` against `ffmpeg`, and against itself on more tracks and longer clips.

mod race;

use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;

const ROUNDS: usize = 5;
const SCREENWARP: &str = env!("CARGO_BIN_EXE_screenwarp");

/// Moving shapes with grain, which is about as hard to encode as a camera's picture.
const CLIP: &str = "-f lavfi -i testsrc2=size=1920x1080:rate=30:duration=3 -f lavfi -i sine=duration=3 \
                    -vf noise=alls=6:allf=t -pix_fmt yuv420p -crf 21 -preset veryfast clip.mp4";

/// It decodes the clip too, and encodes the warped frames with the settings that `render` uses.
const ENCODE: &str = "-i clip.mp4 -i warped.y4m -map 1:v -map 0:a -c:a copy -crf 18 -preset fast out.mp4 \
                      -map 0:v -f null -";

fn command(folder: &Path, program: &str, arguments: &str) -> Command {
    let mut command = Command::new(program);
    command
        .args(arguments.split_whitespace())
        .current_dir(folder)
        .stderr(Stdio::null());
    command
}

fn seconds(command: &mut Command) -> f64 {
    let start = Instant::now();
    assert!(command.status().unwrap().success(), "{command:?} failed");
    start.elapsed().as_secs_f64()
}

fn ffmpeg(folder: &Path, arguments: &str) -> f64 {
    seconds(&mut command(
        folder,
        "ffmpeg",
        &format!("-nostdin -y {arguments}"),
    ))
}

fn render(folder: &Path, arguments: &str) -> Command {
    command(
        folder,
        SCREENWARP,
        &format!("render --force --backend cpu {arguments}"),
    )
}

fn main() {
    let folder = tempfile::tempdir().unwrap();
    against_ffmpeg(folder.path());
    tracks(folder.path());
    memory(folder.path());
}

fn against_ffmpeg(folder: &Path) {
    ffmpeg(folder, CLIP);
    println!("A render's time over ffmpeg's for the same warped frames, 3 s of 1080p H.264:");
    for effect in ["--rotation 3", "--speed 1", "--preset dream"] {
        let warped = std::fs::File::create(folder.join("warped.y4m")).unwrap();
        seconds(render(folder, &format!("clip.mp4 -o - {effect}")).stdout(warped));
        race::race(
            effect,
            ROUNDS,
            || {
                seconds(&mut render(
                    folder,
                    &format!("clip.mp4 -o out.mp4 {effect}"),
                ))
            },
            || ffmpeg(folder, ENCODE),
        );
    }
}

fn tracks(folder: &Path) {
    let inputs = "-f lavfi -i testsrc2=size=64x48:duration=20 -f lavfi -i sine=duration=20";
    ffmpeg(folder, &format!("{inputs} -pix_fmt yuv420p small.mkv"));
    for count in [3, 60] {
        let audio = "-map 0:a ".repeat(count);
        ffmpeg(
            folder,
            &format!("-i small.mkv -map 0:v {audio} -c copy {count}.mkv"),
        );
    }
    println!("Twenty times the tracks:");
    race::race(
        "60 audio tracks over 3",
        ROUNDS,
        || seconds(&mut render(folder, "60.mkv -o out.mkv")),
        || seconds(&mut render(folder, "3.mkv -o out.mkv")),
    );
}

fn memory(folder: &Path) {
    println!("The most memory that a render of 64x48 with audio takes:");
    for minutes in [1, 10] {
        let loops = 3 * minutes - 1;
        ffmpeg(
            folder,
            &format!("-stream_loop {loops} -i small.mkv -c copy long.mkv"),
        );
        let mut child = render(folder, "long.mkv -o out.mkv").spawn().unwrap();
        let (status, mut peak) = (format!("/proc/{}/status", child.id()), String::new());
        while child.try_wait().unwrap().is_none() {
            let facts = std::fs::read_to_string(&status).unwrap_or_default();
            let found = facts.lines().find_map(|line| line.strip_prefix("VmHWM:"));
            peak = found.map_or(peak, |found| found.trim().into());
            std::thread::sleep(std::time::Duration::from_millis(10));
        }
        println!("  {minutes:>2} min: {peak}");
    }
}
