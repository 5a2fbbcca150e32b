//! Tells Kdenlive and Shotcut how to show the controls, which frei0r itself cannot say.

mod field;
mod kdenlive;
mod shotcut;

use crate::plugin::{FILTER, TRANSITION};

/// Each with its path within a folder of data, such as `/usr/share`.
pub fn files() -> [(&'static str, String); 4] {
    [
        (
            "kdenlive/effects/screenwarp.xml",
            kdenlive::description(&FILTER),
        ),
        (
            "kdenlive/transitions/screenwarpmix.xml",
            kdenlive::description(&TRANSITION),
        ),
        (
            "shotcut/qml/filters/screenwarp/meta.qml",
            shotcut::metadata(),
        ),
        ("shotcut/qml/filters/screenwarp/ui.qml", shotcut::panel()),
    ]
}
