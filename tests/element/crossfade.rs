//! The action signal `crossfade`.

use gst::prelude::*;

use crate::blur::assert_near;
use crate::crops::cropped;
use crate::support::picture::{Picture, caps};
use crate::support::reference::smoothstep;
use crate::support::rig::{BACKENDS, Rig, seconds};

#[test]
fn the_old_look_plays_on_while_it_dissolves_into_the_new() {
    let cases = [
        ("I420", ""),
        ("YUY2", ",interlace-mode=interleaved"),
        ("RGBx", ""),
    ];
    for (backend, (format, more)) in BACKENDS
        .into_iter()
        .flat_map(|backend| cases.map(|case| (backend, case)))
    {
        let input = Picture::random(&caps(format, 90, 60, more), 3);
        let (old, new) = ("speed=9", "speed=9 warp=wave edge=mirror strength=0.5");
        let mut rigs =
            [old, old, new].map(|look| Rig::new(&format!("{backend} {look}"), &input.caps));
        // One frame is dropped.
        for frame in [0, 1, 2, 4, 5, 6] {
            if frame == 2 {
                rigs[0]
                    .element
                    .emit_by_name::<()>("crossfade", &[&(4.0 / 30.0)]);
                rigs[0].set(new);
            }
            let [shown, from, to] = rigs.each_mut().map(|rig| {
                let mut buffer = cropped(input.buffer(), [4, 8, 80, 44]);
                buffer.make_mut().set_pts(seconds(f64::from(frame) / 30.0));
                rig.warp_buffer(buffer)
            });
            let share = smoothstep(f64::from(frame - 1) / 4.0);
            let [from, to] = [&from, &to].map(|own| {
                own.components
                    .iter()
                    .flat_map(|own| &own.codes)
                    .map(|&code| f64::from(code))
            });
            let expected =
                Vec::from_iter(from.zip(to).map(|(from, to)| from + share * (to - from)));
            assert_near(
                &shown,
                &expected,
                0.55,
                &format!("{backend} {format} {frame}"),
            );
        }
    }
}
