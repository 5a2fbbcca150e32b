//! Stamps the plugin's version and origin, and tells it where GStreamer and FFmpeg are installed.

fn main() {
    find_gstreamer();
    find_ffmpeg();
    stamp_version();
    stamp_origin();
}

/// GStreamer looks for presets under its own prefix, and has no call that names that.
fn find_gstreamer() {
    let folder = pkg_config::get_variable("gstreamer-1.0", "datadir").ok();
    let folder = folder.filter(|folder| !folder.is_empty());
    let folder = folder.as_deref().unwrap_or("/usr/share");
    println!("cargo::rustc-env=GSTREAMER_DATA_DIR={folder}");
}

/// The loader would not find that FFmpeg by itself. The plugin must keep to its host's libraries.
fn find_ffmpeg() {
    println!("cargo::rerun-if-env-changed=FFMPEG_DIR");
    if let (Ok(prefix), true) = (
        std::env::var("FFMPEG_DIR"),
        cfg!(all(unix, feature = "cli")),
    ) {
        println!("cargo::rustc-link-arg-bins=-Wl,-rpath,{prefix}/lib");
    }
}

/// `gst-inspect-1.0` shows it. A packager's choice wins over the package's metadata.
fn stamp_origin() {
    println!("cargo::rerun-if-env-changed=SCREENWARP_ORIGIN");
    let names = [
        "SCREENWARP_ORIGIN",
        "CARGO_PKG_REPOSITORY",
        "CARGO_PKG_HOMEPAGE",
    ];
    let origin = (names.into_iter().flat_map(std::env::var)).find(|origin| !origin.is_empty());
    let origin = origin.as_deref().unwrap_or("Unknown package origin");
    println!("cargo::rustc-env=PLUGIN_ORIGIN={origin}");
}

fn stamp_version() {
    gst_plugin_version_helper::info();
    // The commit is part of the stamp. A path that is missing would force a rebuild every time.
    let log = ".git/logs/HEAD";
    let is_checkout = std::fs::exists(log).unwrap_or(false);
    let watched = if is_checkout { log } else { "build.rs" };
    println!("cargo::rerun-if-changed={watched}");
}
