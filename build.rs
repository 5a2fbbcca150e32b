//! Stamps the plugin's version, and joins the shaders into one module that is known to be valid.

use std::error::Error;
use std::path::PathBuf;
use std::{env, fs};

use naga::valid::{Capabilities, ValidationFlags, Validator};

fn main() -> Result<(), Box<dyn Error>> {
    gst_plugin_version_helper::info();
    // The commit is part of the stamp. A path that is missing would force a rebuild every time.
    if fs::exists(".git/logs/HEAD")? {
        println!("cargo::rerun-if-changed=.git/logs/HEAD");
    }
    println!("cargo::rerun-if-changed=shaders");

    let mut files = fs::read_dir("shaders")?
        .map(|entry| Ok(entry?.path()))
        .collect::<Result<Vec<_>, std::io::Error>>()?;
    files.retain(|file| file.extension().is_some_and(|ending| ending == "wgsl"));
    files.sort();
    let source: String = files
        .iter()
        .map(fs::read_to_string)
        .collect::<Result<_, _>>()?;
    let joined = PathBuf::from(env::var("OUT_DIR")?).join("warp.wgsl");
    fs::write(&joined, &source)?;

    if let Err(report) = validate(&source, &joined.to_string_lossy()) {
        eprintln!("{report}");
        return Err("invalid WGSL in shaders/".into());
    }
    Ok(())
}

fn validate(source: &str, path: &str) -> Result<(), String> {
    let module = naga::front::wgsl::parse_str(source)
        .map_err(|error| error.emit_to_string_with_path(source, path))?;
    Validator::new(ValidationFlags::all(), Capabilities::empty())
        .validate(&module)
        .map_err(|error| error.emit_to_string_with_path(source, path))?;
    Ok(())
}
