//! Renders a folder of many files, and checks that the command's memory and descriptors stay level.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

const FILES: usize = 10_000;
const READINGS: usize = 5;
const RESIDENT_GROWTH_KIB: usize = 4 << 10;
/// One file is being read and written while they are counted.
const DESCRIPTOR_GROWTH: usize = 4;

/// H.264 and AAC.
const CLIP: &str = "-v error -f lavfi -i testsrc2=size=64x48:duration=0.2 -f lavfi -i sine=duration=0.2 \
                    -pix_fmt yuv420p clip.mp4";

fn resident_kib(process: u32) -> usize {
    let status = std::fs::read_to_string(format!("/proc/{process}/status")).unwrap();
    let line = status.lines().find_map(|line| line.strip_prefix("VmRSS:"));
    line.unwrap().trim_end_matches("kB").trim().parse().unwrap()
}

fn main() {
    let folder = tempfile::tempdir().unwrap();
    let ffmpeg = Command::new("ffmpeg")
        .args(CLIP.split_whitespace())
        .current_dir(&folder)
        .status();
    assert!(ffmpeg.unwrap().success());
    std::fs::create_dir(folder.path().join("in")).unwrap();
    // The extra ones keep it running during the last reading.
    for index in 0..FILES + 100 {
        let copy = folder.path().join(format!("in/{index}.mp4"));
        std::fs::copy(folder.path().join("clip.mp4"), copy).unwrap();
    }
    let mut child = Command::new(env!("CARGO_BIN_EXE_screenwarp"))
        .args("render in -o out/ --preset dream --json".split(' '))
        .current_dir(&folder)
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    let mut readings = Vec::new();
    for (done, line) in (1..).zip(BufReader::new(child.stdout.take().unwrap()).lines()) {
        assert!(line.unwrap().contains(r#""status":"ok""#));
        if done % (FILES / READINGS) == 0 {
            let descriptors = std::fs::read_dir(format!("/proc/{}/fd", child.id()));
            let (resident, descriptors) = (resident_kib(child.id()), descriptors.unwrap().count());
            println!("render, {done} files: {resident} KiB resident, {descriptors} descriptors");
            readings.push((resident, descriptors));
        }
    }
    assert!(child.wait().unwrap().success());
    let (settled, last) = (readings[0], readings[READINGS - 1]);
    assert!(
        last.0 < settled.0 + RESIDENT_GROWTH_KIB,
        "resident memory grows"
    );
    assert!(
        last.1 <= settled.1 + DESCRIPTOR_GROWTH,
        "descriptors pile up"
    );
}
