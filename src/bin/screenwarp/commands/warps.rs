//! `screenwarp warps`.

use std::io::Write;

use anyhow::Result;
use screenwarp_engine::warp::WARPS;
use screenwarp_media::usage;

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
    let mut out = std::io::stdout();
    match &arguments.action {
        None => {
            (WARPS.iter()).try_for_each(|warp| writeln!(out, "{:<14} {}", warp.name, warp.help))?
        }
        Some(Action::Show { name }) => {
            let found = WARPS
                .iter()
                .find(|warp| warp.name.eq_ignore_ascii_case(name.trim()));
            let warp = found.ok_or_else(|| {
                let names = Vec::from_iter(WARPS.iter().map(|warp| warp.name)).join(", ");
                usage!("there is no warp \"{name}\"; the warps are {names}")
            })?;
            write!(out, "{}", warp.formula)?;
        }
    }
    Ok(())
}
