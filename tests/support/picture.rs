//! Frames as plain numbers, packed and unpacked by GStreamer's own description of each format.

use gst_video::{VideoFormat, VideoFrameFlags, VideoInfo, VideoMeta};

pub const FORMATS: [&str; 41] = [
    "I420",
    "YV12",
    "NV12",
    "NV21",
    "Y42B",
    "NV16",
    "NV61",
    "NV24",
    "Y444",
    "YUY2",
    "UYVY",
    "YVYU",
    "VYUY",
    "A420",
    "AYUV",
    "GRAY8",
    "RGBA",
    "BGRA",
    "ARGB",
    "ABGR",
    "RGBx",
    "BGRx",
    "xRGB",
    "xBGR",
    "RGB",
    "BGR",
    "GBR",
    "I420_10LE",
    "I422_10LE",
    "Y444_10LE",
    "A444_10LE",
    "I420_12LE",
    "I422_12LE",
    "Y444_12LE",
    "P010_10LE",
    "P016_LE",
    "GRAY16_LE",
    "GRAY16_BE",
    "ARGB64",
    "AYUV64",
    "RGBA64_LE",
];

/// `more` is further fields, each after a comma.
pub fn caps(format: &str, width: usize, height: usize, more: &str) -> gst::Caps {
    super::init();
    format!("video/x-raw,format={format},width={width},height={height},framerate=30/1{more}")
        .parse()
        .unwrap()
}

#[derive(Clone, Debug)]
pub struct Picture {
    pub caps: gst::Caps,
    pub info: VideoInfo,
    pub components: Vec<Component>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Component {
    pub width: usize,
    pub height: usize,
    pub codes: Vec<u16>,
}

impl Component {
    pub fn at(&self, x: usize, y: usize) -> u16 {
        self.codes[y * self.width + x]
    }
}

/// How a picture is laid out in a buffer.
#[derive(Clone, Copy, Debug, Default)]
pub struct Packing {
    /// Junk bytes after each row, and before and after each plane.
    pub padding: usize,
    pub separate_memories: bool,
    pub bottom_up: bool,
}

const JUNK: u8 = 0xa5;

impl Picture {
    /// `code` takes a component's number and a sample's column and row.
    pub fn from_fn(caps: &gst::Caps, mut code: impl FnMut(usize, usize, usize) -> u16) -> Self {
        let info = VideoInfo::from_caps(caps).unwrap();
        let components = (0..info.n_components() as u8).map(|index| {
            let (width, height) = (
                info.comp_width(index) as usize,
                info.comp_height(index) as usize,
            );
            let codes = (0..width * height).map(|at| code(index.into(), at % width, at / width));
            Component {
                width,
                height,
                codes: codes.collect(),
            }
        });
        Self {
            caps: caps.clone(),
            components: components.collect(),
            info,
        }
    }

    /// White noise over all codes, in which any wrong tap or weight shows.
    pub fn random(caps: &gst::Caps, seed: u64) -> Self {
        let depth = VideoInfo::from_caps(caps).unwrap().comp_depth(0);
        let mut state = seed;
        Self::from_fn(caps, |_, _, _| {
            state = state
                .wrapping_mul(6364136223846793005)
                .wrapping_add(1442695040888963407);
            (state >> (64 - depth)) as u16
        })
    }

    pub fn from_buffer(caps: &gst::Caps, buffer: &gst::BufferRef) -> Self {
        let info = VideoInfo::from_caps(caps).unwrap();
        let meta = buffer.meta::<VideoMeta>();
        let offsets = meta.as_ref().map_or(info.offset(), |meta| meta.offset());
        let strides = meta.as_ref().map_or(info.stride(), |meta| meta.stride());
        let bytes = buffer.map_readable().unwrap();
        let places: Vec<_> = (0..info.n_components() as usize)
            .map(|index| Place::new(&info, index, offsets, strides))
            .collect();
        Self::from_fn(caps, |index, x, y| places[index].read(&bytes, x, y))
    }

    /// In codes, over all components.
    pub fn mean_difference(&self, other: &Self) -> f64 {
        let [ours, theirs] =
            [self, other].map(|picture| picture.components.iter().flat_map(|plane| &plane.codes));
        let differences = Vec::from_iter(ours.zip(theirs).map(|(a, b)| f64::from(a.abs_diff(*b))));
        differences.iter().sum::<f64>() / differences.len() as f64
    }

    pub fn max_code(&self) -> f64 {
        f64::from((1u32 << self.info.comp_depth(0)) - 1)
    }

    /// In the caps' own layout, with no meta.
    pub fn buffer(&self) -> gst::Buffer {
        gst::Buffer::from_mut_slice(self.pack(
            self.info.size(),
            self.info.offset(),
            self.info.stride(),
        ))
    }

    pub fn packed(&self, packing: Packing) -> gst::Buffer {
        let (mut offsets, mut strides, mut ends) = (vec![], vec![], vec![0]);
        for (plane, stride) in self.info.stride().iter().enumerate() {
            let index = (0..4).find(|&index| self.info.comp_plane(index) as usize == plane);
            let rows = self.components[index.unwrap() as usize].height;
            let stride = *stride as usize + packing.padding;
            let start = ends[plane] + packing.padding;
            ends.push(start + rows * stride);
            offsets.push(
                start
                    + if packing.bottom_up {
                        (rows - 1) * stride
                    } else {
                        0
                    },
            );
            strides.push(stride as i32 * if packing.bottom_up { -1 } else { 1 });
        }
        let bytes = self.pack(*ends.last().unwrap(), &offsets, &strides);
        if !packing.separate_memories {
            ends = vec![0, bytes.len()];
        }
        let mut buffer = gst::Buffer::new();
        let (inner, info) = (buffer.make_mut(), &self.info);
        for ends in ends.windows(2) {
            inner.append_memory(gst::Memory::from_mut_slice(
                bytes[ends[0]..ends[1]].to_vec(),
            ));
        }
        let (width, height) = (info.width(), info.height());
        add_unchecked_meta(inner, info.format(), [width, height], &offsets, &strides);
        buffer
    }

    fn pack(&self, size: usize, offsets: &[usize], strides: &[i32]) -> Vec<u8> {
        let mut bytes = vec![JUNK; size];
        for (index, component) in self.components.iter().enumerate() {
            let place = Place::new(&self.info, index, offsets, strides);
            for (at, code) in component.codes.iter().enumerate() {
                place.write(
                    &mut bytes,
                    at % component.width,
                    at / component.width,
                    *code,
                );
            }
        }
        bytes
    }
}

/// The bindings refuse negative strides and metas that lie, both of which C elements can make.
pub fn add_unchecked_meta(
    buffer: &mut gst::BufferRef,
    format: VideoFormat,
    [width, height]: [u32; 2],
    offsets: &[usize],
    strides: &[i32],
) {
    use glib::translate::IntoGlib;
    let (mut all_offsets, mut all_strides) = ([0; 4], [0; 4]);
    all_offsets[..offsets.len()].copy_from_slice(offsets);
    all_strides[..strides.len()].copy_from_slice(strides);
    // SAFETY: the buffer is writable, and both arrays have the four entries that are read.
    unsafe {
        gst_video::ffi::gst_buffer_add_video_meta_full(
            buffer.as_mut_ptr(),
            VideoFrameFlags::empty().into_glib(),
            format.into_glib(),
            width,
            height,
            offsets.len() as u32,
            &all_offsets,
            &all_strides,
        );
    }
}

/// Where one component's samples are.
struct Place {
    first: usize,
    row_step: isize,
    step: usize,
    wide: bool,
    big_endian: bool,
    shift: u32,
}

impl Place {
    fn new(info: &VideoInfo, index: usize, offsets: &[usize], strides: &[i32]) -> Self {
        let format = info.format_info();
        let plane = format.plane()[index] as usize;
        let wide = format.depth()[index] > 8;
        // GStreamer's table has 1 for the second sample of P010 and P016.
        let within = match info.format() {
            // In version 1.22, it has the places of UYVY for this too.
            VideoFormat::Vyuy => [1, 2, 0][index],
            _ => format.poffset()[index].next_multiple_of(if wide { 2 } else { 1 }),
        };
        Self {
            first: offsets[plane] + within as usize,
            row_step: strides[plane] as isize,
            step: format.pixel_stride()[index] as usize,
            wide,
            big_endian: info.format() == VideoFormat::Gray16Be,
            shift: format.shift()[index],
        }
    }

    fn at(&self, x: usize, y: usize) -> usize {
        (self.first + x * self.step).strict_add_signed(y as isize * self.row_step)
    }

    fn read(&self, bytes: &[u8], x: usize, y: usize) -> u16 {
        let at = self.at(x, y);
        if !self.wide {
            return bytes[at].into();
        }
        let word = u16::from_le_bytes([bytes[at], bytes[at + 1]]);
        let word = if self.big_endian {
            word.swap_bytes()
        } else {
            word
        };
        assert!(word.trailing_zeros() >= self.shift, "unused bits are set");
        word >> self.shift
    }

    fn write(&self, bytes: &mut [u8], x: usize, y: usize, code: u16) {
        let word = if self.big_endian {
            code.swap_bytes()
        } else {
            code << self.shift
        };
        let length = if self.wide { 2 } else { 1 };
        bytes[self.at(x, y)..][..length].copy_from_slice(&word.to_le_bytes()[..length]);
    }
}
