//! Checks the formulas of the named warps.

#[allow(dead_code, reason = "the library uses more of it")]
#[path = "src/formula/mod.rs"]
mod formula;

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    for warp in screenwarp_shaders::WARPS {
        if let Err(error) = warp.formula.parse::<formula::Formula>() {
            for line in format!("shaders/warps/{}.wgsl, {error}", warp.name).lines() {
                println!("cargo::error={line}");
            }
        }
    }
}
