//! Stamps the plugin's version, and tells the command about its FFmpeg.

fn main() {
    describe_ffmpeg();
    stamp_version();
}

fn describe_ffmpeg() {
    if std::env::var("DEP_FFMPEG_FFMPEG_6_1").is_ok_and(|found| found == "true") {
        println!("cargo::rustc-cfg=ffmpeg_6_1");
    }
    // The loader would not find that FFmpeg by itself. The plugin must keep to its host's libraries.
    println!("cargo::rerun-if-env-changed=FFMPEG_DIR");
    if let (Ok(prefix), true) = (
        std::env::var("FFMPEG_DIR"),
        cfg!(all(unix, feature = "cli")),
    ) {
        println!("cargo::rustc-link-arg-bins=-Wl,-rpath,{prefix}/lib");
    }
}

fn stamp_version() {
    gst_plugin_version_helper::info();
    // The commit is part of the stamp. A path that is missing would force a rebuild every time.
    let log = ".git/logs/HEAD";
    let is_checkout = std::fs::exists(log).unwrap_or(false);
    let watched = if is_checkout { log } else { "build.rs" };
    println!("cargo::rerun-if-changed={watched}");
}
