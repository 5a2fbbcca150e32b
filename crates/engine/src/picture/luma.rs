//! The weights of BT.709's luma, which also serve for RGB.

/// Of red, green and blue.
pub const BT709_LUMA: [f64; 3] = [0.2126, 0.7152, 0.0722];
pub const BT709_KR_KB: (f64, f64) = (BT709_LUMA[0], BT709_LUMA[2]);
