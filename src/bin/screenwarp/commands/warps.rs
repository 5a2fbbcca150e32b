//! `screenwarp warps`.

use std::io::Write;

use anyhow::Result;

use crate::usage::usage;

/// List the named warps, or print one's formula
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  screenwarp warps show ripple >mine.wgsl\n  screenwarp render clip.mp4 --formula-file mine.wgsl"
)]
pub struct Arguments {
    #[command(subcommand)]
    action: Option<Action>,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Print a warp's formula, to start one of your own from
    Show { name: String },
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let (warps, mut out) = (gstscreenwarp::warps(), std::io::stdout());
    match &arguments.action {
        None => warps
            .iter()
            .try_for_each(|[name, look, _]| writeln!(out, "{name:<14} {look}"))?,
        Some(Action::Show { name }) => {
            let found = warps
                .iter()
                .find(|[own, ..]| own.eq_ignore_ascii_case(name.trim()));
            let [.., formula] = found.ok_or_else(|| {
                let names = Vec::from_iter(warps.iter().map(|[name, ..]| name.as_str())).join(", ");
                usage!("there is no warp \"{name}\"; the warps are {names}")
            })?;
            write!(out, "{formula}")?;
        }
    }
    Ok(())
}
