//! The debug category.

use std::sync::LazyLock;

pub static CAT: LazyLock<gst::DebugCategory> = LazyLock::new(|| {
    let description = Some("Swirling video filter");
    gst::DebugCategory::new("screenwarp", gst::DebugColorFlags::empty(), description)
});
