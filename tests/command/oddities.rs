//! Inputs that are valid, but that FFmpeg's libraries or the `image` crate get wrong unless helped.

use crate::sandbox::{H264, HALF_TURN, PICTURE, Sandbox, mean_error};

#[test]
fn interlaced_video_scales_to_any_height() {
    let sandbox = Sandbox::new();
    sandbox.ffmpeg(&format!(
        "{PICTURE} -frames 5 -s 320x180 -flags +ilme+ildct -top 1 in.ts"
    ));
    for (size, height) in [("160x", 92), ("x90", 90), ("x150", 150), ("x7", 7)] {
        sandbox
            .screenwarp(&format!(
                "render in.ts -o out.mkv --force --codec ffv1 --size {size}"
            ))
            .ends(0, &[]);
        assert_eq!(sandbox.stream("out.mkv", "v:0")["height"], height);
    }
}

#[test]
fn a_stream_that_states_no_true_length_is_measured() {
    let sandbox = Sandbox::with_clip();
    sandbox.ffmpeg("-i clip.mp4 -c copy raw.h264");
    sandbox.write("piped.avi", sandbox.ffmpeg("-i clip.mp4 -an -f avi -"));
    for input in ["raw.h264", "piped.avi"] {
        let run = sandbox
            .screenwarp(&format!("render {input} -o out.mkv --force --trim 40%.."))
            .ends(0, &[]);
        assert!(!run.stderr.contains("damaged"), "{}", run.stderr);
        assert_eq!(sandbox.frames("out.mkv").len(), 15, "{input}");
    }
}

#[test]
fn a_padded_transport_stream_is_not_truncated() {
    let sandbox = Sandbox::with_clip();
    sandbox.write(
        "in.ts",
        [
            sandbox.ffmpeg("-i clip.mp4 -c copy -f mpegts -"),
            vec![0; 3000],
        ]
        .concat(),
    );
    sandbox.screenwarp("render in.ts -o out.mkv").ends(0, &[]);
    assert_eq!(sandbox.frames("out.mkv").len(), 25);
}

#[test]
fn aac_that_changes_its_channels_or_rate_plays_on() {
    let sandbox = Sandbox::with_clip();
    for (second, channels) in [("-ac 6", 6), ("-ac 2 -ar 32000", 2), ("-ac 1 -ar 96000", 2)] {
        let parts = ["-ac 2", second].map(|own| {
            sandbox.ffmpeg(&format!("-i clip.mp4 -c:v copy -c:a aac {own} -f mpegts -"))
        });
        sandbox.write("in.ts", parts.concat());
        for output in ["out.mp4", "out.mkv"] {
            sandbox
                .screenwarp(&format!("render in.ts -o {output} --force"))
                .ends(0, &["re-encoded as AAC, since it changes"]);
            assert_eq!(sandbox.stream(output, "a:0")["channels"], channels);
            // The tone of 500 Hz crosses zero 500 times in half a second.
            let audio = sandbox.audio(output);
            for start in [12_000, 64_000] {
                let crossings = audio[start..start + 24_000]
                    .windows(2)
                    .filter(|pair| pair[0] * pair[1] < 0.0)
                    .count();
                assert!(
                    crossings.abs_diff(500) < 3,
                    "{second} in {output}: {crossings}"
                );
            }
        }
        sandbox
            .screenwarp("render in.ts -o out.ts --force")
            .succeeds_quietly();
    }
    sandbox
        .shell("screenwarp render - -o piped.mp4 < <(cat in.ts)")
        .ends(0, &["may not play"]);
}

#[test]
fn audio_that_is_re_encoded_keeps_its_layout_or_the_change_is_named() {
    let sandbox = Sandbox::with_clip();
    for (layout, output, kept) in [
        ("2.1", "out.mov", "2.1"),
        ("quad", "out.ts", "quad"),
        ("5.0(side)", "out.webm", "5.0"),
        ("6.1", "out.webm", "6.1"),
        ("2.1", "out.webm", "5.1"),
    ] {
        sandbox.ffmpeg(&format!(
            "-y -i clip.mp4 -c:v copy -af aformat=cl={layout} -c:a flac in.mkv"
        ));
        let run = sandbox
            .screenwarp(&format!("render in.mkv -o {output} --force"))
            .ends(0, &["re-encoded"]);
        assert_eq!(sandbox.stream(output, "a:0")["channel_layout"], kept);
        assert_ne!(
            run.stderr.contains("its layout"),
            layout.starts_with(kept),
            "{}",
            run.stderr
        );
    }
}

#[test]
fn an_animation_that_plays_once_still_does() {
    let sandbox = Sandbox::new();
    sandbox.ffmpeg(&format!(
        "{PICTURE} -frames 3 -loop -1 once.gif -frames 3 -plays 1 -f apng once.png"
    ));
    for input in ["once.gif", "once.png"] {
        sandbox
            .screenwarp(&format!("render {input} -o out.gif --force"))
            .ends(0, &[]);
        assert!(
            !sandbox
                .read("out.gif")
                .windows(8)
                .any(|name| name == b"NETSCAPE"),
            "{input}"
        );
    }
}

#[test]
fn stills_that_only_ffmpeg_reads_become_png() {
    let sandbox = Sandbox::new();
    for (name, format) in [("a.tiff", "pal8"), ("b.tiff", "ya8"), ("c.bmp", "bgr24")] {
        sandbox.ffmpeg(&format!("{PICTURE} -frames 1 -pix_fmt {format} {name}"));
        sandbox
            .screenwarp(&format!("render {name} {HALF_TURN}"))
            .ends(0, &[]);
        sandbox.assert_turned(name, &format!("{}-warped.png", &name[..1]));
    }
}

#[test]
fn a_piped_mp4_with_its_index_at_the_end_is_named() {
    let sandbox = Sandbox::new();
    sandbox.ffmpeg(&format!("{PICTURE} {H264} -crf 1 -s 640x360 in.mp4"));
    sandbox
        .shell("screenwarp render - -o out.mp4 < <(cat in.mp4)")
        .ends(1, &["index at the end"]);
}

#[test]
fn rgb_goes_into_y4m_with_the_matrix_that_a_reader_assumes() {
    let sandbox = Sandbox::new();
    sandbox.ffmpeg(&format!("{PICTURE} -frames 2 -c:v qtrle in.mov"));
    sandbox
        .shell("screenwarp render in.mov -o - --rotation 0 >out.y4m")
        .ends(0, &[]);
    assert!(
        mean_error(
            &sandbox.pixels("in.mov", "null", "rgb24"),
            &sandbox.pixels("out.y4m", "null", "rgb24")
        ) < 1.0
    );
}

#[test]
fn frames_that_all_have_one_time_play_at_a_steady_rate() {
    let sandbox = Sandbox::new();
    sandbox.ffmpeg("-f lavfi -i testsrc2=size=64x48:duration=0.4 -c:v libvpx -auto-alt-ref 0 -enc_time_base 1/1000 -frames 10 timed.ivf");
    // After the file's header, each frame has its length in 4 bytes and its time in 8.
    let (mut bytes, mut at) = (sandbox.read("timed.ivf"), 32);
    bytes[24..28].fill(0);
    while let Some(header) = bytes.get_mut(at..at + 12) {
        header[4..].fill(0);
        at += 12 + u32::from_le_bytes(header[..4].try_into().unwrap()) as usize;
    }
    sandbox.write("stuck.ivf", bytes);
    sandbox
        .screenwarp(
            "render stuck.ivf -o out.mkv --codec ffv1 --easing step --keyframes fade:0=0,50%=1",
        )
        .ends(0, &["25 fps is assumed"]);
    assert_eq!(sandbox.frame_times("out.mkv")[9], 0.36);
    let levels = sandbox.pixels("out.mkv", "scale=1:1", "gray");
    assert_eq!(levels.iter().position(|&level| level == 0), Some(5));
}
