//! Why a setting or a preset cannot be used.

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum SettingsError {
    /// A name or a value is wrong.
    #[error("{0}")]
    Invalid(String),
    /// A file cannot be read or written, or its content is wrong.
    #[error("{0}")]
    File(String),
}
