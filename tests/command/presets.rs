//! The `GstPreset` interface, as a program uses it, with the user's own folder of presets.

use crate::sandbox::{Run, Sandbox};

fn python(sandbox: &Sandbox, script: &str) {
    let start = "import gi\ngi.require_version('Gst', '1.0')\nfrom gi.repository import Gst\nGst.init(None)\n";
    let mut command = sandbox.installed("/usr/bin/python3", "-c");
    command.env("GST_PRESET_PATH", sandbox.path("shared"));
    Run::of(command.arg(format!("{start}{script}"))).succeeds_quietly();
}

#[test]
fn what_a_mix_saves_every_element_loads() {
    let sandbox = Sandbox::new();
    let script = "\
mix = Gst.ElementFactory.make('screenwarpmix')
mix.set_property('cues', '3')
mix.set_property('dissolve', 0.5)
assert mix.save_preset('default')
mix.set_property('formula', 'let a = 1;\\np * a')
assert mix.save_preset('mine')
warp = Gst.ElementFactory.make('screenwarp')
assert warp.load_preset('default') and warp.get_property('rotation') == 10";
    python(&sandbox, script);
    let shown = sandbox.screenwarp("presets show mine").succeeds_quietly();
    assert_eq!(
        shown.stdout,
        "formula=\"let a = 1;\np * a\"\ndissolve=0.5\n"
    );
}

#[test]
fn every_method_works_on_the_same_file_as_the_command() {
    let sandbox = Sandbox::new();
    sandbox
        .screenwarp("presets save first --mode twist --comment One")
        .ends(0, &[]);
    sandbox.screenwarp("presets save doomed").ends(0, &[]);
    let script = "\
warp = Gst.ElementFactory.make('screenwarp')
assert warp.is_editable() and {'first', 'dream'} <= set(warp.get_preset_names())
assert warp.get_meta('first', 'comment') == (True, 'One')
assert warp.rename_preset('first', 'second') and warp.set_meta('second', 'comment', 'Two; é')
assert warp.delete_preset('doomed')
assert not (warp.delete_preset('dream') or warp.load_preset('first') or warp.save_preset('[bad]'))
assert warp.load_preset('second') and warp.get_property('preset') == 'second'
assert warp.get_property('mode').value_nick == 'twist'";
    python(&sandbox, script);
    let list = sandbox.screenwarp("presets").stdout;
    assert!(
        list.contains("second         Two; é")
            && !list.contains("first  ")
            && !list.contains("doomed"),
        "{list}"
    );
}

#[test]
fn presets_are_found_in_gstreamers_other_places() {
    let sandbox = Sandbox::new();
    for (folder, name) in [
        ("shared", "on-path"),
        ("system/gstreamer-1.0/presets", "installed"),
    ] {
        let text =
            format!("[_presets_]\nelement-name=GstScreenWarp\nversion=1.22.0\n[{name}]\nzoom=2\n");
        sandbox.write(&format!("{folder}/GstScreenWarp.prs"), text);
    }
    python(
        &sandbox,
        "assert Gst.parse_launch('screenwarp preset=on-path').get_property('zoom') == 2",
    );
    for name in ["on-path", "installed"] {
        let line = format!(
            "GST_PRESET_PATH=absent:shared XDG_DATA_DIRS=$PWD/system screenwarp presets show {name}"
        );
        assert_eq!(sandbox.shell(&line).ends(0, &[]).stdout, "zoom=2\n");
    }
}

#[test]
fn a_damaged_file_that_is_not_the_users_is_named_and_stops_nothing() {
    let sandbox = Sandbox::new();
    sandbox.write("shared/GstScreenWarp.prs", "[broken\n");
    let presets = "GST_PRESET_PATH=shared screenwarp presets";
    let saved = sandbox.shell(&format!("{presets} save mine --zoom 2"));
    saved.ends(0, &[]);
    let list = sandbox
        .shell(presets)
        .ends(0, &["shared/GstScreenWarp.prs"]);
    assert!(list.stdout.contains("mine") && list.stdout.contains("daydream"));
}

#[test]
fn an_element_that_saves_over_its_preset_has_the_new_values() {
    let script = "\
warp = Gst.parse_launch('screenwarp preset=dream radius=3')
assert warp.save_preset('dream')
warp.emit('reset', 'radius')
assert warp.get_property('radius') == 3";
    python(&Sandbox::new(), script);
}
