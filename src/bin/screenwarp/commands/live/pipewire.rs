//! Offers the picture as a PipeWire camera.
//!
//! GStreamer's `pipewiresink` would do less well: in PipeWire 0.3.65 it can crash when a reader comes,
//! and it stalls for good once a reader has been killed.

use std::sync::{Arc, Mutex, mpsc};

use anyhow::{Context, Result, anyhow};
use gst_video::VideoInfo;
use pipewire::context::ContextRc;
use pipewire::main_loop::MainLoopRc;
use pipewire::properties::properties;
use pipewire::spa::pod::serialize::PodSerializer;
use pipewire::spa::pod::{Object, Pod, Property, Value};
use pipewire::spa::sys as spa;
use pipewire::spa::utils::{Direction, Fraction, Id, Rectangle};
use pipewire::stream::{Stream, StreamFlags, StreamRc, StreamState};

use super::virtual_camera;

/// That a reader can hold at a time.
const BUFFERS: i32 = 8;

/// The newest frame, until a reader takes it.
type Newest = Arc<Mutex<Option<Vec<u8>>>>;

/// The elements that bring frames to PipeWire.
pub fn open() -> Result<Vec<gst::Element>> {
    let (newest, (notices, receiver)) = (Newest::default(), pipewire::channel::channel());
    let (shared, (connected, connection)) = (newest.clone(), mpsc::channel());
    // PipeWire's objects cannot change their thread. It ends with the daemon, or with the process.
    let thread = std::thread::spawn(move || serve(shared, receiver, &connected));
    if connection.recv().is_err() {
        let cause = thread
            .join()
            .ok()
            .and_then(Result::err)
            .unwrap_or(anyhow!("it has failed"));
        return Err(cause.context("cannot reach PipeWire; is its daemon running?"));
    }
    virtual_camera::chain("PipeWire".into(), move |info, bytes| {
        *newest.lock().unwrap() = Some(bytes.into());
        let sent = notices
            .send(info.clone())
            .ok()
            .filter(|()| !thread.is_finished());
        sent.context("its daemon has ended the connection")
    })
}

/// Each of the `notices` tells of a new frame.
fn serve(
    newest: Newest,
    notices: pipewire::channel::Receiver<VideoInfo>,
    connected: &mpsc::Sender<()>,
) -> Result<()> {
    let main_loop = MainLoopRc::new(None)?;
    let core = ContextRc::new(&main_loop, None)?.connect_rc(None)?;
    let properties = properties! {
        "media.class" => "Video/Source",
        "media.role" => "Camera",
        "node.name" => "screenwarp",
        "node.description" => "screenwarp",
    };
    let stream = StreamRc::new(core, "screenwarp", properties)?;
    connected.send(())?;

    let (listener, ending) = (std::cell::OnceCell::new(), main_loop.clone());
    let _attached = notices.attach(main_loop.loop_(), move |info| {
        let is_offered = listener
            .get_or_init(|| offer(&stream, info, newest.clone()))
            .is_ok();
        match stream.state() {
            // The camera sets the pace of its readers.
            StreamState::Streaming => drop(stream.trigger_process()),
            StreamState::Connecting | StreamState::Paused if is_offered => {}
            _ => ending.quit(),
        }
    });
    main_loop.run();
    Ok(())
}

/// The stream works while the result lives.
fn offer(stream: &Stream, info: VideoInfo, newest: Newest) -> Result<impl Sized + use<>> {
    let (size, stride) = (info.size() as i32, info.stride()[0]);
    let buffers = pod(
        spa::SPA_TYPE_OBJECT_ParamBuffers,
        spa::SPA_PARAM_Buffers,
        [
            (spa::SPA_PARAM_BUFFERS_buffers, Value::Int(BUFFERS)),
            (spa::SPA_PARAM_BUFFERS_blocks, Value::Int(1)),
            (spa::SPA_PARAM_BUFFERS_size, Value::Int(size)),
            (spa::SPA_PARAM_BUFFERS_stride, Value::Int(stride)),
        ],
    )?;
    let header = pod(
        spa::SPA_TYPE_OBJECT_ParamMeta,
        spa::SPA_PARAM_Meta,
        [
            (
                spa::SPA_PARAM_META_type,
                Value::Id(Id(spa::SPA_META_Header)),
            ),
            (
                spa::SPA_PARAM_META_size,
                Value::Int(size_of::<spa::spa_meta_header>() as i32),
            ),
        ],
    )?;
    let listener = (stream.add_local_listener::<()>())
        .param_changed(move |stream, (), id, format| {
            if id == spa::SPA_PARAM_Format && format.is_some() {
                let mut params = Vec::from_iter(
                    [&buffers, &header]
                        .into_iter()
                        .filter_map(|bytes| Pod::from_bytes(bytes)),
                );
                // A failure shows in the stream's state.
                let _ = stream.update_params(&mut params);
            }
        })
        .process(move |stream, ()| {
            newest
                .lock()
                .unwrap()
                .take()
                .inspect(|bytes| send(stream, bytes, stride));
        })
        .register()?;

    let (id, [width, height]) = (
        |number| Value::Id(Id(number)),
        [info.width(), info.height()],
    );
    let [num, denom] = [info.fps().numer(), info.fps().denom()].map(|part| part as u32);
    let format = pod(
        spa::SPA_TYPE_OBJECT_Format,
        spa::SPA_PARAM_EnumFormat,
        [
            (spa::SPA_FORMAT_mediaType, id(spa::SPA_MEDIA_TYPE_video)),
            (spa::SPA_FORMAT_mediaSubtype, id(spa::SPA_MEDIA_SUBTYPE_raw)),
            (spa::SPA_FORMAT_VIDEO_format, id(spa::SPA_VIDEO_FORMAT_YUY2)),
            (
                spa::SPA_FORMAT_VIDEO_size,
                Value::Rectangle(Rectangle { width, height }),
            ),
            (
                spa::SPA_FORMAT_VIDEO_framerate,
                Value::Fraction(Fraction { num, denom }),
            ),
            (
                spa::SPA_FORMAT_VIDEO_colorRange,
                id(spa::SPA_VIDEO_COLOR_RANGE_16_235),
            ),
            (
                spa::SPA_FORMAT_VIDEO_colorMatrix,
                id(spa::SPA_VIDEO_COLOR_MATRIX_BT601),
            ),
        ],
    )?;
    let (format, flags) = (
        Pod::from_bytes(&format).context("a format is too short")?,
        StreamFlags::DRIVER | StreamFlags::MAP_BUFFERS,
    );
    stream.connect(Direction::Output, None, flags, &mut [format])?;
    Ok(listener)
}

/// An object in the form that PipeWire sends.
fn pod<const N: usize>(type_: u32, id: u32, fields: [(u32, Value); N]) -> Result<Vec<u8>> {
    let properties = fields.map(|(key, value)| Property::new(key, value)).into();
    let object = Value::Object(Object {
        type_,
        id,
        properties,
    });
    Ok(
        PodSerializer::serialize(std::io::Cursor::new(Vec::new()), &object)?
            .0
            .into_inner(),
    )
}

/// The frame is dropped if the readers hold every buffer.
fn send(stream: &Stream, bytes: &[u8], stride: i32) {
    // SAFETY: the buffer is ours until it is queued, and PipeWire has mapped its data and its metas with the
    // sizes that they state. The bindings' own buffer cannot write a header.
    unsafe {
        let Some(lent) = stream.dequeue_raw_buffer().as_mut() else {
            return;
        };
        let data = (*lent.buffer).datas.as_ref();
        if let Some(data) =
            data.filter(|data| !data.data.is_null() && data.maxsize as usize >= bytes.len())
        {
            data.data
                .cast::<u8>()
                .copy_from(bytes.as_ptr(), bytes.len());
            *data.chunk = spa::spa_chunk {
                offset: 0,
                size: bytes.len() as u32,
                stride,
                flags: 0,
            };
        }
        let header = spa::spa_buffer_find_meta_data(
            lent.buffer,
            spa::SPA_META_Header,
            size_of::<spa::spa_meta_header>(),
        );
        if let Some(header) = header.cast::<spa::spa_meta_header>().as_mut() {
            // PipeWire's clock is the monotonic one, and it counts nanoseconds.
            header.pts = 1000 * glib::monotonic_time();
        }
        stream.queue_raw_buffer(lent);
    }
}
