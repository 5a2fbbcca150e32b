//! `screenwarpmap` in whole pipelines: rates, seeks, live inputs, and pads that come and go.

use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use gst::prelude::*;

use crate::support::rig::{faults, seconds};

/// The source's own black is 16.
const BLACK: &str = "videotestsrc name=picture pattern=black ! video/x-raw,format=GRAY8,width=8,height=8,framerate=20/1 \
    ! screenwarp backend=cpu fade=1";

/// Shows the mask's value on black.
const METER: &str = "screenwarpmap name=warp backend=cpu fade=1 color=0xffffffff";

struct Playing {
    pipeline: gst::Pipeline,
    /// The time and the first code of each frame that comes out.
    shown: Receiver<(f64, u8)>,
}

/// Makes each frame that leaves `element` show the tenths of a second in its time, plus 1.
fn number_frames(element: &gst::Element) {
    element
        .static_pad("src")
        .unwrap()
        .add_probe(gst::PadProbeType::BUFFER, |_, info| {
            let buffer = info.buffer_mut().unwrap().make_mut();
            let code = 1 + buffer.pts().unwrap().mseconds() / 100;
            buffer.map_writable().unwrap().fill(code as u8);
            gst::PadProbeReturn::Ok
        });
}

impl Playing {
    fn new(description: &str) -> Self {
        crate::support::init();
        let pipeline: gst::Pipeline = gst::parse::launch(description).unwrap().downcast().unwrap();
        pipeline.by_name("numbered").inspect(number_frames);
        let (sender, shown) = channel();
        let src = pipeline.by_name("warp").unwrap().static_pad("src").unwrap();
        src.add_probe(gst::PadProbeType::BUFFER, move |_, info| {
            let buffer = info.buffer().unwrap();
            let _ = sender.send((
                buffer.pts().unwrap().seconds_f64(),
                buffer.map_readable().unwrap()[0],
            ));
            gst::PadProbeReturn::Ok
        });
        Self { pipeline, shown }
    }

    fn go_to(&self, state: gst::State) {
        self.pipeline.set_state(state).unwrap();
        self.pipeline.state(seconds(30.0)).0.unwrap();
    }

    fn next(&self) -> (f64, u8) {
        self.shown
            .recv_timeout(Duration::from_secs(30))
            .expect("no frame came")
    }

    #[track_caller]
    fn skip_until(&self, is_wanted: impl Fn(u8) -> bool) {
        assert!((0..10_000).any(|_| is_wanted(self.next().1)));
    }

    fn wait_for(&self, kind: gst::MessageType) -> Vec<(f64, u8)> {
        let message = self
            .pipeline
            .bus()
            .unwrap()
            .timed_pop_filtered(seconds(30.0), &[kind, gst::MessageType::Error]);
        assert_eq!(
            message.as_ref().map(|message| message.type_()),
            Some(kind),
            "{message:?}"
        );
        self.shown.try_iter().collect()
    }
}

impl Drop for Playing {
    fn drop(&mut self) {
        self.pipeline.set_state(gst::State::Null).unwrap();
    }
}

fn mask(properties: &str, rate: u32) -> String {
    format!(
        "videotestsrc name=numbered {properties} ! video/x-raw,format=GRAY8,width=20,height=6,framerate={rate}/1"
    )
}

#[track_caller]
fn assert_in_step(shown: &[(f64, u8)], count: usize, last: u8) {
    assert_eq!(shown.len(), count);
    assert!(
        shown
            .iter()
            .all(|&(time, code)| code == last.min(1 + (10.0 * time + 0.001) as u8)),
        "{shown:?}"
    );
}

#[test]
fn a_mask_of_any_rate_and_length_keeps_in_step_and_ends_with_the_picture() {
    for (properties, rate, last) in [("", 10, 255), ("", 100, 255), ("num-buffers=7", 10, 7)] {
        let line = format!(
            "{BLACK} ! {METER} ! fakesink {} ! warp.mask",
            mask(properties, rate)
        );
        let playing = Playing::new(&line.replace("pattern=black", "pattern=black num-buffers=40"));
        for _ in 0..2 {
            playing.go_to(gst::State::Playing);
            assert_in_step(&playing.wait_for(gst::MessageType::Eos), 40, last);
            playing.go_to(gst::State::Null);
        }
    }
}

#[test]
fn it_keeps_in_step_through_seeks_of_every_kind() {
    use gst::SeekFlags as Flags;
    let apart = format!(
        "{BLACK} ! {METER} ! fakesink {} ! queue ! warp.mask",
        mask("", 10)
    );
    let together = format!(
        "{} ! tee name=both ! queue ! screenwarp fade=1 ! {METER} ! fakesink both. ! queue ! warp.mask",
        mask("", 20)
    );
    for line in [apart, together] {
        let playing = Playing::new(&line);
        let seek = |rate, flags, start, stop| {
            let set = gst::SeekType::Set;
            playing
                .pipeline
                .seek(rate, flags, set, seconds(start), set, seconds(stop))
                .unwrap();
        };
        for (rate, start, stop) in [
            (1.0, 5.0, 6.0),
            (2.0, 1.0, 2.0),
            (1.0, 9.0, 10.0),
            (-1.0, 3.0, 4.0),
        ] {
            playing.go_to(gst::State::Paused);
            playing.shown.try_iter().for_each(drop);
            seek(rate, Flags::FLUSH, start, stop);
            playing.go_to(gst::State::Playing);
            let mut shown = playing.wait_for(gst::MessageType::Eos);
            shown.retain(|(time, _)| (start..stop).contains(time));
            assert_in_step(&shown, 20, 255);
        }
        seek(1.0, Flags::FLUSH | Flags::SEGMENT, 2.0, 3.0);
        for _ in 0..2 {
            // A source says so while its last frames are still in a queue.
            let mut shown = playing.wait_for(gst::MessageType::SegmentDone);
            shown.extend((shown.len()..20).map(|_| playing.next()));
            assert_in_step(&shown, 20, 255);
            seek(1.0, Flags::SEGMENT, 7.0, 8.0);
        }
    }
}

#[test]
fn a_seek_to_a_key_frame_takes_the_mask_to_the_same_time_or_to_its_end() {
    let folder = tempfile::tempdir().unwrap();
    let encode = |name: &str, source: &str, keys: u32| {
        let (path, arguments) = (
            folder.path().join(name),
            format!(
                "-v error -f lavfi -i {source} -c:v libvpx-vp9 -lossless 1 -g {keys} -keyint_min {keys}"
            ),
        );
        assert!(
            std::process::Command::new("ffmpeg")
                .args(arguments.split(' '))
                .arg(&path)
                .status()
                .unwrap()
                .success()
        );
        format!("filesrc location={} ! decodebin ! queue", path.display())
    };
    let picture = encode(
        "picture.mp4",
        "color=black:size=64x48:rate=10:duration=9",
        20,
    );
    let mask = encode(
        "mask.mp4",
        "color=size=32x32:rate=10:duration=5,geq=17+N:128:128",
        7,
    );
    let playing = Playing::new(&format!(
        "{picture} ! {METER} ! fakesink {mask} ! warp.mask"
    ));
    playing.go_to(gst::State::Paused);
    assert_eq!(playing.next(), (0.0, 17));
    for (time, expected) in [(4.5, (4.0, 57)), (2.5, (2.0, 37)), (8.5, (8.0, 66))] {
        playing
            .pipeline
            .seek_simple(
                gst::SeekFlags::FLUSH | gst::SeekFlags::KEY_UNIT,
                seconds(time),
            )
            .unwrap();
        playing.go_to(gst::State::Paused);
        assert_eq!(playing.next(), expected);
    }
}

#[test]
fn a_live_mask_that_stalls_or_ends_holds_up_nothing() {
    for is_picture_live in [true, false] {
        let picture = BLACK.replace(
            "pattern=black",
            &format!("pattern=black is-live={is_picture_live}"),
        );
        let playing = Playing::new(&format!(
            "{picture} ! {METER} ! fakesink sync=true {} ! valve name=valve ! warp.mask",
            mask("is-live=true", 10)
        ));
        playing.go_to(gst::State::Playing);
        let valve = playing.pipeline.by_name("valve").unwrap();
        let settled = || {
            let codes = Vec::from_iter((0..12).map(|_| playing.next().1));
            assert!(
                codes[8..].iter().all(|&code| code == codes[11] && code > 0),
                "{codes:?}"
            );
            codes[11]
        };
        playing.skip_until(|code| code >= 3);
        valve.set_property("drop", true);
        let held = settled();
        valve.set_property("drop", false);
        playing.skip_until(|code| code != held);
        playing
            .pipeline
            .by_name("numbered")
            .unwrap()
            .send_event(gst::event::Eos::new());
        assert!(settled() > held);
        assert_eq!(faults(&playing.pipeline.bus().unwrap()), [""; 0]);
    }
}

#[test]
fn pads_come_and_go_while_it_plays() {
    let playing = Playing::new(&format!(
        "{BLACK} ! {METER} ! identity sleep-time=1000 ! fakesink"
    ));
    playing.go_to(gst::State::Playing);
    let warp = playing.pipeline.by_name("warp").unwrap();
    // The last source never sends a frame, so the picture waits until its pad is released.
    let grey = "videotestsrc pattern=solid-color foreground-color=0xff808080 ! capsfilter caps=video/x-raw,format=RGB,width=4,height=4";
    for description in [grey, grey, grey, "appsrc format=time"] {
        playing.skip_until(|code| code == 255);
        let source = gst::parse::bin_from_description(description, true).unwrap();
        playing.pipeline.add(&source).unwrap();
        let (src, pad) = (
            source.static_pad("src").unwrap(),
            warp.request_pad_simple("mask").unwrap(),
        );
        src.link(&pad).unwrap();
        source.sync_state_with_parent().unwrap();
        match description == grey {
            true => playing.skip_until(|code| code == 128),
            false => {
                while playing
                    .shown
                    .recv_timeout(Duration::from_millis(200))
                    .is_ok()
                {}
            }
        }
        src.add_probe(gst::PadProbeType::DATA_DOWNSTREAM, |_, _| {
            gst::PadProbeReturn::Drop
        });
        warp.release_request_pad(&pad);
        source.set_state(gst::State::Null).unwrap();
        playing.pipeline.remove(&source).unwrap();
    }
    playing.skip_until(|code| code == 255);
}

#[test]
fn it_stops_while_it_waits_for_a_mask() {
    let playing = Playing::new(&format!(
        "{BLACK} ! {METER} ! fakesink appsrc format=time ! warp.mask"
    ));
    playing.pipeline.set_state(gst::State::Playing).unwrap();
    assert!(
        playing
            .shown
            .recv_timeout(Duration::from_millis(200))
            .is_err()
    );
    playing.go_to(gst::State::Null);
}
