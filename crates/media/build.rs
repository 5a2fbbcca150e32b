//! Tells the code which FFmpeg it is built against.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    if std::env::var("DEP_FFMPEG_FFMPEG_6_1").is_ok_and(|found| found == "true") {
        println!("cargo::rustc-cfg=ffmpeg_6_1");
    }
}
