//! Mistakes in what was asked for, as opposed to faults of a file. The command exits with 2 for them.

#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct UsageError(pub String);

#[macro_export]
macro_rules! usage {
    ($($message:tt)*) => {
        anyhow::Error::new($crate::UsageError(format!($($message)*)))
    };
}
