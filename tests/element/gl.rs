//! `glscreenwarp`. A process has one kind of GL, so each case has a process of its own.

use glow::HasContext;
use gst::prelude::*;
use gst_check::Harness;
use gst_gl::prelude::*;
use gst_gl::{GLContext, GLDisplay};

use crate::host::is_own_process;
use crate::support::picture::{Picture, caps};
use crate::support::reference::{EDGES, INTERPOLATIONS, MODES, Warp, offsets_in};
use crate::support::rig::{CPU, Rig, faults, seconds, set};

const EGL: (&str, &str) = ("GST_GL_PLATFORM", "egl");
const GLES: (&str, &str) = ("GST_GL_API", "gles2");

/// GLX, EGL with OpenGL 3.3, OpenGL ES 3.0, no display, and a Raspberry Pi's OpenGL 3.1.
pub const KINDS: [&[(&str, &str)]; 5] = [
    &[("GST_GL_PLATFORM", "glx")],
    &[
        EGL,
        ("GST_GL_API", "opengl3"),
        ("MESA_GL_VERSION_OVERRIDE", "3.3"),
    ],
    &[EGL, GLES, ("MESA_GLES_VERSION_OVERRIDE", "3.0")],
    &[("GST_GL_WINDOW", "egl-device"), ("DISPLAY", "")],
    &[
        EGL,
        ("MESA_GL_VERSION_OVERRIDE", "3.1"),
        ("MESA_GLSL_VERSION_OVERRIDE", "140"),
    ],
];

/// Whether this is the process for one of `kinds`. `scripts/latest` has a GStreamer without OpenGL ES.
pub fn runs_on(kinds: &[&[(&str, &str)]]) -> bool {
    let has_gles = std::env::var_os("GSTREAMER_LACKS_GLES").is_none();
    let kinds = kinds
        .iter()
        .filter(|kind| has_gles || !kind.contains(&GLES));
    is_own_process(&Vec::from_iter(kinds.copied()))
}

struct Chain {
    harness: Harness,
    warp: gst::Element,
}

impl Chain {
    fn new(properties: &str) -> Self {
        crate::support::init();
        let mut harness = Harness::new_parse(&format!(
            "glupload ! glcolorconvert ! glscreenwarp {properties} ! gldownload ! capsfilter caps=video/x-raw"
        ));
        Self {
            warp: harness.find_element("glscreenwarp").unwrap(),
            harness,
        }
    }

    fn warp(&mut self, input: &Picture, t: f64) -> Picture {
        self.harness.set_src_caps(input.caps.clone());
        let mut buffer = input.buffer();
        buffer.make_mut().set_pts(seconds(t));
        Picture::from_buffer(&input.caps, &self.harness.push_and_pull(buffer).unwrap())
    }
}

#[test]
fn it_matches_the_reference_on_every_kind_of_gl() {
    if !runs_on(&KINDS) {
        return;
    }
    let folder = tempfile::tempdir().unwrap();
    let (path, map) = (
        folder.path().join("map.png"),
        image::RgbImage::from_fn(5, 3, |x, y| [60 * x as u8, 100 * y as u8, 0].into()),
    );
    map.save(&path).unwrap();
    let mut chain = Chain::new("");
    for index in 0..12 {
        let input = Picture::random(&caps("RGBA", 61 + 9 * (index / 4), 47, ""), index as u64);
        let warp = Warp {
            mode: MODES[index % 7],
            edge: EDGES[index % 4],
            interpolation: INTERPOLATIONS[index % 3],
            fade: 0.1 * (index % 3) as f64,
            fade_shape: ["flat", "edges"][index % 2],
            color: 0x80c0_4020,
            zoom: 1.1,
            formula: (index > 5).then_some(|[x, y]| [x.abs() - 0.1, y + 0.1 * (9.0 * x).sin()]),
            map: (index > 8).then(|| (offsets_in(&map.clone().into()), 0.1)),
            ..Warp::by(2.0)
        };
        set(&chain.warp, &warp.properties());
        chain.warp.set_property(
            "formula",
            warp.formula
                .map(|_| "vec2f(abs(p.x) - 0.1, p.y + 0.1 * sin(9 * p.x))"),
        );
        if index == 9 {
            // A map is read before the first frame, or else in the background.
            chain = Chain::new(&format!(
                "{} displacement-map={}",
                warp.properties(),
                path.display()
            ));
            chain
                .warp
                .set_property("formula", "vec2f(abs(p.x) - 0.1, p.y + 0.1 * sin(9 * p.x))");
        }
        warp.check(&input, &chain.warp(&input, 0.0), "glscreenwarp");
    }
}

#[test]
fn its_light_matches_the_reference_on_every_kind_of_gl() {
    use crate::light::{ALL, SWIRL, assert_within, expected, scene};
    if !runs_on(&KINDS) {
        return;
    }
    let input = scene("RGBA", [150, 97], "");
    let output = Chain::new(&format!("{SWIRL} {}", ALL.properties())).warp(&input, 0.0);
    assert_within(
        &output,
        &expected(&input, ALL, 0.0),
        [1.0, 12.0],
        "glscreenwarp",
    );
}

#[test]
fn its_masks_st_maps_and_following_match_the_reference_on_every_kind_of_gl() {
    use crate::light::{ALL, SWIRL, assert_within, expected, scene};
    use crate::maps::{lens, saved_st};
    use crate::masks::{assert_untouched, masked, oval, saved};
    if !runs_on(&KINDS) {
        return;
    }
    let (folder, map) = (tempfile::tempdir().unwrap(), lens([30, 20], 2.0));
    let (property, mask) = saved(folder.path(), oval([50, 31]));
    let table = folder.path().join("track.csv");
    std::fs::write(&table, "time,x,y,w,h\n0,30,10,60,20\n").unwrap();
    let warp = Warp {
        mask: mask.clone(),
        st: Some(map.clone()),
        confine: true,
        center: [0.6, 0.25],
        radius: 0.3,
        ..Warp::by(1.0)
    };
    let files = format!(
        "{property} {} follow-file={}",
        saved_st(&folder.path().join("map.exr"), &map),
        table.display()
    );
    let input = Picture::random(&caps("RGBA", 100, 80, ""), 3);
    warp.check(
        &input,
        &Chain::new(&format!("rotation=1 confine=true {files}")).warp(&input, 0.0),
        "glscreenwarp",
    );

    let mut input = scene("RGBA", [150, 97], "");
    input.components[3].codes.fill(255);
    let shares = Warp {
        mask,
        ..Warp::by(0.0)
    }
    .shares(&input);
    let output = Chain::new(&format!(
        "{SWIRL} {} streak=0.15 {property}",
        ALL.properties()
    ))
    .warp(&input, 0.0);
    assert_within(
        &output,
        &masked(&input, &expected(&input, ALL, 0.15), &shares),
        [1.0, 12.0],
        "glscreenwarp",
    );
    assert_untouched(&input, &output, &shares, "glscreenwarp");
}

#[test]
fn every_preset_and_warp_on_a_cue_is_as_on_the_cpu() {
    if !runs_on(&[KINDS[0], KINDS[2], KINDS[4]]) {
        return;
    }
    let input = crate::blur::ordinary("RGBA", 0.0);
    let (mut chain, mut cpu) = (Chain::new(""), Rig::new(CPU, &input.caps));
    let presets = cpu
        .element
        .dynamic_cast_ref::<gst::Preset>()
        .unwrap()
        .preset_names();
    let presets = presets
        .iter()
        .map(|name| (name.as_str(), "cues=5 cue-length=2".into()));
    let warps = crate::formulas::names()
        .into_iter()
        .map(|name| ("underwater", format!("warp={name} antialias=true")));
    for (preset, properties) in presets
        .chain(warps)
        .chain([("teleport", "speed=4 shutter=2".into())])
    {
        for element in [&chain.warp, &cpu.element] {
            element
                .dynamic_cast_ref::<gst::Preset>()
                .unwrap()
                .load_preset(preset)
                .unwrap();
            set(element, &properties);
        }
        let expected = cpu.warp_at(&input, Some(5.7));
        let difference = chain.warp(&input, 5.7).mean_difference(&expected);
        assert!(
            difference < 1.0 && expected.components != input.components,
            "{difference}: {preset} {properties}"
        );
    }
}

/// An application's own context, which its pipelines share with.
struct Application(GLContext);

impl Application {
    fn new() -> Self {
        crate::support::init();
        let context = GLContext::new(&GLDisplay::new());
        context.create(GLContext::NONE).unwrap();
        Self(context)
    }

    /// `seen` is given the buffers on each side of the element.
    fn play(&self, line: &str, seen: impl Fn(&gst::BufferRef) + Clone + Send + Sync + 'static) {
        let pipeline = gst::parse::launch(line)
            .unwrap()
            .downcast::<gst::Pipeline>()
            .unwrap();
        let (mut display, mut shared) = (
            gst::Context::new(gst_gl::GL_DISPLAY_CONTEXT_TYPE, true),
            gst::Context::new("gst.gl.app_context", true),
        );
        display.make_mut().set_gl_display(&self.0.display());
        shared.make_mut().structure_mut().set("context", &self.0);
        [display, shared]
            .iter()
            .for_each(|context| pipeline.set_context(context));
        for pad in pipeline.by_name("warp").unwrap().pads() {
            let seen = seen.clone();
            pad.add_probe(gst::PadProbeType::BUFFER, move |_, info| {
                seen(info.buffer().unwrap());
                gst::PadProbeReturn::Ok
            });
        }
        pipeline.set_state(gst::State::Playing).unwrap();
        let end = pipeline.bus().unwrap().timed_pop_filtered(
            seconds(60.0),
            &[gst::MessageType::Eos, gst::MessageType::Error],
        );
        assert_eq!(
            end.as_ref().map(|end| end.type_()),
            Some(gst::MessageType::Eos),
            "{end:?}"
        );
        pipeline.set_state(gst::State::Null).unwrap();
    }

    /// The textures, buffers and programs that all its contexts have.
    fn objects(&self) -> usize {
        let mut count = 0;
        // SAFETY: the context is current on its thread.
        self.0.thread_add(|context| unsafe {
            let gl =
                glow::Context::from_loader_function(|name| context.proc_address(name) as *const _);
            let names = (1..20_000).filter_map(std::num::NonZeroU32::new);
            let kinds = names.map(|name| {
                [
                    gl.is_texture(glow::NativeTexture(name)),
                    gl.is_buffer(glow::NativeBuffer(name)),
                    gl.is_program(glow::NativeProgram(name)),
                ]
            });
            count = kinds.flatten().filter(|&exists| exists).count();
        });
        count
    }
}

fn is_only_on_the_gpu(memory: &gst::MemoryRef) -> bool {
    // SAFETY: it is a memory. The bindings leave out flags that they do not know.
    let flags = unsafe { (*memory.as_ptr()).mini_object.flags };
    flags & gst_gl::ffi::GST_GL_BASE_MEMORY_TRANSFER_NEED_DOWNLOAD != 0
}

#[test]
fn frames_stay_in_an_applications_context_and_100_runs_leak_nothing() {
    if !runs_on(&KINDS[1..3]) {
        return;
    }
    let application = Application::new();
    let (sender, buffers) = std::sync::mpsc::channel();
    // The first frame passes through.
    let line = "gltestsrc num-buffers=3 ! video/x-raw(memory:GLMemory),width=32,height=24 ! glscreenwarp name=warp speed=9 antialias=true ! fakesink";
    application.play(line, move |buffer| {
        sender.send(buffer.memory(0).unwrap()).unwrap()
    });
    let memories = Vec::from_iter(buffers.try_iter());
    assert!(
        memories[0].as_ptr() == memories[1].as_ptr()
            && memories[2].as_ptr() != memories[3].as_ptr()
    );
    for memory in &memories {
        let texture = memory.downcast_memory_ref::<gst_gl::GLMemory>().unwrap();
        assert!(texture.context().can_share(&application.0));
        assert!(is_only_on_the_gpu(memory));
    }
    drop(memories[5].map_readable().unwrap());
    assert!(
        !is_only_on_the_gpu(&memories[5]),
        "a mapping shows differently now"
    );
    assert!(application.objects() > 0);
    drop(memories);

    let before = application.objects();
    (0..100).for_each(|_| application.play(line, |_| ()));
    assert_eq!(application.objects(), before);
}

#[test]
fn too_old_a_gl_is_named() {
    let versions: [&[_]; 2] = [
        &[EGL, GLES, ("MESA_GLES_VERSION_OVERRIDE", "2.0")],
        &[
            ("GST_GL_API", "opengl"),
            ("MESA_GL_VERSION_OVERRIDE", "2.1"),
        ],
    ];
    if !runs_on(&versions) {
        return;
    }
    crate::support::init();
    let pipeline = gst::parse::launch("videotestsrc ! glupload ! glscreenwarp ! fakesink").unwrap();
    let _ = pipeline.set_state(gst::State::Playing);
    let found = gst::Bus::new();
    found
        .post(
            pipeline
                .bus()
                .unwrap()
                .timed_pop_filtered(seconds(60.0), &[gst::MessageType::Error])
                .unwrap(),
        )
        .unwrap();
    pipeline.set_state(gst::State::Null).unwrap();
    let error = faults(&found).remove(0);
    assert!(
        error.contains("needs OpenGL 3.1 or OpenGL ES 3.0, and this is OpenGL"),
        "{error}"
    );
}
