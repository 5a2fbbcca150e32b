//! Shell completions and manual pages.

use std::io::Write;
use std::path::Path;

use anyhow::Result;
use clap::Command;

pub fn completions(mut command: Command, shell: clap_complete::Shell) -> Result<()> {
    // The generator panics if it cannot write.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut command, "screenwarp", &mut script);
    Ok(std::io::stdout().write_all(&script)?)
}

pub fn pages(command: Command, folder: &Path) -> Result<()> {
    std::fs::create_dir_all(folder)?;
    Ok(clap_mangen::generate_to(command, folder)?)
}

pub fn editors(folder: &Path) -> Result<()> {
    for (name, text) in screenwarp_frei0r::descriptions::files() {
        let path = folder.join(name);
        std::fs::create_dir_all(path.parent().unwrap_or(folder))?;
        std::fs::write(path, text)?;
    }
    Ok(())
}
