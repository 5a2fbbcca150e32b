//! What Kdenlive and Shotcut are told of the controls.

use serde_json::Value;

use crate::interface::{effect, frame};
use crate::sandbox::{Run, Sandbox};

/// Prints the attributes of each parameter as JSON.
const READ_XML: &str = "import json, sys, xml.etree.ElementTree as xml; \
    print(json.dumps([own.attrib for own in xml.parse(sys.argv[1]).iter('parameter')]))";

#[test]
fn a_new_effect_shows_its_preset_although_the_editor_sets_every_control() {
    let sandbox = Sandbox::new();
    sandbox.screenwarp("editors .").succeeds_quietly();
    let kdenlive = |path| {
        Run::of(
            sandbox
                .program("/usr/bin/python3", "-c")
                .args([READ_XML, path]),
        )
        .ends(0, &[])
        .stdout
    };
    let panel = String::from_utf8(sandbox.read("shotcut/qml/filters/screenwarp/ui.qml")).unwrap();
    for (plugin, preset, text, key) in [
        (
            "screenwarp",
            "daydream",
            kdenlive("kdenlive/effects/screenwarp.xml"),
            "default",
        ),
        (
            "screenwarpmix",
            "teleport",
            kdenlive("kdenlive/transitions/screenwarpmix.xml"),
            "default",
        ),
        (
            "screenwarp",
            "daydream",
            panel.split_once("var fields: ").unwrap().1.into(),
            "initial",
        ),
    ] {
        let fields: Vec<Value> = serde_json::Deserializer::from_str(&text)
            .into_iter()
            .next()
            .unwrap()
            .unwrap();
        // MLT takes a text out of its keyframe.
        let values = Vec::from_iter(fields.iter().map(|field| {
            (
                field["name"].as_str().unwrap(),
                field[key].as_str().unwrap().trim_start_matches("0=\"\""),
            )
        }));
        let mut new = effect(plugin, &values);
        assert_eq!(
            values.len() + 5,
            new.params.len(),
            "only time-base and the back end are left out"
        );
        assert!(
            frame(&mut new, 0.5) == frame(&mut effect(plugin, &[("preset", preset)]), 0.5),
            "{plugin}"
        );
        assert!(
            frame(&mut new, 0.5) != frame(&mut effect(plugin, &[("zoom", "1e9")]), 0.5),
            "{plugin}"
        );
    }
}
