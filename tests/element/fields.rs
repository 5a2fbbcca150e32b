//! Fields that are stored on their own. They must come out as those of a woven frame do.

use gst_video::prelude::*;
use gst_video::{VideoBufferFlags, VideoMeta};

use crate::support::picture::{Picture, add_unchecked_meta, caps};
use crate::support::reference::Warp;
use crate::support::rig::{BACKENDS, Rig};

const SIZE: [usize; 2] = [70, 48];

fn in_mode(format: &str, mode: &str) -> gst::Caps {
    caps(format, SIZE[0], SIZE[1], &format!(",interlace-mode={mode}"))
}

fn fields_of(frame: &Picture) -> [Picture; 2] {
    let half = caps(frame.info.name(), SIZE[0], SIZE[1] / 2, "");
    [0, 1].map(|field| {
        Picture::from_fn(&half, |index, x, y| {
            frame.components[index].at(x, 2 * y + field)
        })
    })
}

/// Checks what `warp_fields` makes of the two fields of a frame, given the element's properties.
fn check(warp_fields: impl Fn(&str, &[Picture; 2]) -> [Picture; 2]) {
    let warp = Warp {
        circle: true,
        ..Warp::by(4.0)
    };
    for (format, backend) in ["I420", "UYVY"]
        .into_iter()
        .flat_map(|f| BACKENDS.map(|b| (f, b)))
    {
        let input = Picture::random(&in_mode(format, "interleaved"), 1);
        let fields = warp_fields(
            &format!("{backend} {}", warp.properties()),
            &fields_of(&input),
        );
        let woven = Picture::from_fn(&input.caps, |index, x, y| {
            fields[y % 2].components[index].at(x, y / 2)
        });
        warp.check(&input, &woven, backend);
    }
}

#[test]
fn alternate_fields_are_placed_by_their_flags() {
    check(|properties, fields| {
        let mut caps = in_mode(fields[0].info.name(), "alternate");
        let features = gst::CapsFeatures::new([gst_video::CAPS_FEATURE_FORMAT_INTERLACED]);
        caps.make_mut().set_features(0, Some(features));
        let mut rig = Rig::new(properties, &caps);
        [
            (0, VideoBufferFlags::TOP_FIELD),
            (1, VideoBufferFlags::BOTTOM_FIELD),
        ]
        .map(|(field, flags)| {
            let mut buffer = fields[field].buffer();
            buffer.make_mut().set_video_flags(flags);
            let output = rig.pass(buffer);
            assert_eq!(output.video_flags(), flags);
            Picture::from_buffer(&fields[field].caps, &output)
        })
    });
}

#[test]
fn two_fields_in_a_buffer_are_found_by_their_metas() {
    check(|properties, fields| {
        let info = &fields[0].info;
        let mut buffer = fields[0].buffer();
        buffer.append(fields[1].buffer());
        for field in 0..2 {
            let offsets = Vec::from_iter(info.offset().iter().map(|at| at + field * info.size()));
            let size = [info.width(), info.height()];
            add_unchecked_meta(
                buffer.make_mut(),
                info.format(),
                size,
                &offsets,
                info.stride(),
            );
        }
        let mut second = buffer
            .make_mut()
            .iter_meta_mut::<VideoMeta>()
            .find(|meta| meta.offset()[0] > 0)
            .unwrap();
        // SAFETY: the meta is ours to change, and the bindings have no setter.
        unsafe { (*second.as_mut_ptr()).id = 1 };

        let output = Rig::new(properties, &in_mode(info.name(), "fields")).pass(buffer);
        [0, 1].map(|field| {
            let meta = output
                .iter_meta::<VideoMeta>()
                .find(|meta| meta.id() == field)
                .unwrap();
            let bytes = output.map_readable().unwrap()[meta.offset()[0]..].to_vec();
            Picture::from_buffer(&fields[0].caps, &gst::Buffer::from_slice(bytes))
        })
    });
}

#[test]
fn fields_with_no_metas_of_their_own_are_woven() {
    let input = Picture::random(&in_mode("NV12", "fields"), 2);
    for backend in BACKENDS {
        let output = Rig::new(&format!("{backend} rotation=4"), &input.caps).warp(&input);
        Warp::by(4.0).check(&input, &output, backend);
    }
}
