//! A folder that is the command's whole world, and the means to fill it and to inspect it.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::Value;

/// FFmpeg inputs of one second.
pub const PICTURE: &str = "-f lavfi -i testsrc2=size=160x96:rate=25:duration=1";
pub const AUDIO: &str = "-f lavfi -i sine=frequency=500:sample_rate=48000:duration=1";
pub const H264: &str = "-c:v libx264 -pix_fmt yuv420p";

/// An effect whose result FFmpeg can make too.
pub const HALF_TURN: &str = "--mode rotate --rotation 180deg";

pub struct Sandbox(tempfile::TempDir);

pub struct Run {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Run {
    pub fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        Self {
            code: output.status.code(),
            stdout: String::from_utf8_lossy(&output.stdout).into(),
            stderr: String::from_utf8_lossy(&output.stderr).into(),
        }
    }

    /// Asserts the exit code, and that standard error has each of `phrases`.
    #[track_caller]
    pub fn ends(self, code: i32, phrases: &[&str]) -> Self {
        assert_eq!(self.code, Some(code), "{}", self.stderr);
        assert!(!self.stderr.contains("CRITICAL"), "{}", self.stderr);
        for phrase in phrases {
            assert!(
                self.stderr.contains(phrase),
                "no {phrase:?} in {}",
                self.stderr
            );
        }
        self
    }

    #[track_caller]
    pub fn succeeds_quietly(self) -> Self {
        assert!(!self.stderr.contains("warning"), "{}", self.stderr);
        self.ends(0, &[])
    }
}

impl Sandbox {
    pub fn new() -> Self {
        let sandbox = Self(tempfile::tempdir().unwrap());
        std::fs::create_dir(sandbox.path("")).unwrap();
        sandbox
    }

    /// With `clip.mp4`, which is H.264 and AAC.
    pub fn with_clip() -> Self {
        let sandbox = Self::new();
        sandbox.ffmpeg(&format!("{PICTURE} {AUDIO} {H264} clip.mp4"));
        sandbox
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join("work").join(name)
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.path(name)).unwrap()
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), content).unwrap();
    }

    /// The names in a folder, hidden ones too, in order.
    pub fn list(&self, folder: &str) -> Vec<String> {
        let entries = std::fs::read_dir(self.path(folder)).unwrap();
        let mut names: Vec<String> = entries
            .map(|entry| entry.unwrap().file_name().to_string_lossy().into())
            .collect();
        names.sort();
        names
    }

    /// `arguments` have spaces between them.
    pub fn program(&self, program: &str, arguments: &str) -> Command {
        let mut command = Command::new(program);
        command
            .args(arguments.split_whitespace())
            .current_dir(self.path(""))
            .env("XDG_DATA_HOME", self.0.path().join("data"))
            .env("XDG_RUNTIME_DIR", self.0.path())
            .env("G_DEBUG", "fatal-criticals")
            .env_remove("DISPLAY")
            .env_remove("WAYLAND_DISPLAY")
            .stdin(Stdio::null());
        command
    }

    pub fn with_plugin(&self, program: &str, arguments: &str) -> Command {
        let mut command = self.program(program, arguments);
        crate::tools::offer_plugin(&mut command);
        command
    }

    pub fn command(&self, arguments: &str) -> Command {
        self.program(env!("CARGO_BIN_EXE_screenwarp"), arguments)
    }

    /// A pipeline fails if any part of it does.
    pub fn shell(&self, line: &str) -> Run {
        Run::of(self.installed("bash", "-e -o pipefail -c").arg(line))
    }

    /// As if the command and the plugin were installed.
    pub fn installed(&self, program: &str, arguments: &str) -> Command {
        let folder = Path::new(env!("CARGO_BIN_EXE_screenwarp"))
            .parent()
            .unwrap();
        let path = format!("{}:{}", folder.display(), std::env::var("PATH").unwrap());
        let mut command = self.with_plugin(program, arguments);
        // `autovideosink` would try it for want of a display, and it crashes.
        command
            .env("PATH", path)
            .env("GST_PLUGIN_FEATURE_RANK", "dfbvideosink:0");
        command
    }

    pub fn screenwarp(&self, arguments: &str) -> Run {
        Run::of(&mut self.command(arguments))
    }

    /// Returns what it wrote to standard output.
    #[track_caller]
    pub fn ffmpeg(&self, arguments: &str) -> Vec<u8> {
        let output = self
            .program("ffmpeg", &format!("-v error {arguments}"))
            .output();
        let output = output.expect("FFmpeg is missing; `make test` installs it");
        assert!(output.status.success(), "{}", output.stderr.escape_ascii());
        output.stdout
    }

    #[track_caller]
    pub fn probe(&self, arguments: &str) -> Value {
        let mut ffprobe = self.program("ffprobe", &format!("-v error -of json {arguments}"));
        serde_json::from_str(&Run::of(&mut ffprobe).ends(0, &[]).stdout).unwrap()
    }

    /// `stream` is such as `v:0`.
    pub fn stream(&self, file: &str, stream: &str) -> Value {
        self.probe(&format!("-show_streams -select_streams {stream} {file}"))["streams"][0].take()
    }

    pub fn frames(&self, file: &str) -> Vec<Value> {
        let frames =
            self.probe(&format!("-show_frames -select_streams v:0 {file}"))["frames"].take();
        serde_json::from_value(frames).unwrap()
    }

    pub fn frame_times(&self, file: &str) -> Vec<f64> {
        let frames = self.frames(file);
        frames
            .iter()
            .map(|frame| number(&frame["best_effort_timestamp_time"]))
            .collect()
    }

    /// Each packet's checksum, and its time after the first frame's.
    pub fn packets(&self, file: &str, stream: &str) -> Vec<(String, f64)> {
        let start = self.frame_times(file)[0];
        let found = self.probe(&format!(
            "-show_packets -show_data_hash crc32 -select_streams {stream} {file}"
        ));
        let packets = found["packets"].as_array().unwrap().iter();
        packets
            .map(|packet| {
                (
                    packet["data_hash"].to_string(),
                    number(&packet["pts_time"]) - start,
                )
            })
            .collect()
    }

    /// Every frame as it is shown, after `filters`.
    pub fn pixels(&self, file: &str, filters: &str, format: &str) -> Vec<u8> {
        self.ffmpeg(&format!(
            "-i {file} -vf {filters} -vsync passthrough -pix_fmt {format} -f rawvideo -"
        ))
    }

    /// The first audio track, mixed to one channel at 48 kHz.
    pub fn audio(&self, file: &str) -> Vec<f32> {
        let bytes = self.ffmpeg(&format!("-i {file} -map a:0 -ac 1 -ar 48000 -f f32le -"));
        bytes
            .as_chunks()
            .0
            .iter()
            .map(|&sample| f32::from_le_bytes(sample))
            .collect()
    }

    /// Seconds from the first frame to the first loud sample.
    pub fn onset(&self, file: &str) -> f64 {
        let first = self.probe(&format!("-show_frames -select_streams a:0 {file}"));
        let start = number(&first["frames"][0]["best_effort_timestamp_time"]);
        let silence = self
            .audio(file)
            .iter()
            .position(|sample| sample.abs() > 0.3)
            .unwrap();
        start - self.frame_times(file)[0] + silence as f64 / 48_000.0
    }

    /// Asserts that `output` shows the frames of `input` at their times, turned by [`HALF_TURN`].
    #[track_caller]
    pub fn assert_turned(&self, input: &str, output: &str) {
        let [before, after] = [input, output].map(|file| self.frame_times(file));
        assert_eq!(before.len(), after.len(), "frames in {output}");
        for (old, new) in before.iter().zip(&after) {
            let slip = (new - after[0]) - (old - before[0]);
            assert!(slip.abs() < 0.002, "{output}: {after:?}, not {before:?}");
        }
        let expected = self.pixels(input, "hflip,vflip,format=rgb24", "gray");
        let error = mean_error(&expected, &self.pixels(output, "format=rgb24", "gray"));
        // The test picture has far more than 256 colours.
        let limit = if output.ends_with(".gif") { 5.0 } else { 2.5 };
        assert!(error < limit, "{output} is off by {error} codes");
    }
}

/// Where the last atom or chunk called `name` has its name.
pub fn last_place(bytes: &[u8], name: &[u8]) -> usize {
    bytes
        .windows(name.len())
        .rposition(|found| found == name)
        .unwrap()
}

pub fn has(bytes: &[u8], part: &[u8]) -> bool {
    bytes.windows(part.len()).any(|own| own == part)
}

pub fn number(text: &Value) -> f64 {
    text.as_str().unwrap().parse().unwrap()
}

#[track_caller]
pub fn mean_error(first: &[u8], second: &[u8]) -> f64 {
    assert_eq!(first.len(), second.len());
    let errors = first
        .iter()
        .zip(second)
        .map(|(a, b)| f64::from(a.abs_diff(*b)));
    errors.sum::<f64>() / first.len() as f64
}
