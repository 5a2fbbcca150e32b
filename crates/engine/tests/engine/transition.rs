//! What the two inputs of a mix get as it progresses.

use crate::player::{Player, smoothstep};

#[test]
fn each_side_gets_its_strength_and_the_second_turns_the_other_way() {
    for (progress, strengths) in [
        (0.25, [0.25, 1.44]),
        (0.5, [1.0, 1.0]),
        (0.55, [1.21, 0.81]),
        (0.9, [1.44, 0.04]),
    ] {
        let sides = Player::mix(&format!("strength=0.5 progress={progress}"))
            .frame(0.0)
            .mix_values();
        assert_eq!(sides.map(|side| side.rotation), [10.0, -10.0]);
        for (side, strength) in sides.iter().zip(strengths) {
            assert!((side.strength - 0.5 * strength).abs() < 1e-9, "{progress}");
        }
    }
}

#[test]
fn dissolve_is_the_share_in_which_the_pictures_cross() {
    for (values, expected) in [
        ("progress=0.4", 0.0),
        ("progress=0.45", smoothstep(0.25)),
        ("progress=0.6", 1.0),
        ("dissolve=1 progress=0.1", smoothstep(0.1)),
        ("dissolve=0 progress=0.499", 0.0),
        ("dissolve=0 progress=0.501", 1.0),
    ] {
        let [from, to] = Player::mix(values).frame(0.0).mix_weights().map(f64::from);
        assert!(
            (to - expected).abs() < 1e-6 && (from + to - 1.0).abs() < 1e-6,
            "{values}"
        );
    }
}

#[test]
fn a_one_shots_tracks_follow_the_progress_from_their_first_key_to_their_last() {
    let mut player = Player::mix("easing=linear keyframes=zoom:4=1,6=3 cues=10,20 cue-length=4");
    for (t, zoom) in [(11.0, 1.5), (13.0, 2.5), (21.0, 2.5), (23.0, 1.5)] {
        assert_eq!(
            player.frame(t).mix_values().map(|side| side.zoom),
            [zoom; 2],
            "{t}"
        );
    }
    let mut player = Player::mix("easing=linear keyframes=zoom:0=1,end=3 progress=0.25");
    assert_eq!(player.frame(77.0).mix_values()[0].zoom, 1.5);
}

#[test]
fn repeating_tracks_follow_the_time() {
    let mut player = Player::mix("easing=linear keyframes=zoom:0=1,2=3 repeat=true progress=0.9");
    assert_eq!(player.frame(4.5).mix_values()[0].zoom, 1.5);
}

#[test]
fn the_users_strength_track_is_an_error_and_a_presets_gives_way() {
    let error = Player::mix("keyframes=strength:0=0,1=1").settings.check();
    assert!(error.unwrap_err().to_string().contains("strength track"));
    let mut player = Player::mix("preset=memory progress=0.1");
    assert!(player.settings.check().is_ok());
    assert!((player.frame(0.0).mix_values()[0].strength - 0.04).abs() < 1e-9);
}
