//! The socket by which `screenwarp control` reaches a running `live`.
//!
//! Each `live` has one, named after its process, in a folder that only its user can enter.
//! A connection carries one command and one answer, both as JSON.

use std::fs::DirBuilder;
use std::io::{ErrorKind, Read, Write};
use std::net::Shutdown;
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};

use super::control_command::ControlCommand;

const MAX_BYTES: u64 = 1 << 20;
const TIMEOUT: Duration = Duration::from_secs(10);

/// What has been done, or why not.
type Answer = Result<String, String>;

fn folder() -> Result<PathBuf> {
    let folder = glib::user_runtime_dir().join("screenwarp");
    let created = DirBuilder::new()
        .recursive(true)
        .mode(0o700)
        .create(&folder);
    let found = created.and_then(|()| folder.symlink_metadata());
    let found = found.with_context(|| format!("cannot make {}", folder.display()))?;
    // SAFETY: it takes nothing, and cannot fail.
    let user = unsafe { libc::geteuid() };
    ensure!(
        found.is_dir() && found.uid() == user && found.mode() & 0o077 == 0,
        "{} is open to other users",
        folder.display()
    );
    Ok(folder)
}

/// Removes the socket when dropped.
pub struct Listener(PathBuf);

impl Listener {
    pub fn start(
        run: impl Fn(ControlCommand) -> Result<String> + Clone + Send + 'static,
    ) -> Result<Self> {
        let path = folder()?.join(std::process::id().to_string());
        // A process that was killed may have had the same number.
        let _ = std::fs::remove_file(&path);
        let listener =
            UnixListener::bind(&path).with_context(|| format!("cannot make {}", path.display()))?;
        std::thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let run = run.clone();
                // A caller that has gone away needs no answer.
                std::thread::spawn(move || drop(answer(&stream, run)));
            }
        });
        Ok(Self(path))
    }
}

impl Drop for Listener {
    fn drop(&mut self) {
        let _ = std::fs::remove_file(&self.0);
    }
}

fn answer(stream: &UnixStream, run: impl Fn(ControlCommand) -> Result<String>) -> Result<()> {
    stream.set_read_timeout(Some(TIMEOUT))?;
    let command = serde_json::from_reader(std::io::BufReader::new(stream.take(MAX_BYTES)))?;
    let answer: Answer = run(command).map_err(|error| format!("{error:#}"));
    Ok(serde_json::to_writer(stream, &answer)?)
}

pub struct Connection {
    pub process: u32,
    stream: UnixStream,
}

impl Connection {
    /// One to each `live` that runs, in the order of their numbers.
    pub fn to_all() -> Result<Vec<Self>> {
        let mut all = Vec::new();
        for entry in folder()?.read_dir()?.flatten() {
            let Some(process) = entry
                .file_name()
                .to_str()
                .and_then(|name| name.parse().ok())
            else {
                continue;
            };
            match UnixStream::connect(entry.path()) {
                Ok(stream) => all.push(Self { process, stream }),
                // Its process was killed.
                Err(error) if error.kind() == ErrorKind::ConnectionRefused => {
                    drop(std::fs::remove_file(entry.path()))
                }
                Err(_) => {}
            }
        }
        all.sort_by_key(|connection| connection.process);
        Ok(all)
    }

    /// Returns what `live` has done.
    pub fn send(mut self, command: &ControlCommand) -> Result<String> {
        self.stream.set_read_timeout(Some(TIMEOUT))?;
        self.stream.set_write_timeout(Some(TIMEOUT))?;
        let mut exchange = || -> Result<Answer> {
            self.stream.write_all(&serde_json::to_vec(command)?)?;
            self.stream.shutdown(Shutdown::Write)?;
            Ok(serde_json::from_reader(&self.stream)?)
        };
        let answer =
            exchange().with_context(|| format!("process {} does not answer", self.process))?;
        answer.map_err(|cause| anyhow!(cause))
    }
}
