//! Unusual frames and settings in `glscreenwarp`.

use glow::HasContext;
use gst::prelude::*;
use gst_check::Harness;
use gst_gl::prelude::*;

use crate::crops::{crop_of, cropped};
use crate::gl::{KINDS, runs_on};
use crate::support::picture::{Picture, caps};
use crate::support::rig::{CPU, Rig, faults, seconds};

/// The element, between harnesses that upload and download.
struct GlRig {
    upload: Harness,
    rig: Rig,
}

impl GlRig {
    fn new(properties: &str, caps: &gst::Caps) -> Self {
        let mut upload = Harness::new_parse(
            "glupload ! capsfilter caps=video/x-raw(memory:GLMemory),format=RGBA",
        );
        upload.set_src_caps(caps.clone());
        upload
            .push_and_pull(Picture::random(caps, 0).buffer())
            .unwrap();
        let element = gst::parse::launch(&format!("glscreenwarp {properties}")).unwrap();
        let uploader = upload.find_element("glupload").unwrap();
        element.set_context(&uploader.context(gst_gl::GL_DISPLAY_CONTEXT_TYPE).unwrap());
        let rig = Rig::around(element, &upload.sinkpad().unwrap().current_caps().unwrap());
        Self { upload, rig }
    }

    fn texture(&mut self, picture: &Picture) -> gst::Buffer {
        self.upload.set_src_caps(picture.caps.clone());
        self.upload.push_and_pull(picture.buffer()).unwrap()
    }
}

#[test]
fn crops_and_fields_are_as_in_screenwarp() {
    if !runs_on(&[KINDS[0], KINDS[2]]) {
        return;
    }
    let looks = ["rotation=0", "rotation=2 edge=mirror", "zoom=0.6 streak=1"];
    for (scan, look) in ["", ",interlace-mode=interleaved"]
        .into_iter()
        .flat_map(|scan| looks.map(|look| (scan, look)))
    {
        let input = Picture::from_fn(&caps("RGBA", 61, 47, scan), |index, x, y| {
            [100 * (y % 2) + 2 * x, 5 * y, x + y, 255][index] as u16
        });
        for (size, crop) in [
            ([61, 47], [0; 4]),
            ([61, 47], [7, 3, 40, 31]),
            ([40, 30], [9, 5, 40, 30]),
        ] {
            let caps = caps("RGBA", size[0], size[1], scan);
            let mut cpu = Rig::new(&format!("{CPU} {look}"), &caps);
            let expected = cpu.pass(cropped(input.packed(Default::default()), crop));
            let mut gl = GlRig::new(look, &caps);
            let texture = gl.texture(&input);
            let output = gl.rig.pass(cropped(texture, crop));
            assert_eq!(
                (crop_of(&output), output.video_flags()),
                (crop_of(&expected), expected.video_flags())
            );
            let [output, expected] =
                [output, expected].map(|buffer| Picture::from_buffer(&caps, &buffer));
            let difference = output.mean_difference(&expected);
            assert!(difference < 0.3, "{scan} {look} {crop:?}: {difference}");
        }
    }
}

#[test]
fn a_texture_that_cannot_be_drawn_to_is_read() {
    if !runs_on(&[KINDS[0], KINDS[2]]) {
        return;
    }
    let input = Picture::random(&caps("RGBA", 16, 16, ""), 1);
    let mut gl = GlRig::new("zoom=0.5 streak=1", &input.caps);
    let buffer = gl.texture(&input);
    gl.rig.pass(buffer.clone());
    let texture = buffer
        .peek_memory(0)
        .downcast_memory_ref::<gst_gl::GLMemory>()
        .unwrap();
    let name = glow::NativeTexture(texture.texture_id().try_into().unwrap());
    let texels = Vec::from_iter(
        [1.0_f32, 0.25, 0.0]
            .repeat(256)
            .into_iter()
            .flat_map(f32::to_ne_bytes),
    );
    // SAFETY: the context is current on its thread.
    texture.context().thread_add(|context| unsafe {
        let gl = glow::Context::from_loader_function(|name| context.proc_address(name) as *const _);
        gl.bind_texture(glow::TEXTURE_2D, Some(name));
        let (format, texels) = (
            glow::RGB9_E5 as i32,
            glow::PixelUnpackData::Slice(Some(&texels)),
        );
        gl.tex_image_2d(
            glow::TEXTURE_2D,
            0,
            format,
            16,
            16,
            0,
            glow::RGB,
            glow::FLOAT,
            texels,
        );
        gl.finish();
    });
    let output = Picture::from_buffer(&input.caps, &gl.rig.pass(buffer));
    let expected = Picture::from_fn(&input.caps, |index, _, _| [255, 64, 0, 255][index]);
    assert_eq!(output.components, expected.components);
}

#[test]
fn a_bad_frame_is_dropped_overlays_are_offered_and_hdr_white_is_203_nits() {
    if !runs_on(&KINDS[..1]) {
        return;
    }
    let input = Picture::random(&caps("RGBA", 16, 16, ",colorimetry=1:1:14:7"), 1);
    let mut gl = GlRig::new("fade=1 color=0xffffffff", &input.caps);
    gl.rig.answer_allocation(|query| {
        query.add_allocation_meta::<gst_video::VideoOverlayCompositionMeta>(None)
    });
    gl.rig.harness.push(gst::Buffer::new()).unwrap();
    crate::bad_frames::assert_one_warning(&gl.rig.bus, "0 bytes");
    let texture = gl.texture(&input);
    assert_eq!(
        gl.rig.pass(texture).map_readable().unwrap()[..4],
        [148, 148, 148, 255]
    );

    let mut query = gst::query::Allocation::new(Some(&gl.rig.caps), false);
    assert!(gl.rig.element.static_pad("sink").unwrap().query(&mut query));
    assert!(
        query
            .find_allocation_meta::<gst_video::VideoOverlayCompositionMeta>()
            .is_some()
    );
}

#[test]
fn a_frame_or_a_formula_beyond_the_limits_is_an_error_that_names_them() {
    if !runs_on(&KINDS[..1]) {
        return;
    }
    crate::support::init();
    let costly = crate::backends::formula_of(240);
    for (width, formula, cause) in [
        (16385, "", "limit is 16384"),
        (16, &costly, "too long to compile"),
    ] {
        let line = format!(
            "videotestsrc ! video/x-raw,format=RGBA,width={width},height=2 ! glupload ! glscreenwarp formula=\"{formula}\" ! fakesink"
        );
        let (pipeline, found) = (gst::parse::launch(&line).unwrap(), gst::Bus::new());
        let _ = pipeline.set_state(gst::State::Playing);
        let error = pipeline
            .bus()
            .unwrap()
            .timed_pop_filtered(seconds(60.0), &[gst::MessageType::Error]);
        pipeline.set_state(gst::State::Null).unwrap();
        found.post(error.unwrap()).unwrap();
        let error = faults(&found).remove(0);
        assert!(error.contains(cause), "{error}");
    }
}
