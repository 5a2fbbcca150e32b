//! The three layers of a value, tracks that merge, and the default effect.

use proptest::prelude::*;
use screenwarp_engine::params::presets::PresetStore;
use screenwarp_engine::params::{PARAMS, Param, Role, Value};

use crate::player::{Player, seeded};

/// Each with its default, or with nothing.
const EFFECTS: [&str; 12] = [
    "rotation=0",
    "zoom=1",
    "warp=none",
    "formula=",
    "formula-file=",
    "keyframes=",
    "keyframes-file=",
    "noise=0",
    "displacement-map=",
    "fade=0",
    "glow=0",
    "saturation=1",
];

#[test]
fn a_value_comes_from_the_user_or_else_the_preset_or_else_the_default() {
    let mut player = Player::new("fade=0.9 preset=daydream");
    let values = |player: &Player| ["fade", "zoom", "radius"].map(|name| player.text(name));
    assert_eq!(values(&player), ["0.9", "1.06", "0.5"]);
    player.set("preset=teleport");
    assert_eq!(values(&player), ["0.9", "1.4", "1.3"]);
    player.settings.reset(Param::named("fade"));
    assert_eq!(values(&player), ["0.47", "1.4", "1.3"]);
    player.set("preset=");
    assert_eq!(values(&player), ["0", "1", "0.5"]);
}

#[test]
fn yielding_to_a_preset_forgets_only_what_it_has() {
    let mut player = Player::new("radius=2 rotation=1 zoom=3 strength=0.5 preset=dream");
    player.settings.yield_to_preset();
    assert_eq!(
        ["radius", "zoom", "strength"].map(|name| player.text(name)),
        ["0.75", "3", "0.5"]
    );
    player.expect("rotation", &[(0.0, 0.25)]);
}

#[test]
fn a_bad_value_names_its_cause_and_changes_nothing() {
    let mut player = Player::new("preset=dream");
    let before = player.at(1.0);
    for (name, text, cause) in [
        ("preset", "nightmare", "the presets are daydream, dizzy"),
        ("radius", "9", "from 0 to 4"),
        ("speed", "nan", "from -100 to 100"),
        ("mode", "waltz", "spiral, twist"),
        ("formula", "p *", "Bad formula"),
        ("formula-file", "absent.wgsl", "absent.wgsl"),
        ("dissolve", "1", "no property"),
    ] {
        let error = player
            .settings
            .set_text(name, text)
            .unwrap_err()
            .to_string();
        assert!(error.contains(cause), "{error}");
        assert_eq!(player.at(1.0), before);
    }
}

#[test]
fn a_colour_that_reads_two_ways_is_refused_with_both_spellings() {
    let parse = |text| Param::named("color").kind.parse(text);
    for (text, spellings) in [
        ("336699", ["0xff336699", "0x0005233b"]),
        ("16777215", ["0x16777215", "0x00ffffff"]),
        ("000000", ["0xff000000", "0x00000000"]),
    ] {
        let error = parse(text).unwrap_err();
        assert!(spellings.iter().all(|one| error.contains(one)), "{error}");
    }
    for text in [
        "#3366AA",
        "3366aa",
        "0xff3366aa",
        " 0XFF3366AA ",
        "4281558698",
    ] {
        assert_eq!(parse(text), Ok(Value::Integer(0xff33_66aa)), "{text}");
    }
}

#[test]
fn a_files_tracks_win_over_typed_ones_which_win_over_the_presets() {
    let mut player = Player::new("preset=flashback keyframes=noise:0=0.2;fade:0=0.3");
    player.set_file("keyframes-file", "fade:0=0.4").unwrap();
    let params = player.at(1.5);
    assert_eq!(
        [params.rotation, params.noise, params.fade],
        [2.5, 0.2, 0.4]
    );
    assert_eq!(player.text("keyframes"), "noise:0=0.2;fade:0=0.3");
    assert_eq!(Player::new("preset=flashback").text("keyframes"), "");
}

#[test]
fn a_value_replaces_the_presets_track_but_strength_multiplies() {
    let mut player = Player::new("preset=flashback rotation=1");
    player.expect("rotation", &[(0.0, 1.0), (1.5, 1.0)]);
    player.expect("fade", &[(1.5, 0.9)]);
    Player::new("preset=teleport strength=0.5").expect("strength", &[(0.0, 0.0), (0.75, 0.5)]);
    Player::new("rotation=1 keyframes=0=2").expect("rotation", &[(0.0, 2.0)]);
}

#[test]
fn a_presets_tracks_and_the_users_each_repeat_by_their_own_span() {
    let mut player = Player::new("preset=dream easing=linear keyframes=zoom:0=1,3=4");
    player.expect("zoom", &[(1.0, 2.0), (4.0, 2.0), (8.0, 3.0)]);
    player.expect("rotation", &[(4.0, -0.25), (8.0, 0.25), (12.0, -0.25)]);
}

#[test]
fn it_spins_until_an_effect_is_set_to_any_value() {
    let speed = |values: &str| Player::new(values).text("speed");
    for values in [
        "",
        "mode=twist radius=1 streak=1 strength=0.5 amount=2 color=#ffffff",
    ] {
        assert_eq!(speed(values), "3");
        Player::new(values).expect("rotation", &[(2.0, 6.0)]);
    }
    for effect in EFFECTS.into_iter().chain(["preset=daydream"]) {
        Player::new(effect).expect("rotation", &[(2.0, 0.0)]);
        assert_eq!(
            [speed(effect), speed(&format!("speed=2 {effect}"))],
            ["0", "2"]
        );
    }
    let mut bound = Player::new("");
    bound.settings.set_bound_effect(true);
    assert_eq!(bound.text("speed"), "0");
}

#[test]
fn a_mix_is_the_teleport_until_an_effect_is_set_or_a_preset_is_named() {
    let params = |values: &str| *Player::mix(values).settings.params();
    assert_eq!(params(""), params("preset=teleport"));
    assert_eq!(params("radius=0.8"), params("preset=teleport radius=0.8"));
    for effect in EFFECTS.into_iter().chain(["speed=0", "preset=underwater"]) {
        let mix = Player::mix(effect);
        let values = ["zoom", "streak", "speed", "edge"].map(|name| mix.text(name));
        assert_eq!(values, ["1", "0", "0", "mirror"], "{effect}");
    }
}

/// No two of one parameter.
pub fn some_values() -> impl Strategy<Value = Vec<String>> {
    let mut choices = Vec::from_iter(
        PresetStore::default()
            .names()
            .iter()
            .map(|name| format!("preset={name}")),
    );
    choices.extend(
        "strength=0.5 rotation=1 speed=2 speed=0 zoom=1.5 noise=0.1 fade=0.2 x-center=0.3 mode=twist \
         repeat=true repeat=false easing=linear warp=ripple formula=p*2 phase-speed=3 edge=wrap cues=1,5 \
         cue-length=2 keyframes=0=0,2=4 keyframes=fade:1=0,end=1;zoom:0=1,3=2 keyframes="
            .split_whitespace()
            .map(String::from),
    );
    prop::collection::vec(prop::sample::select(choices), 0..8).prop_map(|mut values| {
        values.sort_by_key(|value| value.split('=').next().map(String::from));
        values.dedup_by_key(|value| value.split('=').next().map(String::from));
        values
    })
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn neither_the_order_of_setting_nor_what_was_reset_matters(
        (values, shuffled) in some_values().prop_flat_map(|values| (Just(values.clone()), Just(values).prop_shuffle())),
        earlier in some_values(),
        role in prop::sample::select(&[Role::Filter, Role::Mix][..]),
    ) {
        let new = |values: &[String]| Player::with(role, PresetStore::default(), &values.join(" ")).lasting(8.0);
        let (mut plain, mut other) = (new(&values), new(&earlier));
        other.set(&shuffled.join(" "));
        PARAMS.iter().filter(|param| !plain.settings.is_set(param)).for_each(|param| other.settings.reset(param));
        for param in role.params() {
            prop_assert_eq!(plain.settings.get(param), other.settings.get(param), "{}", param.name);
        }
        for t in [0.0, 1.2, 2.1, 5.5, 7.9] {
            let [plain, other] = [&mut plain, &mut other].map(|player| player.frame(t));
            prop_assert_eq!((plain.values(), plain.mix_values()), (other.values(), other.mix_values()));
        }
    }
}
