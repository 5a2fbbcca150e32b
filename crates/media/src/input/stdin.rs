//! Standard input, read on a thread so that a silent pipe does not hold up a signal.

use std::io::{self, Cursor, Read};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::sync::{Mutex, Weak};
use std::time::Duration;

use crate::interrupt;

const CHUNK_BYTES: usize = 1 << 16;
const MAX_HEAD_BYTES: usize = 64 << 20;

pub struct Stdin {
    chunks: Receiver<io::Result<Vec<u8>>>,
    chunk: Cursor<Vec<u8>>,
    /// Gets a copy of the first bytes, for as long as it exists.
    pub head: Weak<Mutex<Vec<u8>>>,
}

impl Stdin {
    pub fn new() -> Self {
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
            head: Weak::new(),
        }
    }
}

impl Read for Stdin {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.chunk.position() == self.chunk.get_ref().len() as u64 {
            interrupt::check().map_err(io::Error::other)?;
            match self.chunks.recv_timeout(Duration::from_millis(50)) {
                Ok(chunk) => self.chunk = Cursor::new(chunk?),
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => break,
            }
        }
        let count = self.chunk.read(buffer)?;
        if let Some(head) = self.head.upgrade() {
            let mut head = head.lock().unwrap();
            let room = MAX_HEAD_BYTES - head.len();
            head.extend(&buffer[..count.min(room)]);
        }
        Ok(count)
    }
}
