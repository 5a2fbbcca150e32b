//! What `screenwarpmap` makes of the frames on its pads `mask` and `map`.

use gst::prelude::*;
use gst_check::Harness;
use image::Rgb32FImage;

use crate::buffers::PADDED;
use crate::crops::cropped;
use crate::support::picture::{FORMATS, Picture, caps};
use crate::support::reference::Warp;
use crate::support::rig::{BACKENDS, CPU, Rig, faults, named_element, seconds};

fn rig(properties: &str, caps: &gst::Caps) -> Rig {
    let mut rig = Rig::around(named_element("screenwarpmap", properties), caps);
    rig.harness.set_live(false);
    rig
}

fn side(rig: &Rig, pad: &str, caps: &gst::Caps) -> Harness {
    let mut harness = Harness::with_element(&rig.element, Some(pad), None);
    harness.set_live(false);
    harness.set_src_caps(caps.clone());
    harness
}

fn at(mut buffer: gst::Buffer, time: f64) -> gst::Buffer {
    buffer.make_mut().set_pts(seconds(time));
    buffer
}

fn flat(code: u16) -> Picture {
    Picture::from_fn(&caps("GRAY8", 8, 8, ""), |_, _, _| code)
}

/// On black, it shows the mask's value.
const METER: &str = "backend=cpu fade=1 color=0xffffffff";

fn level(rig: &mut Rig, time: f64) -> u16 {
    rig.warp_at(&flat(0), Some(time)).components[0].codes[0]
}

/// Red, green and luma from 0 to 1 at each pixel, by GStreamer's own tables. Chroma is centred.
fn levels(picture: &Picture) -> Rgb32FImage {
    let (info, colorimetry) = (&picture.info, picture.info.colorimetry());
    let (offsets, scales) = info.range_offsets(colorimetry.range());
    Rgb32FImage::from_fn(info.width(), info.height(), |x, y| {
        let [a, b, c] = [0, 1, 2].map(|index| {
            let Some(plane) = picture.components.get(index) else {
                return 0.0;
            };
            let taps = |pixel: u32, halvings: u32, count: usize| {
                let place = ((f64::from(pixel) + 0.5) / f64::from(1 << halvings) - 0.5)
                    .clamp(0.0, (count - 1) as f64);
                [
                    (place as usize, 1.0 - place.fract()),
                    (place.ceil() as usize, place.fract()),
                ]
            };
            let across = taps(x, info.format_info().w_sub()[index], plane.width);
            let down = taps(y, info.format_info().h_sub()[index], plane.height);
            let terms = down
                .iter()
                .flat_map(|(y, v)| across.map(|(x, u)| u * v * f64::from(plane.at(x, *y))));
            (terms.sum::<f64>() - f64::from(offsets[index])) / f64::from(scales[index])
        });
        let levels = match colorimetry.matrix().kr_kb().ok().filter(|_| info.is_yuv()) {
            Some((kr, kb)) => {
                let (red, blue) = (a + 2.0 * (1.0 - kr) * c, a + 2.0 * (1.0 - kb) * b);
                [red, (a - kr * red - kb * blue) / (1.0 - kr - kb), a]
            }
            None if info.is_gray() => [a; 3],
            None => [a, b, 0.2126 * a + 0.7152 * b + 0.0722 * c],
        };
        levels.map(|level| level.clamp(0.0, 1.0) as f32).into()
    })
}

#[test]
fn a_mask_and_a_map_of_any_format_and_size_match_the_reference() {
    let input = crate::blur::ordinary("I420", 0.0);
    for (index, format) in FORMATS.into_iter().enumerate() {
        let site = if format.contains(['R', 'G']) {
            ""
        } else {
            ",chroma-site=jpeg"
        };
        let mut sides = [1, 2].map(|seed| {
            Picture::random(
                &caps(format, 23 + index % 2, 13 + 40 * (index % 3), site),
                seed,
            )
        });
        let max = sides[0].max_code();
        for alpha in sides
            .iter_mut()
            .filter_map(|side| side.components.get_mut(3))
        {
            alpha.codes.fill(max as u16);
        }
        let (mut mask, mut map) = (levels(&sides[0]), levels(&sides[1]));
        mask.pixels_mut().for_each(|pixel| pixel[0] = pixel[2]);
        let neutral = (max as f32 + 1.0) / 2.0;
        map.iter_mut().for_each(|level| {
            *level = (((*level * max as f32).round() - neutral) / (neutral - 1.0)).max(-1.0)
        });
        let warp = Warp {
            mask: Some(mask),
            map: Some((map, 0.01)),
            ..Warp::by(1.0)
        };
        for backend in BACKENDS {
            let mut rig = rig(
                &format!("{backend} {} displacement=0.01", warp.properties()),
                &input.caps,
            );
            let mut pads = [
                side(&rig, "mask", &sides[0].caps),
                side(&rig, "map", &sides[1].caps),
            ];
            // The first frames are swapped, so that a back end which kept them would fail.
            for (time, order) in [(0.0, [1, 0]), (1.0, [0, 1])] {
                for (pad, index) in pads.iter_mut().zip(order) {
                    pad.push(at(sides[index].packed(PADDED), time)).unwrap();
                }
                let output = rig.warp_at(&input, Some(time));
                assert_eq!(
                    warp.first_fault(&input, &output).is_none(),
                    time > 0.0,
                    "{format} {backend} {time}"
                );
            }
        }
    }
}

#[test]
fn a_map_pad_stops_the_default_spin_and_mid_grey_video_moves_nothing() {
    let input = Picture::random(&caps("RGB", 64, 48, ""), 1);
    let grey = Picture::from_fn(&caps("I420", 16, 16, ""), |component, _, _| {
        [126, 128, 128][component]
    });
    let mut rig = rig(CPU, &input.caps);
    let mut map = side(&rig, "map", &grey.caps);
    map.push(at(grey.buffer(), 1.0)).unwrap();
    assert!(rig.warp_at(&input, Some(1.0)).components == input.components);
    drop(map);
    Warp::by(6.0).check(&input, &rig.warp_at(&input, Some(2.0)), "after the release");
}

#[test]
fn it_takes_the_last_frame_that_has_begun_and_holds_it_through_gaps_bad_frames_and_the_end() {
    let mut rig = rig(METER, &flat(0).caps);
    let mut mask = side(&rig, "mask", &flat(0).caps);
    mask.push(at(flat(10).buffer(), 1.0)).unwrap();
    assert_eq!(
        [0.0, 0.998, 0.9995, 1.02].map(|time| level(&mut rig, time)),
        [0, 0, 10, 10]
    );
    assert!(
        mask.push_event(
            gst::event::Gap::builder(seconds(1.1))
                .duration(seconds(1.0))
                .build()
        )
    );
    assert_eq!(level(&mut rig, 2.0), 10);
    mask.push(at(gst::Buffer::with_size(5).unwrap(), 3.0))
        .unwrap();
    assert_eq!(level(&mut rig, 3.0), 10);
    assert!(faults(&rig.bus)[0].starts_with("warning: A bad frame"));
    let halves = Picture::from_fn(&caps("GRAY16_LE", 4, 2, ""), |_, x, _| [0, 20 * 257][x / 2]);
    assert!(mask.push_event(gst::event::Caps::new(&halves.caps)));
    mask.push(at(cropped(halves.buffer(), [2, 0, 2, 2]), 4.0))
        .unwrap();
    assert!(mask.push_event(gst::event::Eos::new()));
    assert_eq!(
        [3.9, 4.0, 99.0].map(|time| level(&mut rig, time)),
        [10, 20, 20]
    );
}

#[test]
fn the_first_frame_picks_the_channel_for_good() {
    let colour = |alpha| {
        Picture::from_fn(&caps("RGBA", 4, 4, ""), move |component, _, _| {
            [90, 90, 90, alpha][component]
        })
    };
    for (alphas, expected) in [([255, 40], [90, 90]), ([40, 255], [40, 255])] {
        let mut rig = rig(METER, &flat(0).caps);
        let mut mask = side(&rig, "mask", &colour(0).caps);
        let found = alphas.map(|alpha| {
            assert!(
                mask.push_event(gst::event::FlushStart::new())
                    && mask.push_event(gst::event::FlushStop::new(true))
            );
            assert!(
                mask.push_event(gst::event::Segment::new(&gst::FormattedSegment::<
                    gst::ClockTime,
                >::new()))
            );
            mask.push(at(colour(alpha).buffer(), 0.0)).unwrap();
            level(&mut rig, 0.0)
        });
        assert_eq!(found, expected);
    }
}

#[test]
fn a_frame_keeps_its_timestamps_and_metas_and_an_unlinked_pad_leaves_it_untouched() {
    let mut rig = rig(METER, &flat(0).caps);
    let mut buffer = at(flat(0).buffer(), 1.234);
    buffer.make_mut().set_duration(seconds(0.5));
    gst::ReferenceTimestampMeta::add(
        buffer.make_mut(),
        &gst::Caps::new_empty_simple("timestamp/x-test"),
        seconds(7.0),
        None,
    );
    let pad = rig.element.request_pad_simple("mask").unwrap();
    assert_eq!(rig.pass(buffer.clone()).as_ptr(), buffer.as_ptr());
    rig.element.release_request_pad(&pad);
    let output = rig.pass(buffer.clone());
    assert_eq!(output.map_readable().unwrap()[0], 255);
    assert_eq!(
        (output.pts(), output.duration()),
        (buffer.pts(), buffer.duration())
    );
    assert!(output.meta::<gst::ReferenceTimestampMeta>().is_some());
}

#[test]
fn fields_that_come_one_at_a_time_serve_as_a_mask() {
    let mut rig = rig(METER, &flat(0).caps);
    let fields = "video/x-raw(format:Interlaced),format=I420,width=8,height=16,framerate=30/1,interlace-mode=alternate";
    let field = Picture::from_fn(&caps("I420", 8, 8, ""), |_, _, _| 235);
    let mut mask = side(&rig, "mask", &fields.parse().unwrap());
    mask.push(at(field.buffer(), 0.0)).unwrap();
    assert_eq!(level(&mut rig, 0.0), 255);
}
