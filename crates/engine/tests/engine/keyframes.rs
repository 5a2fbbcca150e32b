//! The text of `keyframes`, and the curves that it makes.

use std::f64::consts::FRAC_PI_2;
use std::fmt::Write;

use proptest::prelude::*;

use crate::player::{Player, seeded};

const MONTH: f64 = 30.0 * 86_400.0;

fn with_keyframes(text: &str, values: &str) -> Player {
    let mut player = Player::new(values);
    player.settings.set_text("keyframes", text).unwrap();
    player
}

#[test]
fn easing_shapes_the_way_between_keys_and_the_ends_hold() {
    for (easing, a_quarter_in) in [("linear", 1.5), ("smooth", 1.3125), ("step", 1.0)] {
        let angles = [(0.0, 1.0), (1.5, a_quarter_in), (3.0, 3.0), (60.0, 3.0)];
        Player::new(&format!("keyframes=1=1,3=3 easing={easing}")).expect("rotation", &angles);
    }
}

#[test]
fn repeat_starts_over_after_the_last_key_of_all_tracks() {
    let angles = [(0.5, 1.0), (3.0, 2.0), (4.25, 0.5), (MONTH + 0.001, 0.002)];
    Player::new("keyframes=0=0,1=2;radius:4=1 repeat=true easing=linear")
        .expect("rotation", &angles);
    Player::new("keyframes=0=1 repeat=true").expect("rotation", &[(5.0, 1.0)]);
}

#[test]
fn every_spelling_of_a_time_means_the_same() {
    for time in [
        "90.5",
        "90.5s",
        "90500ms",
        "1:30.5",
        "0:01:30.5",
        "50%",
        "end-90.5",
        "end-1:30.5",
        " 90500 MS ",
        "END - 90.5 S",
        "50 %",
        "9.05e1",
    ] {
        let player = with_keyframes(&format!("0=0,{time}= 90 Deg ,;"), "easing=step");
        (player.lasting(181.0)).expect("rotation", &[(90.499, 0.0), (90.5, FRAC_PI_2)]);
    }
}

#[test]
fn crossed_keys_wait_for_the_one_in_front() {
    let mut player = Player::new("keyframes=0=2,1=0,end-1=1,end=3 easing=linear").lasting(1.5);
    player.expect("rotation", &[(0.75, 0.5), (1.0, 1.0), (1.25, 2.0)]);
    let mut player = Player::new("keyframes=end-2=0,end=2 easing=linear").lasting(0.5);
    player.expect("rotation", &[(0.0, 1.5)]);
}

#[test]
fn a_key_for_every_frame_of_three_hours_works() {
    let mut text = String::new();
    for frame in 0..3 * 3600 * 60 {
        write!(text, "{:.6}={},", f64::from(frame) / 60.0, frame % 3).unwrap();
    }
    with_keyframes(&text, "").expect("rotation", &[(500_000.0 / 60.0, 2.0)]);
}

#[test]
fn a_bad_string_is_an_error_that_quotes_the_bad_part() {
    let too_long = " ".repeat(64 << 20) + "0=1";
    for (text, part) in [
        ("0=0,1:8", "1:8"),
        ("0=0 1=8", "0=0 1=8"),
        ("0=0,1 5=8", "1 5=8"),
        ("0=0,1,5=8", "1"),
        ("0=0,soon=8", "soon=8"),
        ("0=0,1=NaN", "1=NaN"),
        ("inf=1", "inf=1"),
        ("0=1e999", "0=1e999"),
        ("-1=0", "-1=0"),
        ("1:75=0", "1:75=0"),
        ("end+1=0", "end+1=0"),
        ("0=101", "0=101"),
        ("fade:0=0,1=1.5", "1=1.5"),
        ("fade:0=1deg", "0=1deg"),
        ("0=0;wobble:0=1", "wobble"),
        ("speed:0=1", "speed"),
        ("fade:", "fade:"),
        ("0=1;rotation:1=2", "rotation:1=2"),
        ("0=0,2=1,1=3", "1=3"),
        (&too_long, "0=1"),
    ] {
        let error = Player::new("").settings.set_text("keyframes", text);
        let error = error.unwrap_err().to_string();
        assert!(
            error.contains(&format!("\"{part}\"")) && error.contains("example"),
            "{error}"
        );
    }
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn any_track_passes_through_its_keys(
        keys in prop::collection::btree_map(0..100_000u32, (-3.0..3.0f64, 0..4usize), 1..8),
    ) {
        let text = keys.iter().map(|(&ms, &(angle, style))| match style {
            0 => format!("{ms}ms={angle}"),
            1 => format!(" {} S = {} DEG ", f64::from(ms) / 1e3, angle.to_degrees()),
            2 => format!("{}:{}={angle}", ms / 60_000, f64::from(ms % 60_000) / 1e3),
            _ => format!("end-{}ms={angle}", 100_000 - ms),
        });
        let mut player = with_keyframes(&text.collect::<Vec<_>>().join(","), "").lasting(100.0);
        for (ms, (angle, _)) in keys {
            player.expect("rotation", &[(f64::from(ms) / 1e3, angle)]);
        }
    }
}
