//! No files import each other in a circle, and no crate depends on what it must not know.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

type Module = Vec<String>;

fn read_modules(folder: &Path, parent: &Module, modules: &mut BTreeMap<Module, PathBuf>) {
    for path in folder
        .read_dir()
        .unwrap()
        .map(|entry| entry.unwrap().path())
    {
        let name = path.file_stem().unwrap().to_str().unwrap();
        let child = [&parent[..], &[name.into()]].concat();
        match name {
            "bin" | "tests" => {}
            "lib" | "main" | "mod" => drop(modules.insert(parent.clone(), path)),
            _ if path.is_dir() => read_modules(&path, &child, modules),
            _ => drop(modules.insert(child, path)),
        }
    }
}

/// `a::{b, c::D}` gives `a::b` and `a::c::D`. Deeper braces count as their own prefix.
fn paths_in(text: &str) -> Vec<String> {
    let product = text.split("#[cfg(test)]\nmod tests {").next().unwrap();
    let statements = product
        .split(';')
        .filter_map(|statement| statement.rsplit_once("use "));
    let paths = statements.flat_map(|(_, tree)| {
        let (prefix, items) = tree.split_once('{').unwrap_or(("", tree));
        items
            .split([',', '}'])
            .map(move |item| format!("{prefix}{}", item.trim()))
    });
    paths.collect()
}

fn imports(module: &Module, modules: &BTreeMap<Module, PathBuf>) -> Vec<Module> {
    let paths = paths_in(&std::fs::read_to_string(&modules[module]).unwrap());
    let targets = paths
        .iter()
        .filter(|path| !path.ends_with("::"))
        .map(|path| {
            let mut target = module.clone();
            for part in path.split("::") {
                match part {
                    "crate" => target.clear(),
                    "super" => drop(target.pop()),
                    _ => target.push(part.into()),
                }
            }
            while !modules.contains_key(&target) {
                target.pop();
            }
            target
        });
    targets.filter(|target| target != module).collect()
}

#[test]
fn the_librarys_imports_run_one_way() {
    assert_no_circle("src");
}

#[test]
fn the_engines_imports_run_one_way() {
    assert_no_circle("crates/engine/src");
}

#[test]
fn the_media_crates_imports_run_one_way() {
    assert_no_circle("crates/media/src");
}

#[test]
fn the_panels_imports_run_one_way() {
    assert_no_circle("crates/panel/src");
}

#[test]
fn the_frei0r_plugins_imports_run_one_way() {
    assert_no_circle("crates/frei0r/src");
}

#[test]
fn the_engine_and_the_media_crate_know_no_host() {
    for (package, own, foreign) in [
        (
            "screenwarp-engine",
            "wgpu",
            &["gst", "glib", "gobject", "ffmpeg", "clap"][..],
        ),
        (
            "screenwarp-media",
            "ffmpeg-next",
            &["gst", "glib", "gobject", "clap"],
        ),
    ] {
        let tree = std::process::Command::new(env!("CARGO"))
            .args("tree --locked --all-features --prefix none --package".split(' '))
            .arg(package)
            .output();
        let tree = String::from_utf8(tree.unwrap().stdout).unwrap();
        let has = |start: &&str| tree.lines().any(|line| line.starts_with(start));
        assert!(has(&own) && !foreign.iter().any(has), "{tree}");
    }
}

#[test]
fn the_commands_imports_run_one_way() {
    assert_no_circle("src/bin/screenwarp");
}

fn assert_no_circle(folder: &str) {
    let mut modules = BTreeMap::new();
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join(folder);
    read_modules(&folder, &vec![], &mut modules);
    let mut left = BTreeMap::from_iter(
        modules
            .keys()
            .map(|module| (module, imports(module, &modules))),
    );
    assert!(
        left.values().flatten().count() > modules.len(),
        "imports are written differently now"
    );
    while let Some((&leaf, _)) =
        (left.iter()).find(|(_, imports)| imports.iter().all(|other| !left.contains_key(other)))
    {
        left.remove(leaf);
    }
    assert!(left.is_empty(), "a circle lies among {:?}", left.keys());
}
