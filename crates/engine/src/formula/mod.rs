//! Reads a formula, which is a little WGSL, into a graph of operations on single numbers.
//!
//! It uses nothing else of the crate, as the build evaluator checks the named warps with it.

mod error;
mod functions;
pub mod graph;
mod lower;
mod names;
pub mod op;
mod tokens;
mod wrapper;

use std::str::FromStr;

pub use error::FormulaError;
use error::SpanError;
use graph::{Graph, Id};
use wrapper::Wrapper;

pub const MAX_BYTES: usize = 16 << 10;

/// naga recurses for each operator of a chain, and the caller's stack may be of any size.
const STACK_BYTES: usize = 64 << 20;

#[derive(Debug)]
pub struct Formula {
    pub text: String,
    pub graph: Graph,
    /// The point to read from.
    pub result: [Id; 2],
}

impl Formula {
    /// `None` for a text with nothing but space in it.
    pub fn optional(text: &str) -> Result<Option<Self>, FormulaError> {
        let is_blank = text.len() <= MAX_BYTES && text.trim().is_empty();
        (!is_blank).then(|| text.parse()).transpose()
    }

    fn read(text: &str) -> Result<Self, SpanError> {
        if text.len() > MAX_BYTES {
            let start = text.floor_char_boundary(MAX_BYTES);
            return Err(SpanError::new(
                start..text.len(),
                "a formula can be at most 16 KiB long",
            ));
        }
        let wrapper = Wrapper::new(&tokens::split(text)?)?;
        let (graph, result) = std::thread::scope(|scope| {
            let thread = std::thread::Builder::new().stack_size(STACK_BYTES);
            let thread = thread.spawn_scoped(scope, || lower::lower(&wrapper)).ok()?;
            thread.join().ok()
        })
        .ok_or_else(|| SpanError::new(0..text.len(), "the parser has failed"))??;
        Ok(Self {
            text: text.into(),
            graph,
            result,
        })
    }
}

impl FromStr for Formula {
    type Err = FormulaError;

    fn from_str(text: &str) -> Result<Self, FormulaError> {
        Self::read(text).map_err(|error| error.within(text))
    }
}
