//! Pixel formats, as data.

/// How one sample is stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Sample {
    pub bytes: usize,
    /// Significant bits.
    pub depth: u32,
    /// Unused bits below the significant ones.
    pub shift: u32,
    pub big_endian: bool,
}

impl Sample {
    const fn little_endian(depth: u32, shift: u32) -> Self {
        Self {
            bytes: depth.div_ceil(8) as usize,
            depth,
            shift,
            big_endian: false,
        }
    }

    pub fn max_code(self) -> u32 {
        (1 << self.depth) - 1
    }

    pub fn read(self, bytes: &[u8]) -> u32 {
        let stored = match *bytes {
            [high, low] if self.big_endian => u16::from_be_bytes([high, low]),
            [low, high] => u16::from_le_bytes([low, high]),
            _ => bytes[0].into(),
        };
        u32::from(stored) >> self.shift
    }

    pub fn write(self, code: u32, bytes: &mut [u8]) {
        bytes.copy_from_slice(&(code << self.shift).to_le_bytes()[..self.bytes]);
        if self.big_endian {
            bytes.reverse();
        }
    }
}

const U8: Sample = Sample::little_endian(8, 0);
const U10: Sample = Sample::little_endian(10, 0);
const U10_HIGH: Sample = Sample::little_endian(10, 6);
const U12: Sample = Sample::little_endian(12, 0);
pub const U16: Sample = Sample::little_endian(16, 0);
const U16_BE: Sample = Sample {
    big_endian: true,
    ..U16
};
const U16_NATIVE: Sample = Sample {
    big_endian: cfg!(target_endian = "big"),
    ..U16
};

const FULL: [usize; 2] = [1, 1];
const HALF_WIDTH: [usize; 2] = [2, 1];
const HALF_SIZE: [usize; 2] = [2, 2];

#[derive(Debug, PartialEq, Eq)]
pub struct Format {
    /// As written in caps.
    pub name: &'static str,
    /// For each plane, the samples that repeat along a row, in memory order. `x` is padding.
    pub planes: &'static [&'static str],
    pub sample: Sample,
    /// Pixels per U and V sample, across and down.
    pub subsampling: [usize; 2],
}

const fn format(
    name: &'static str,
    planes: &'static [&'static str],
    sample: Sample,
    subsampling: [usize; 2],
) -> Format {
    Format {
        name,
        planes,
        sample,
        subsampling,
    }
}

/// Most common first: a source that could give any of them takes the first.
pub static FORMATS: &[Format] = &[
    format("I420", &["Y", "U", "V"], U8, HALF_SIZE),
    format("YV12", &["Y", "V", "U"], U8, HALF_SIZE),
    format("NV12", &["Y", "UV"], U8, HALF_SIZE),
    format("NV21", &["Y", "VU"], U8, HALF_SIZE),
    format("Y42B", &["Y", "U", "V"], U8, HALF_WIDTH),
    format("NV16", &["Y", "UV"], U8, HALF_WIDTH),
    format("NV61", &["Y", "VU"], U8, HALF_WIDTH),
    format("NV24", &["Y", "UV"], U8, FULL),
    format("Y444", &["Y", "U", "V"], U8, FULL),
    format("YUY2", &["YUYV"], U8, HALF_WIDTH),
    format("UYVY", &["UYVY"], U8, HALF_WIDTH),
    format("YVYU", &["YVYU"], U8, HALF_WIDTH),
    format("VYUY", &["VYUY"], U8, HALF_WIDTH),
    format("A420", &["Y", "U", "V", "A"], U8, HALF_SIZE),
    format("AYUV", &["AYUV"], U8, FULL),
    format("GRAY8", &["Y"], U8, FULL),
    format("RGBA", &["RGBA"], U8, FULL),
    format("BGRA", &["BGRA"], U8, FULL),
    format("ARGB", &["ARGB"], U8, FULL),
    format("ABGR", &["ABGR"], U8, FULL),
    format("RGBx", &["RGBx"], U8, FULL),
    format("BGRx", &["BGRx"], U8, FULL),
    format("xRGB", &["xRGB"], U8, FULL),
    format("xBGR", &["xBGR"], U8, FULL),
    format("RGB", &["RGB"], U8, FULL),
    format("BGR", &["BGR"], U8, FULL),
    format("GBR", &["G", "B", "R"], U8, FULL),
    format("I420_10LE", &["Y", "U", "V"], U10, HALF_SIZE),
    format("I422_10LE", &["Y", "U", "V"], U10, HALF_WIDTH),
    format("Y444_10LE", &["Y", "U", "V"], U10, FULL),
    format("A444_10LE", &["Y", "U", "V", "A"], U10, FULL),
    format("I420_12LE", &["Y", "U", "V"], U12, HALF_SIZE),
    format("I422_12LE", &["Y", "U", "V"], U12, HALF_WIDTH),
    format("Y444_12LE", &["Y", "U", "V"], U12, FULL),
    format("P010_10LE", &["Y", "UV"], U10_HIGH, HALF_SIZE),
    format("P016_LE", &["Y", "UV"], U16, HALF_SIZE),
    format("GRAY16_LE", &["Y"], U16, FULL),
    format("GRAY16_BE", &["Y"], U16_BE, FULL),
    format("ARGB64", &["ARGB"], U16_NATIVE, FULL),
    format("AYUV64", &["AYUV"], U16_NATIVE, FULL),
    format("RGBA64_LE", &["RGBA"], U16, FULL),
];

pub const MAX_PLANES: usize = 4;

/// Components are numbered Y or R, U or G, V or B, then alpha or padding.
pub const COMPONENTS: usize = 4;
pub const ALPHA: usize = 3;

/// The number of the component that a letter of [`Format::planes`] stands for.
pub fn component(letter: char) -> usize {
    match letter {
        'Y' | 'R' => 0,
        'U' | 'G' => 1,
        'V' | 'B' => 2,
        _ => ALPHA,
    }
}

impl Format {
    pub fn by_name(name: &str) -> Option<&'static Self> {
        FORMATS.iter().find(|format| format.name == name)
    }

    pub fn is_rgb(&self) -> bool {
        self.has('R')
    }

    pub fn is_grey(&self) -> bool {
        !self.has('R') && !self.has('U')
    }

    pub fn has_alpha(&self) -> bool {
        self.has('A')
    }

    /// Whether colour is weighted by alpha, which needs an alpha sample for each colour sample.
    pub fn is_alpha_weighted(&self) -> bool {
        self.has_alpha() && self.subsampling == FULL
    }

    /// Pixels per sample of the component with this letter, across and down.
    pub fn spacing(&self, letter: char) -> [usize; 2] {
        match letter {
            'U' | 'V' => self.subsampling,
            _ => FULL,
        }
    }

    fn has(&self, letter: char) -> bool {
        self.planes.iter().any(|plane| plane.contains(letter))
    }
}
