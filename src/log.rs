//! The debug category.

use once_cell::sync::Lazy;

pub static CAT: Lazy<gst::DebugCategory> = Lazy::new(|| {
    let description = Some("Swirling video filter");
    gst::DebugCategory::new("screenwarp", gst::DebugColorFlags::empty(), description)
});
