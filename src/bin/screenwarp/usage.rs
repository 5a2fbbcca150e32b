//! Mistakes in the command line that show only after parsing. They end in the status 2.

#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct UsageError(pub String);

macro_rules! usage {
    ($($message:tt)*) => {
        anyhow::Error::new($crate::usage::UsageError(format!($($message)*)))
    };
}
pub(crate) use usage;
