//! Other programs, set up to load the plugins that have just been built.

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::path::Path;
use std::process::Command;

pub fn offer_plugin(command: &mut Command) {
    let plugins = Path::new(env!("CARGO_TARGET_TMPDIR")).join(env!("CARGO_CRATE_NAME"));
    static ONCE: std::sync::Once = std::sync::Once::new();
    ONCE.call_once(|| {
        // Where Cargo leaves it, it lies among libraries that GStreamer must not scan.
        let name = format!("{DLL_PREFIX}gstscreenwarp{DLL_SUFFIX}");
        let built = std::env::current_exe().unwrap().with_file_name(&name);
        std::fs::create_dir_all(&plugins).unwrap();
        std::fs::copy(&built, plugins.join(name)).unwrap();
        std::fs::create_dir_all(plugins.with_extension("frei0r")).unwrap();
        for name in ["screenwarp", "screenwarpmix"] {
            let own = built.with_file_name(format!("{DLL_PREFIX}frei0r_{name}{DLL_SUFFIX}"));
            std::fs::copy(
                own,
                plugins.with_extension("frei0r").join(format!("{name}.so")),
            )
            .unwrap();
        }
    });
    command
        .env("FREI0R_PATH", plugins.with_extension("frei0r"))
        .env("GST_PLUGIN_PATH", &plugins)
        .env("GST_REGISTRY", plugins.with_extension("registry"));
}
