//! Cues, triggers and restarts.

use screenwarp_engine::animation::AnimationEvent;

use crate::player::{Player, smoothstep};

const ONE_SHOT: &str = "easing=linear keyframes=fade:5=0.2,6=1,7=0.4";

#[test]
fn a_one_shot_is_moved_to_each_cue_and_stretched_in_any_order() {
    let mut player = Player::new(&format!("{ONE_SHOT} cues=end-3,12,13.5")).lasting(60.0);
    player.expect(
        "fade",
        &[
            (58.5, 0.7),
            (5.5, 0.0),
            (12.0, 0.2),
            (13.25, 0.85),
            (13.5, 0.2),
            (15.5, 0.4),
            (15.6, 0.0),
        ],
    );
    player.set("cues=12 cue-length=8 strength=0.5");
    player.expect(
        "fade",
        &[(14.0, 0.3), (16.0, 0.5), (20.0, 0.2), (20.1, 0.0)],
    );
}

#[test]
fn with_no_duration_end_is_the_cues_length() {
    let mut player = Player::new("easing=linear keyframes=fade:0=0,end=1 cues=1 cue-length=4");
    player.expect("fade", &[(2.0, 0.25), (5.0, 1.0), (6.0, 0.0)]);
}

#[test]
fn a_steady_effect_eases_in_and_out() {
    let mut player = Player::new("fade=1 cues=1,10 cue-length=2 cue-ramp=0.5");
    player.expect(
        "fade",
        &[
            (0.9, 0.0),
            (1.1, smoothstep(0.2)),
            (2.0, 1.0),
            (2.75, 0.5),
            (3.0, 0.0),
            (11.0, 1.0),
        ],
    );
    player.set("cue-length=0 cues=1,10,20");
    player.expect(
        "fade",
        &[
            (9.0, 1.0),
            (10.0, 1.0),
            (10.25, 0.5),
            (15.0, 0.0),
            (20.25, 0.5),
            (1e6, 1.0),
        ],
    );
    player.set("cue-ramp=0");
    player.expect("fade", &[(0.99, 0.0), (1.0, 1.0), (9.99, 1.0), (10.0, 0.0)]);
}

#[test]
fn a_trigger_plays_from_the_next_frame_until_a_restart_or_a_flush() {
    for end in [AnimationEvent::Restart, AnimationEvent::Flush] {
        let mut player = Player::new(&format!("{ONE_SHOT} cues=manual"));
        player.expect("fade", &[(6.0, 0.0)]);
        player.animator.send(AnimationEvent::Trigger);
        player.expect("fade", &[(30.0, 0.2), (30.5, 0.6)]);
        player.animator.send(end);
        player.expect("fade", &[(31.0, 0.0)]);
    }
}

#[test]
fn a_change_of_speed_makes_no_jump_and_a_restart_begins_at_zero() {
    let mut player = Player::new("speed=2");
    player.expect("rotation", &[(0.0, 0.0), (1.5, 3.0)]);
    player.set("speed=-1");
    player.expect("rotation", &[(1.5, 3.0), (2.5, 2.0)]);
    player.animator.send(AnimationEvent::Restart);
    player.expect("rotation", &[(9.0, 0.0), (10.0, -1.0)]);
}

#[test]
fn a_presets_tracks_and_the_users_each_keep_their_own_span_in_a_cue() {
    let mut player = Player::new("preset=teleport easing=linear keyframes=zoom:10=1,14=5 cues=100");
    player.expect("strength", &[(100.375, 0.5), (100.75, 1.0), (101.5, 0.0)]);
    player.expect("zoom", &[(100.0, 1.0), (101.0, 2.0), (104.0, 5.0)]);
    player.set("cue-length=6");
    player.expect("strength", &[(101.5, 0.5), (103.0, 1.0)]);
    player.expect("zoom", &[(103.0, 3.0), (106.0, 5.0)]);
}

#[test]
fn a_timecode_is_not_taken_for_a_list() {
    let set = |text| Player::new("").settings.set_text("cues", text);
    for text in [
        "00;00;04;12",
        "1, 01;10;04;12",
        "00:00:04;12",
        "00:00:04:12",
    ] {
        assert!(set(text).unwrap_err().to_string().contains("04"), "{text}");
    }
    for text in ["0;10;20;30", "10; 20;0.5", "0:00:04;0:00:12", "1:30;45"] {
        assert_eq!(set(text), Ok(()), "{text}");
    }
}

#[test]
fn each_of_several_triggers_within_a_frame_counts() {
    for (count, expected) in [(1, 1.0), (2, 0.0), (3, 1.0)] {
        let (mut filter, mut mix) = (Player::new("cues=manual"), Player::mix(""));
        for player in [&mut filter, &mut mix] {
            (0..count).for_each(|_| player.animator.send(AnimationEvent::Trigger));
            player.at(1.0);
        }
        assert_eq!(filter.at(1.15).strength > 0.0, expected > 0.0);
        assert_eq!(
            (filter.at(5.0).strength, mix.frame(5.0).progress()),
            (expected, expected)
        );
    }
}
