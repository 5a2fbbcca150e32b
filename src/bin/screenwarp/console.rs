//! Standard error.

/// As `eprintln!`, but the work goes on if nobody listens.
macro_rules! say {
    ($($message:tt)*) => {{
        use std::io::Write;
        let _ = writeln!(std::io::stderr(), $($message)*);
    }};
}
pub(crate) use say;
