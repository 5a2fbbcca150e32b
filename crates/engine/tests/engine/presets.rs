//! Saving and finding presets. The command's tests open the files of earlier releases.

use std::path::{Path, PathBuf};

use proptest::prelude::*;
use screenwarp_engine::params::presets::{Preset, PresetStore};
use screenwarp_engine::params::{Flag, Param, Role, Value};

use crate::player::{Player, seeded};
use crate::settings::some_values;

const FILE: &str = "GstScreenWarp.prs";
const HEADER: &str = "[_presets_]\nelement-name=GstScreenWarp\nversion=1.22.0\n";

fn store_in(folder: &Path) -> PresetStore {
    PresetStore {
        user_folder: Some(folder.join("user")),
        other_folders: vec![folder.join("first"), folder.join("second")],
    }
}

fn write(folder: PathBuf, content: impl AsRef<[u8]>) {
    std::fs::create_dir_all(&folder).unwrap();
    std::fs::write(folder.join(FILE), content).unwrap();
}

fn playing(store: &PresetStore, values: &str) -> Player {
    Player::with(Role::Filter, store.clone(), values).lasting(8.0)
}

#[test]
fn every_built_in_preset_is_whole_and_described() {
    let store = PresetStore::default();
    assert!(store.names().len() > 10);
    for name in store.names() {
        let preset = store.load(&name).unwrap();
        assert!(
            preset.warnings.is_empty() && !preset.is_before_format_3,
            "{name}"
        );
        assert!(store.meta(&name, "comment").is_some(), "{name}");
        assert_eq!(
            playing(&store, &format!("preset={name}")).settings.check(),
            Ok(())
        );
    }
}

#[test]
fn the_users_file_wins_then_the_other_folders_in_order_then_the_built_in_ones() {
    let folder = tempfile::tempdir().unwrap();
    let store = store_in(folder.path());
    let radius = || playing(&store, "preset=dream").text("radius");
    assert_eq!(radius(), "0.75");
    for (place, value) in [("second", "1"), ("first", "2"), ("user", "3")] {
        write(
            folder.path().join(place),
            format!("{HEADER}[dream]\nradius={value}\n"),
        );
        assert_eq!(radius(), value);
    }
    store.delete("dream").unwrap();
    assert_eq!(radius(), "2");
    assert!(
        store
            .delete("dream")
            .unwrap_err()
            .to_string()
            .contains("installed")
    );
}

#[test]
fn a_saved_preset_holds_values_and_its_format_and_leaves_the_rest_of_the_file() {
    let folder = tempfile::tempdir().unwrap();
    let store = store_in(folder.path());
    let before = format!("# Mine\n{HEADER}\n[old]\nnoise=0.1\nfrom-the-future=1\n");
    write(folder.path().join("user"), &before);
    let settings = playing(
        &store,
        "preset=underwater fade=0.5 strength=2 cues=1 n-threads=2",
    )
    .settings;
    store.save("new", &settings.to_preset()).unwrap();

    let after = std::fs::read_to_string(store.user_file().unwrap()).unwrap();
    let added = after.strip_prefix(&before).unwrap();
    for line in ["[new]", "_meta/format=3", "noise=0.03", "fade=0.5"] {
        assert!(added.lines().any(|own| own == line), "{added}");
    }
    for word in ["preset", "strength", "cues", "threads", "zoom"] {
        assert!(!added.contains(word), "{added}");
    }
}

#[test]
fn noise_and_fade_stop_the_spin_only_in_a_preset_that_states_its_format() {
    let folder = tempfile::tempdir().unwrap();
    let store = store_in(folder.path());
    let presets =
        "[old]\nnoise=0.1\nfade=0.2\n[new]\n_meta/format=3\nnoise=0.1\n[zoomed]\nzoom=2\n";
    write(folder.path().join("user"), format!("{HEADER}{presets}"));
    store
        .save("copy", &playing(&store, "preset=old").settings.to_preset())
        .unwrap();
    for (name, speed) in [("old", "3"), ("copy", "3"), ("new", "0"), ("zoomed", "0")] {
        assert_eq!(
            playing(&store, &format!("preset={name}")).text("speed"),
            speed,
            "{name}"
        );
    }
}

#[test]
fn a_file_reads_alike_however_it_was_saved() {
    let folder = tempfile::tempdir().unwrap();
    let store = store_in(folder.path());
    let clean = format!("{HEADER}[café]\nmode=twist\nkeyframes=0=0,1=2\n");
    let load = |content: Vec<u8>| {
        write(folder.path().join("user"), content);
        store.load("café").unwrap()
    };
    let expected = load(clean.clone().into());
    assert_eq!(expected.values.len(), 2);
    let marked = format!("\u{feff}{clean}");
    for content in [
        marked.clone().into(),
        marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        clean.replace('\n', "\r\n").into(),
        clean.replace('\n', "\r").into(),
        clean.replace('\n', " \t\n\n  ").into(),
        clean.replace("mode=", "mode = ").trim_end().into(),
    ] {
        assert_eq!(load(content), expected);
    }
}

#[test]
fn a_damaged_file_is_named_and_never_written_over_and_the_built_in_presets_still_load() {
    let folder = tempfile::tempdir().unwrap();
    let (store, text) = (
        store_in(folder.path()),
        format!("{HEADER}[mine]\nmode twist\n"),
    );
    write(folder.path().join("user"), &text);
    for error in [
        store.check().err(),
        store.load("mine").err(),
        store.save("new", &Preset::default()).err(),
    ] {
        let error = error.unwrap().to_string();
        assert!(
            error.contains(FILE) && error.contains("mode twist"),
            "{error}"
        );
    }
    assert_eq!(
        std::fs::read_to_string(store.user_file().unwrap()).unwrap(),
        text
    );
    assert!(store.load("dream").unwrap().warnings[0].contains(FILE));
}

#[test]
fn presets_that_are_saved_at_once_are_all_kept() {
    let folder = tempfile::tempdir().unwrap();
    let store = &store_in(folder.path());
    std::thread::scope(|scope| {
        for index in 0..16 {
            scope.spawn(move || {
                store
                    .save(&format!("mine {index}"), &Preset::default())
                    .unwrap()
            });
        }
    });
    assert_eq!(
        store.names().len(),
        PresetStore::default().names().len() + 16
    );
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn any_text_and_path_come_back_as_they_were_saved(text in r#"[ -~\n\t\r é夢]{0,12}"#) {
        let folder = tempfile::tempdir().unwrap();
        let store = store_in(folder.path());
        let values = vec![
            (Param::named("formula"), Value::Text(text.as_str().into())),
            (Param::named("displacement-map"), Value::Path(text.as_str().into())),
        ];
        let preset = Preset { values, ..Preset::default() };
        store.save("mine", &preset).unwrap();
        store.set_meta("mine", "comment", Some(&text)).unwrap();
        prop_assert_eq!(store.load("mine").unwrap(), preset);
        prop_assert_eq!(store.meta("mine", "comment").unwrap_or_default(), text);
    }

    #[test]
    fn a_saved_preset_plays_as_the_settings_did(values in some_values()) {
        let folder = tempfile::tempdir().unwrap();
        let store = store_in(folder.path());
        let mut typed = playing(&store, &values.join(" "));
        store.save("mine", &typed.settings.to_preset()).unwrap();
        let is_stored = |value: &&String| !Param::find(value.split('=').next().unwrap()).unwrap().has(Flag::NotInPresets);
        let others = Vec::from_iter(values.iter().filter(|value| !is_stored(value)).cloned()).join(" ");
        let mut saved = playing(&store, &format!("{others} preset=mine"));
        for t in [0.0, 1.2, 2.1, 5.5, 7.9, 9.3, 13.0] {
            let [typed, saved] = [&mut typed, &mut saved].map(|player| player.at(t));
            prop_assert_eq!(typed, saved, "at {} s", t);
        }
    }
}
