//! Shared by the tests and the benchmarks. It uses nothing of the crate but the element.

#![allow(dead_code, reason = "each test or benchmark program uses a part")]

pub mod changelog;
pub mod light;
pub mod picture;
pub mod reference;
pub mod rig;
pub mod tools;

pub fn init() {
    static ONCE: std::sync::Once = std::sync::Once::new();
    ONCE.call_once(|| {
        gst::init().unwrap();
        gstscreenwarp::plugin_register_static().unwrap();
        // A critical warning from GLib or GStreamer is a fault of ours.
        glib::log_set_always_fatal(glib::LogLevels::LEVEL_CRITICAL);
    });
}

pub fn resident_kib() -> usize {
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    let resident = status.lines().find_map(|line| line.strip_prefix("VmRSS:"));
    resident
        .unwrap()
        .trim_end_matches("kB")
        .trim()
        .parse()
        .unwrap()
}
