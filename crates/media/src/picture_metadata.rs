//! What a picture has besides its samples.

#[derive(Clone, Default)]
pub struct PictureMetadata {
    /// Its frame has colour even so, if it has alpha.
    pub is_gray: bool,
    pub icc_profile: Option<Vec<u8>>,
    /// ITU-T H.273's numbers for its primaries and its transfer.
    pub code_points: Option<[u8; 2]>,
    pub exif: Option<Vec<u8>>,
    pub xmp: Option<Vec<u8>>,
    /// Pixels per metre, across and down.
    pub density: Option<[u32; 2]>,
    /// These go only into a JPEG, each with its marker.
    pub segments: Vec<(u8, Vec<u8>)>,
    /// These go only into a PNG.
    pub chunks: Vec<([u8; 4], Vec<u8>)>,
}

/// The most EXIF or XMP data that a segment of a JPEG holds.
pub const MAX_SEGMENT_BYTES: usize = 65_500;

pub const INCHES_PER_METRE: f64 = 1000.0 / 25.4;

/// What XMP follows in a segment of a JPEG, and in an `iTXt` chunk of a PNG.
pub const XMP_IN_JPEG: &[u8] = b"http://ns.adobe.com/xap/1.0/\0";
pub const XMP_IN_PNG: &[u8] = b"XML:com.adobe.xmp\0\0\0\0\0";
