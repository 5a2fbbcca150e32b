//! Why a picture file cannot serve as a mask or a map.

/// The largest texture that every desktop GPU takes.
const MAX_SIDE: usize = 8192;

#[derive(Debug, thiserror::Error)]
pub enum StillError {
    #[error(transparent)]
    Io(#[from] std::io::Error),
    #[error("it is not a whole picture, such as a PNG or JPEG ({0})")]
    Decode(#[from] image::ImageError),
    #[error("it cannot be read as OpenEXR ({0})")]
    OpenExr(#[from] exr::error::Error),
    #[error("its first layer has none of the channels R, G, Y and A")]
    NoChannels,
    #[error("it is truncated")]
    Truncated,
    #[error("it is not a regular file")]
    NotAFile,
    #[error("it is {0}x{1}, and the limit is 1 to {MAX_SIDE} pixels a side")]
    BadSize(usize, usize),
    #[error("it is animated")]
    Animated,
    #[error("it is not a still picture, such as a PNG or JPEG")]
    UnknownFormat,
}

impl StillError {
    /// Whether a host that decodes video may be able to read the file.
    pub fn may_be_video(&self) -> bool {
        matches!(self, Self::Animated | Self::UnknownFormat)
    }
}

pub(super) fn check_size((width, height): (usize, usize)) -> Result<(), StillError> {
    match [width, height]
        .iter()
        .all(|side| (1..=MAX_SIDE).contains(side))
    {
        true => Ok(()),
        false => Err(StillError::BadSize(width, height)),
    }
}
