//! Stamps the plugin's version.

fn main() {
    gst_plugin_version_helper::info();
    // The commit is part of the stamp. A path that is missing would force a rebuild every time.
    let log = ".git/logs/HEAD";
    let is_checkout = std::fs::exists(log).unwrap_or(false);
    let watched = if is_checkout { log } else { "build.rs" };
    println!("cargo::rerun-if-changed={watched}");
}
