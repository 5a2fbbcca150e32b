//! Feeds a v4l2loopback device, which other programs open as a camera.
//!
//! `v4l2sink` would pad each frame to whole pages, which FFmpeg and others refuse to read.

use std::fs::File;
use std::io::Write;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use gst_video::VideoInfo;

use super::virtual_camera;

/// From the kernel's `videodev2.h`.
const VIDIOC_QUERYCAP: u32 = 0;
const VIDIOC_S_FMT: u32 = 5;
const VIDIOC_STREAMON: u32 = 18;
const VIDIOC_S_PARM: u32 = 22;
const CAP_VIDEO_OUTPUT: u32 = 2;
const BUF_TYPE_VIDEO_OUTPUT: u32 = 2;
const FIELD_NONE: u32 = 1;
const COLORSPACE_SRGB: u32 = 8;
/// In `v4l2_format`, the words before a union that is aligned as a pointer is.
const FORMAT_START: usize = size_of::<usize>() / 4;

/// The elements that bring frames to the device.
pub fn open(path: &Path) -> Result<Vec<gst::Element>> {
    let name = path.display().to_string();
    ensure!(
        path.exists(),
        "{name} does not exist; `modprobe v4l2loopback` makes such a device"
    );
    let mut device = File::options()
        .read(true)
        .write(true)
        .open(path)
        .with_context(|| format!("cannot open {name}"))?;
    // The capabilities follow three names and a version.
    let capabilities = ioctl(&device, VIDIOC_QUERYCAP, [0; 26]).map_or(0, |answer| answer[21]);
    ensure!(
        capabilities & CAP_VIDEO_OUTPUT != 0,
        "{name} is not a v4l2loopback device, or another program is feeding it"
    );

    let mut is_set_up = false;
    virtual_camera::chain(name, move |info, bytes| {
        if !std::mem::replace(&mut is_set_up, true) {
            set_format(&device, info)?;
        }
        Ok(device.write_all(bytes)?)
    })
}

fn set_format(device: &File, info: &VideoInfo) -> Result<()> {
    let picture = [
        info.width(),
        info.height(),
        u32::from_le_bytes(*b"YUYV"),
        FIELD_NONE,
        2 * info.width(),
        info.size() as u32,
        COLORSPACE_SRGB,
    ];
    let mut format = [0; FORMAT_START + 50];
    format[0] = BUF_TYPE_VIDEO_OUTPUT;
    format[FORMAT_START..][..picture.len()].copy_from_slice(&picture);
    let taken = &ioctl(device, VIDIOC_S_FMT, format)?[FORMAT_START..];
    ensure!(
        taken[..3] == picture[..3],
        "it takes {}x{} in its own format, and not {}x{} in YUY2; close the programs that use it",
        taken[0],
        taken[1],
        picture[0],
        picture[1]
    );
    let mut parameters = [0; 51];
    let [frames, seconds] = [info.fps().numer(), info.fps().denom()].map(|part| part as u32);
    parameters[..5].copy_from_slice(&[BUF_TYPE_VIDEO_OUTPUT, 0, 0, seconds, frames]);
    if frames > 0 {
        ioctl(device, VIDIOC_S_PARM, parameters)?;
    }
    // Without this, version 0.12 would take no other writer after us. Later ones refuse it, and do not need it.
    let _ = ioctl(device, VIDIOC_STREAMON, [BUF_TYPE_VIDEO_OUTPUT]);
    Ok(())
}

/// `words` are the struct that the request takes, and the result is that struct afterwards.
#[cfg(target_os = "linux")]
fn ioctl<const N: usize>(device: &File, number: u32, mut words: [u32; N]) -> Result<[u32; N]> {
    let request = match number {
        VIDIOC_QUERYCAP => libc::_IOR::<[u32; N]>(b'V'.into(), number),
        VIDIOC_STREAMON => libc::_IOW::<[u32; N]>(b'V'.into(), number),
        _ => libc::_IOWR::<[u32; N]>(b'V'.into(), number),
    };
    // SAFETY: the request has the size of `words`, and none of these structs holds a pointer.
    let status = unsafe {
        libc::ioctl(
            std::os::fd::AsRawFd::as_raw_fd(device),
            request,
            &raw mut words,
        )
    };
    ensure!(status == 0, std::io::Error::last_os_error());
    Ok(words)
}

#[cfg(not(target_os = "linux"))]
fn ioctl<const N: usize>(_: &File, _: u32, _: [u32; N]) -> Result<[u32; N]> {
    anyhow::bail!("only Linux has V4L2")
}
