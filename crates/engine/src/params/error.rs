//! Why a setting or a preset cannot be used.

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum SettingsError {
    /// A name or a value is wrong.
    #[error("{0}")]
    Invalid(String),
    /// A file cannot be read or written, or its content is wrong.
    #[error("{0}")]
    File(String),
    /// A mask or a map is no still picture. A host that decodes video can read it instead.
    #[error("{0}")]
    NotAStill(String),
}
