//! Where bytes are read from. FFmpeg never sees a name, which it would take for a URL or a pattern.

use std::fs::File;
use std::io::{self, Cursor, Read};
use std::path::PathBuf;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::Duration;

use anyhow::{Context, Result};
use ffmpeg::format::context::StreamIo;
use tempfile::TempPath;

use crate::interrupt;

const CHUNK_BYTES: usize = 1 << 16;

#[derive(Clone)]
pub enum Source {
    File(PathBuf),
    StandardInput,
}

impl Source {
    pub(super) fn open(&self) -> Result<StreamIo> {
        Ok(match self {
            Self::File(path) => {
                StreamIo::from_read_seek(File::open(path).context("cannot read it")?)
            }
            Self::StandardInput => StreamIo::from_read(Piped::new()),
        }?)
    }

    /// Standard input as a file, for work that reads it twice.
    pub fn spool() -> Result<TempPath> {
        let mut file = tempfile::NamedTempFile::new()?;
        io::copy(&mut Piped::new(), &mut file).context("cannot keep a copy of standard input")?;
        Ok(file.into_temp_path())
    }
}

/// Standard input, read on a thread so that a silent pipe does not hold up a signal.
struct Piped {
    chunks: Receiver<io::Result<Vec<u8>>>,
    chunk: Cursor<Vec<u8>>,
}

impl Piped {
    fn new() -> Self {
        let (sender, chunks) = mpsc::sync_channel(16);
        std::thread::spawn(move || {
            loop {
                let mut chunk = vec![0; CHUNK_BYTES];
                let read = io::stdin().read(&mut chunk);
                chunk.truncate(*read.as_ref().unwrap_or(&0));
                let has_ended = chunk.is_empty();
                if sender.send(read.map(|_| chunk)).is_err() || has_ended {
                    break;
                }
            }
        });
        Self {
            chunks,
            chunk: Cursor::default(),
        }
    }
}

impl Read for Piped {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.chunk.position() == self.chunk.get_ref().len() as u64 {
            interrupt::check().map_err(io::Error::other)?;
            match self.chunks.recv_timeout(Duration::from_millis(50)) {
                Ok(chunk) => self.chunk = Cursor::new(chunk?),
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => break,
            }
        }
        self.chunk.read(buffer)
    }
}
