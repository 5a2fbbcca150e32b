//! `screenwarp control`.

use anyhow::{Result, bail};
use screenwarp_engine::params::{Kind, Param};

use super::live::control_command::ControlCommand;
use super::live::socket::Connection;
use crate::console::say;

const EXAMPLES: &str = "\
Examples:
  screenwarp control trigger
  screenwarp control preset daydream
  screenwarp control set glow 0.5";

/// Steer a running `screenwarp live`, as from a hotkey
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// The process to steer, where several run
    #[arg(long, global = true)]
    pid: Option<u32>,
    #[command(subcommand)]
    command: ControlCommand,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let mut command = arguments.command.clone();
    // `live` may run in another folder.
    if let ControlCommand::Set { name, value } = &mut command
        && Param::find(name).is_some_and(|param| matches!(param.kind, Kind::File(_)))
        && let Ok(path) = std::path::absolute(&value)
    {
        *value = path.display().to_string();
    }
    let mut running = Connection::to_all()?;
    let list = String::from_iter(running.iter().map(|live| describe(live.process)));
    running.retain(|live| arguments.pid.is_none_or(|wanted| wanted == live.process));
    match (running.pop(), running.is_empty(), arguments.pid) {
        (Some(live), true, _) => say!("{}", live.send(&command)?),
        (Some(_), false, _) => bail!("several are running; pick one with --pid:{list}"),
        (None, _, Some(pid)) if !list.is_empty() => {
            bail!("process {pid} is not one of these:{list}")
        }
        (None, ..) => bail!("no `screenwarp live` is running"),
    }
    Ok(())
}

/// A line with its number, and its arguments where the system tells them.
fn describe(process: u32) -> String {
    let arguments = std::fs::read(format!("/proc/{process}/cmdline")).unwrap_or_default();
    format!(
        "\n  {process}  {}",
        String::from_utf8_lossy(&arguments)
            .replace(char::is_control, " ")
            .trim_end()
    )
}
