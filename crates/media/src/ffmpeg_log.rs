//! FFmpeg's error codes say little. The cause is in its log, which is caught here.

use std::cell::RefCell;
use std::ffi::{CStr, c_char, c_int, c_void};

use anyhow::{Result, anyhow};
use ffmpeg::ffi;

#[cfg(all(target_arch = "x86_64", unix))]
type Arguments = *mut ffi::__va_list_tag;
#[cfg(not(all(target_arch = "x86_64", unix)))]
type Arguments = ffi::va_list;

/// What FFmpeg has logged as errors on one thread.
#[derive(Default)]
pub struct LogErrors {
    first: Option<String>,
    /// Whether any came from a muxer or demuxer.
    pub are_of_container: bool,
}

thread_local! {
    static ERRORS: RefCell<LogErrors> = RefCell::default();
}

pub fn init() -> Result<()> {
    // SAFETY: the callback can run on any thread.
    unsafe { ffi::av_log_set_callback(Some(note)) };
    Ok(ffmpeg::init()?)
}

unsafe extern "C" fn note(
    owner: *mut c_void,
    level: c_int,
    format: *const c_char,
    rest: Arguments,
) {
    if level > ffi::AV_LOG_ERROR {
        return;
    }
    let (mut line, mut has_prefix) = ([0; 256], 0);
    // SAFETY: the arguments are FFmpeg's own, and `owner` is null or starts with a class.
    let (text, class) = unsafe {
        let size = line.len() as c_int;
        ffi::av_log_format_line2(
            owner,
            level,
            format,
            rest,
            line.as_mut_ptr(),
            size,
            &mut has_prefix,
        );
        (
            CStr::from_ptr(line.as_ptr()),
            owner.cast::<*const ffi::AVClass>().as_ref().copied(),
        )
    };
    // It fails only while the thread ends.
    let _ = ERRORS.try_with(|errors| {
        let mut errors = errors.borrow_mut();
        errors
            .first
            .get_or_insert_with(|| text.to_string_lossy().trim().into());
        // SAFETY: it takes nothing, and returns a constant.
        errors.are_of_container |= class == Some(unsafe { ffi::avformat_get_class() });
    });
}

/// Returns the errors since the last call.
pub fn take() -> LogErrors {
    ERRORS.take()
}

/// Runs calls of FFmpeg, and gives their failure its cause.
pub fn explained<T>(calls: impl FnOnce() -> Result<T, ffmpeg::Error>) -> Result<T> {
    take();
    calls().map_err(|error| match (error, take().first) {
        (ffmpeg::Error::Exit, _) => anyhow!("interrupted"),
        (ffmpeg::Error::Other { errno }, _) if errno != ffmpeg::error::EINVAL => anyhow!(error),
        (_, Some(cause)) => anyhow!(cause),
        _ => anyhow!(error),
    })
}

/// For functions that return a negative code when they fail.
pub fn check(code: c_int) -> Result<c_int, ffmpeg::Error> {
    if code < 0 { Err(code.into()) } else { Ok(code) }
}

/// Whether a codec or a filter gave something, rather than asking for more or ending.
pub fn received(result: Result<(), ffmpeg::Error>) -> Result<bool, ffmpeg::Error> {
    use ffmpeg::Error::{Eof, Other};
    match result {
        Err(
            Eof
            | Other {
                errno: ffmpeg::error::EAGAIN,
            },
        ) => Ok(false),
        result => result.map(|()| true),
    }
}
