//! The page of `screenwarp tune` and `screenwarp live --panel`, and its server.
//!
//! The page holds no look of its own. It sends edits, and shows the state and the pictures that it gets back.
//! A [`Host`] keeps the look and draws the frames. This crate knows no GStreamer or clap.

mod editing;
mod guard;
mod host;
mod lines;
mod panel;
mod rendering;
mod server;
mod shell;
mod state;

pub use host::{Footage, Host, Project, Timeline};
pub use server::Server;
