//! The manual's lines for GStreamer's own distortions, beside the real elements.

use std::f64::consts::TAU;
use std::process::Command;

use crate::support::picture::{Picture, caps};
use crate::support::rig::{CPU, Rig};

const PAGE: &str = include_str!("../../../docs/other-tools.md");
const SIZE: [usize; 2] = [640, 360];

/// Pixels. Red and green tell the place within a period, and blue tells which period.
const PERIOD: f64 = 32.0;
const PIXELS_A_CODE: f64 = 2.6;

fn card(axis: usize) -> Picture {
    Picture::from_fn(&caps("RGBA", SIZE[0], SIZE[1], ""), |component, x, y| {
        let position = [x, y][axis] as f64 + 0.5;
        let (sin, cos) = (TAU * position / PERIOD).sin_cos();
        [
            128.0 + 127.0 * sin,
            128.0 + 127.0 * cos,
            4.5 + position / PIXELS_A_CODE,
            255.0,
        ][component] as u16
    })
}

/// Where each pixel was read from along one axis, or a place far outside if it is black.
fn positions(picture: &Picture) -> Vec<f64> {
    let position = |at: usize| {
        let [red, green, blue] =
            [0, 1, 2].map(|component| f64::from(picture.components[component].codes[at]));
        let within = (red - 127.5).atan2(green - 127.5) * PERIOD / TAU;
        let periods = (((blue - 4.0) * PIXELS_A_CODE - within) / PERIOD).round();
        if red + green + blue == 0.0 {
            -1e3
        } else {
            within + PERIOD * periods
        }
    };
    (0..SIZE[0] * SIZE[1]).map(position).collect()
}

fn through_stock(element: &str, card: &Picture) -> Picture {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(
        folder.path().join("in"),
        card.buffer().map_readable().unwrap(),
    )
    .unwrap();
    let chain = match element.starts_with("gl") {
        true => format!("glupload ! {element} ! gldownload"),
        false => element.into(),
    };
    let line = format!(
        "--auto-servernum gst-launch-1.0 filesrc location=in ! rawvideoparse format=rgba width=640 height=360 \
         ! {chain} ! video/x-raw,format=RGBA ! filesink location=out"
    );
    let output = Command::new("xvfb-run")
        .args(line.split(' '))
        .current_dir(&folder)
        .output()
        .unwrap();
    assert!(output.status.success(), "{element}: {output:?}");
    let bytes = std::fs::read(folder.path().join("out")).unwrap();
    Picture::from_buffer(&card.caps, &gst::Buffer::from_slice(bytes))
}

/// The spread of the offsets, and of their changes from pixel to pixel.
fn character(positions: &[f64], own: &[f64]) -> [f64; 2] {
    let offsets = Vec::from_iter(positions.iter().zip(own).map(|(source, own)| source - own));
    let changes = Vec::from_iter(offsets.windows(2).map(|pair| pair[1] - pair[0]));
    [offsets, changes].map(|values| {
        let mean =
            |power| values.iter().map(|value| value.powi(power)).sum::<f64>() / values.len() as f64;
        (mean(2) - mean(1).powi(2)).sqrt()
    })
}

#[test]
fn the_manuals_lines_read_from_where_the_stock_elements_do() {
    let rows = PAGE.lines().filter_map(|line| {
        line.strip_prefix("| `")?
            .strip_suffix("` |")?
            .split_once("` | `")
    });
    let (rows, cards) = (Vec::from_iter(rows), [0, 1].map(card));
    assert_eq!(rows.len(), 24);
    for (element, settings) in rows {
        let warp = gst::parse::launch(&format!("screenwarp {CPU} {settings}")).unwrap();
        let mut rig = Rig::around(warp, &cards[0].caps);
        let ours = cards.each_ref().map(|card| positions(&rig.warp(card)));
        let theirs = cards
            .each_ref()
            .map(|card| positions(&through_stock(element, card)));
        if matches!(element, "diffuse" | "marble") {
            let [ours, theirs] =
                [ours, theirs].map(|found| character(&found[0], &positions(&cards[0])));
            let is_like = |index: usize| (0.6..1.6).contains(&(ours[index] / theirs[index]));
            assert!(is_like(0) && is_like(1), "{element}: {ours:?}, {theirs:?}");
            continue;
        }
        let errors = (0..ours[0].len())
            .map(|at| f64::hypot(ours[0][at] - theirs[0][at], ours[1][at] - theirs[1][at]));
        // On the rim of a black area, one picture can be black where the other is not.
        let (black, moved): (Vec<_>, Vec<_>) = errors.clone().partition(|&error| error > 900.0);
        let worst = moved.into_iter().fold(0.0, f64::max);
        assert!(
            black.len() <= 100 && worst < 7.0,
            "{element}: {} black pixels, and others {worst} pixels off",
            black.len()
        );
        let share = errors.filter(|&error| error <= 2.5).count() as f64 / ours[0].len() as f64;
        println!("{element}: {:.2}%", 100.0 * share);
        assert!(share >= 0.99, "{element}: {share}");
    }
}
