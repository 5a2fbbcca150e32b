//! Tells the code which FFmpeg it is built against.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    for version in ["6_1", "7_1"] {
        if std::env::var(format!("DEP_FFMPEG_FFMPEG_{version}")).is_ok_and(|found| found == "true")
        {
            println!("cargo::rustc-cfg=ffmpeg_{version}");
        }
    }
}
