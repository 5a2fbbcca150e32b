//! `screenwarpmix`.

use gst::prelude::*;
use gst_check::Harness;
use gst_controller::prelude::*;

use crate::blur::{assert_near, ordinary};
use crate::support::picture::{Picture, caps};
use crate::support::reference::{Warp, smoothstep};
use crate::support::rig::{BACKENDS, CPU, element, seconds, set, start_error};

fn mix(properties: &str) -> gst::Element {
    crate::support::init();
    let mix = gst::ElementFactory::make("screenwarpmix").build().unwrap();
    set(&mix, properties);
    mix
}

/// Feeds both inputs a frame at a time, at 30 a second.
pub struct MixRig {
    pub mix: gst::Element,
    pub bus: gst::Bus,
    pub inputs: [Harness; 2],
    pictures: [Picture; 2],
    frame: u64,
}

impl MixRig {
    pub fn new(properties: &str, pictures: [Picture; 2]) -> Self {
        let (mix, bus) = (mix(properties), gst::Bus::new());
        mix.set_bus(Some(&bus));
        let mut inputs = [("sink_0", Some("src")), ("sink_1", None)].map(|(sink, src)| {
            let mut harness = Harness::with_element(&mix, Some(sink), src);
            harness.set_live(false);
            harness
        });
        for (input, picture) in inputs.iter_mut().zip(&pictures) {
            input.set_src_caps(picture.caps.clone());
        }
        Self {
            mix,
            bus,
            inputs,
            pictures,
            frame: 0,
        }
    }

    /// Black, and white.
    fn meter(properties: &str) -> Self {
        let flat = |code| Picture::from_fn(&caps("GRAY8", 8, 8, ""), |_, _, _| code);
        Self::new(&format!("{CPU} fade=0 {properties}"), [flat(0), flat(255)])
    }

    pub fn next(&mut self) -> Picture {
        let output = self.pass(self.pictures.each_ref().map(Picture::buffer));
        Picture::from_buffer(&self.pictures[0].caps, &output)
    }

    pub fn pass(&mut self, buffers: [gst::Buffer; 2]) -> gst::Buffer {
        for (input, mut buffer) in buffers.into_iter().enumerate() {
            buffer.make_mut().set_pts(seconds(self.frame as f64 / 30.0));
            buffer.make_mut().set_duration(seconds(1.0 / 30.0));
            self.inputs[input].push(buffer).unwrap();
        }
        self.frame += 1;
        self.inputs[0].pull().unwrap()
    }

    #[track_caller]
    fn assert_progress_after(&mut self, frames: usize, expected: f64) {
        let shown = (0..frames)
            .map(|_| self.next())
            .collect::<Vec<_>>()
            .pop()
            .unwrap();
        let progress = self.mix.property::<f64>("progress");
        assert!(
            (progress - expected).abs() < 1e-6,
            "{progress}, not {expected}"
        );
        assert_near(
            &shown,
            &[255.0 * smoothstep((expected - 0.4) / 0.2); 64],
            0.6,
            "the picture",
        );
    }
}

#[test]
fn the_picture_is_that_of_the_formula_and_the_ends_are_exact() {
    let look = Warp {
        zoom: 1.3,
        fade: 0.3,
        fade_shape: "center",
        color: 0xffff_e0c0,
        edge: "mirror",
        mode: "swirl",
        strength: 0.8,
        ..Warp::by(2.0)
    };
    for (backend, format) in BACKENDS
        .into_iter()
        .flat_map(|backend| [(backend, "I420"), (backend, "RGB")])
    {
        let pictures = [ordinary(format, 0.0), ordinary(format, 2.0)];
        let mut rig = MixRig::new(
            &format!("{backend} {}", look.properties()),
            pictures.clone(),
        );
        for progress in [0.2, 0.45, 0.5, 0.58, 0.9_f64] {
            let from = Warp {
                strength: 0.8 * (2.0 * progress).powi(2),
                ..look.clone()
            };
            let to = Warp {
                strength: 0.8 * (2.0 - 2.0 * progress).powi(2),
                angle: -2.0,
                ..look.clone()
            };
            let share = smoothstep((progress - 0.4) / 0.2);
            let pairs = from
                .exact(&pictures[0])
                .into_iter()
                .zip(to.exact(&pictures[1]));
            let expected = Vec::from_iter(pairs.map(|(from, to)| from + (to - from) * share));
            rig.mix.set_property("progress", progress);
            assert_near(
                &rig.next(),
                &expected,
                1.0,
                &format!("{backend} {format} {progress}"),
            );
        }
        set(&rig.mix, "streak=0.5 shutter=1 speed=3");
        for (progress, picture) in [0.0, 1.0].into_iter().zip(&pictures) {
            rig.mix.set_property("progress", progress);
            assert!(rig.next().components == picture.components);
        }
    }
}

#[test]
fn a_long_dissolve_shows_each_side_at_no_more_than_its_greatest_strength() {
    let pictures = [ordinary("RGB", 0.0), ordinary("RGB", 2.0)];
    let side = |index: usize, strength, angle| {
        let warp = Warp {
            strength,
            edge: "mirror",
            ..Warp::by(angle)
        };
        warp.exact(&pictures[index])
    };
    let pairs = side(0, 0.25, 1.0).into_iter().zip(side(1, 1.44, -1.0));
    let expected = Vec::from_iter(pairs.map(|(from, to)| from + (to - from) * smoothstep(0.25)));
    for backend in BACKENDS {
        let properties = format!("{backend} rotation=1 dissolve=1 progress=0.25");
        let shown = MixRig::new(&properties, pictures.clone()).next();
        assert_near(&shown, &expected, 1.0, backend);
    }
}

#[test]
fn a_strength_track_fails_the_start() {
    assert!(start_error(&mix("keyframes=strength:0=0,1=1")).contains("strength track"));
}

#[test]
fn both_back_ends_agree_on_two_blurred_sides() {
    let [cpu, gpu] = BACKENDS.map(|backend| {
        MixRig::new(
            &format!("{backend} preset=teleport progress=0.47 speed=5 shutter=2"),
            [ordinary("NV12", 0.0), ordinary("NV12", 2.0)],
        )
        .next()
    });
    assert!(cpu.mean_difference(&gpu) < 1.0);
}

#[test]
fn cues_and_triggers_run_the_progress_and_turn_it_back() {
    let mut rig = MixRig::meter("cues=0.5,2,2.5 cue-length=1 progress=0.5");
    for (frames, progress) in [
        (16, 0.0),
        (15, 0.5),
        (30, 1.0),
        (15, 0.5),
        (6, 0.7),
        (20, 1.0),
    ] {
        rig.assert_progress_after(frames, progress);
    }

    let mut rig = MixRig::meter("progress=1");
    rig.mix.emit_by_name::<()>("trigger", &[]);
    rig.assert_progress_after(10, 0.8);
    set(&rig.mix, "progress=0.45");
    rig.assert_progress_after(2, 0.45);

    let mut rig = MixRig::meter("");
    (0..2).for_each(|_| rig.mix.emit_by_name::<()>("trigger", &[]));
    rig.assert_progress_after(10, 0.0);
}

#[test]
fn a_control_binding_moves_the_progress() {
    let (mut rig, source) = (
        MixRig::meter(""),
        gst_controller::InterpolationControlSource::new(),
    );
    source.set_mode(gst_controller::InterpolationMode::Linear);
    assert!(source.set(seconds(0.0), 0.0) && source.set(seconds(1.0), 1.0));
    let binding = gst_controller::DirectControlBinding::new(&rig.mix, "progress", &source);
    rig.mix.add_control_binding(&binding).unwrap();
    rig.assert_progress_after(16, 0.5);
}

#[test]
fn its_defaults_are_the_teleports_until_another_preset_replaces_them() {
    let (mix, filter) = (mix(""), element(""));
    for name in ["teleport", "underwater"] {
        filter
            .dynamic_cast_ref::<gst::Preset>()
            .unwrap()
            .load_preset(name)
            .unwrap();
        let presets = mix.dynamic_cast_ref::<gst::Preset>().unwrap();
        if name != "teleport" {
            presets.load_preset(name).unwrap();
        }
        for property in presets
            .property_names()
            .iter()
            .filter(|property| *property != "dissolve")
        {
            let text = |value: &glib::Value| value.serialize().ok();
            let own = text(&mix.property_value(property));
            assert_eq!(
                own,
                text(&filter.property_value(property)),
                "{name} {property}"
            );
            assert!(
                name != "teleport"
                    || own == text(mix.find_property(property).unwrap().default_value()),
                "{property}"
            );
        }
    }
    assert!(mix.request_pad_simple("sink_2").is_none());
}

/// A pipeline whose frames can be read as levels of grey, each with its time.
pub struct MixPipeline {
    pub pipeline: gst::Pipeline,
    frames: std::sync::mpsc::Receiver<Option<(f64, u8)>>,
}

impl MixPipeline {
    /// `inputs` are linked to `mix.sink_0` and `mix.sink_1`.
    pub fn new(properties: &str, [first, second]: [&str; 2]) -> Self {
        crate::support::init();
        let line = format!(
            "screenwarpmix name=mix {CPU} fade=0 {properties} ! fakesink  {first} ! mix.sink_0  {second} ! mix.sink_1"
        );
        let pipeline = gst::parse::launch(&line)
            .unwrap()
            .downcast::<gst::Pipeline>()
            .unwrap();
        let (sender, frames) = std::sync::mpsc::channel();
        let pad = pipeline.by_name("mix").unwrap().static_pad("src").unwrap();
        pad.add_probe(gst::PadProbeType::DATA_DOWNSTREAM, move |_, info| {
            if let Some(buffer) = info.buffer() {
                let _ = sender.send(Some((
                    buffer.pts().unwrap().seconds_f64(),
                    buffer.map_readable().unwrap()[0],
                )));
            } else if info
                .event()
                .is_some_and(|event| event.type_() == gst::EventType::Eos)
            {
                let _ = sender.send(None);
            }
            gst::PadProbeReturn::Ok
        });
        Self { pipeline, frames }
    }

    fn next(&self) -> Option<(f64, u8)> {
        self.frames
            .recv_timeout(std::time::Duration::from_secs(60))
            .unwrap()
    }

    pub fn play(&self) -> Vec<(f64, u8)> {
        self.pipeline.set_state(gst::State::Playing).unwrap();
        std::iter::from_fn(|| self.next()).collect()
    }
}

impl Drop for MixPipeline {
    fn drop(&mut self) {
        self.pipeline.set_state(gst::State::Null).unwrap();
    }
}

/// A file whose frame n is n codes above `first`.
pub fn counting(folder: &std::path::Path, first: u8, frames: u8, rate: u8) -> String {
    let path = folder.join(first.to_string());
    std::fs::write(
        &path,
        Vec::from_iter((0..frames).flat_map(|frame| [first + frame; 64])),
    )
    .unwrap();
    format!(
        "filesrc location={} ! rawvideoparse format=gray8 width=8 height=8 framerate={rate}/1",
        path.display()
    )
}

#[test]
fn the_second_file_begins_at_its_offset_at_the_faster_rate_and_after_seeks() {
    let folder = tempfile::tempdir().unwrap();
    let inputs = [
        counting(folder.path(), 0, 30, 10),
        counting(folder.path(), 100, 60, 20),
    ];
    let playing = MixPipeline::new(
        "cues=2 cue-length=1 sink_1::offset=2000000000",
        [&inputs[0], &inputs[1]],
    );
    let check = |frames: Vec<(f64, u8)>, from: f64| {
        assert_eq!(
            (frames.len(), frames[0].0),
            (((5.0 - from) * 20.0) as usize, from)
        );
        for (time, level) in frames {
            let frame = (time * 20.0).round();
            let (first, second) = ((frame / 2.0).floor(), 100.0 + frame - 40.0);
            let expected = first + (second - first) * smoothstep((time - 2.4) / 0.2);
            assert!(
                (f64::from(level) - expected).abs() <= 0.6,
                "{level} at {time}, from {from}"
            );
        }
    };
    check(playing.play(), 0.0);
    assert_eq!(playing.pipeline.query_duration(), Some(seconds(5.0)));
    for position in [2.5, 1.0, 4.0] {
        playing
            .pipeline
            .seek_simple(
                gst::SeekFlags::FLUSH | gst::SeekFlags::ACCURATE,
                seconds(position),
            )
            .unwrap();
        check(playing.play(), position);
    }
    let (flush, exactly) = (gst::SeekFlags::FLUSH, gst::SeekType::Set);
    assert!(
        playing
            .pipeline
            .seek(-1.0, flush, exactly, seconds(0.0), exactly, seconds(3.0))
            .is_err()
    );
}

#[test]
fn an_offset_waits_for_a_decoder_and_a_gap_is_black() {
    let folder = tempfile::tempdir().unwrap();
    let inputs = [
        counting(folder.path(), 50, 2, 10),
        counting(folder.path(), 100, 2, 10),
    ];
    let playing = MixPipeline::new("sink_1::offset=400000000", [&inputs[0], &inputs[1]]);
    assert_eq!(
        Vec::from_iter(playing.play().into_iter().map(|frame| frame.1)),
        [50, 51, 0, 0, 100, 101]
    );

    let late = MixPipeline::new("sink_1::offset=7", [&inputs[0], "fakesrc ! decodebin"]);
    let pad = late
        .pipeline
        .by_name("mix")
        .unwrap()
        .request_pad_simple("sink_1");
    assert_eq!(pad.unwrap().offset(), 7);
}

#[test]
fn once_an_input_has_ended_the_other_is_shown() {
    let folder = tempfile::tempdir().unwrap();
    let inputs = [
        counting(folder.path(), 0, 2, 10),
        counting(folder.path(), 100, 5, 10),
    ];
    let levels = MixPipeline::new("", [&inputs[0], &inputs[1]])
        .play()
        .into_iter()
        .map(|frame| frame.1);
    assert_eq!(Vec::from_iter(levels), [0, 1, 102, 103, 104]);
}

#[test]
fn a_live_input_that_stalls_holds_its_last_frame() {
    let live = |pattern| {
        format!(
            "videotestsrc is-live=true pattern={pattern} ! video/x-raw,format=GRAY8,width=8,height=8 ! valve name={pattern}"
        )
    };
    let playing = MixPipeline::new(
        "progress=1 latency=200000000",
        [&live("black"), &live("white")],
    );
    playing.pipeline.set_state(gst::State::Playing).unwrap();
    while playing.next().unwrap().1 < 200 {}
    playing
        .pipeline
        .by_name("white")
        .unwrap()
        .set_property("drop", true);
    assert!((0..30).all(|_| playing.next().unwrap().1 > 200));
    playing
        .pipeline
        .by_name("mix")
        .unwrap()
        .emit_by_name::<()>("trigger", &[]);
    while playing.next().unwrap().1 > 20 {}
}
