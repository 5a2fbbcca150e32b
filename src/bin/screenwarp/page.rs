//! Serves the page of `tune` and of `live --panel`, and opens it.

use std::ffi::OsString;
use std::io::Write;
use std::sync::Arc;

use anyhow::Result;
use clap::ArgMatches;
use clap::parser::ValueSource;
use screenwarp_panel::{Host, Project, Server};

use crate::console::say;

#[derive(clap::Args, Clone, Copy)]
pub struct BrowserFlags {
    /// Print the page's address, but start no browser
    #[arg(long)]
    pub no_open: bool,
}

impl BrowserFlags {
    /// The address goes to standard output, unless `is_piped` says that a video does.
    pub fn serve(self, host: Arc<dyn Host>, project: Project, is_piped: bool) -> Result<Server> {
        let server = Server::start(host, project)?;
        match is_piped {
            true => say!("{}", server.address),
            false => writeln!(std::io::stdout(), "{}", server.address)?,
        }
        if !self.no_open
            && let Err(error) = open::that_detached(&server.address)
        {
            say!("warning: no browser has started ({error}); open the address yourself");
        }
        Ok(server)
    }
}

/// Those of the flags with these `names` that were given, as they were typed, for the page's command line.
pub fn given_flags(matches: &ArgMatches, names: &[&str]) -> Vec<OsString> {
    let given =
        (names.iter()).filter(|name| matches.value_source(name) == Some(ValueSource::CommandLine));
    let words = given.flat_map(|name| {
        let is_switch = matches.try_get_one::<bool>(name).is_ok();
        let values = matches
            .get_raw(name)
            .into_iter()
            .flatten()
            .filter(move |_| !is_switch);
        [format!("--{name}").into()]
            .into_iter()
            .chain(values.map(Into::into))
    });
    words.collect()
}
