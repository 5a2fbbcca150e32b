//! The real element in a harness, with a bus to read its messages from.

use gst::prelude::*;

use super::picture::Picture;

pub const CPU: &str = "backend=cpu";
/// `make test-arm` is for the CPU's kernels, and compares NEON with the portable code instead.
pub const GPU: &str = if cfg!(emulated) {
    PORTABLE
} else {
    "backend=gpu"
};
const PORTABLE: &str = "backend=cpu instruction-set=portable";
pub const BACKENDS: [&str; 2] = [CPU, GPU];

/// The GPU, and the CPU with each instruction set. One that the machine lacks gives the next.
#[cfg(target_arch = "x86_64")]
pub const ENGINES: [&str; 5] = [
    GPU,
    CPU,
    "backend=cpu instruction-set=avx2",
    "backend=cpu instruction-set=sse4.2",
    PORTABLE,
];
#[cfg(not(target_arch = "x86_64"))]
pub const ENGINES: [&str; 3] = [GPU, CPU, PORTABLE];

/// `properties` are `name=value`, with spaces between them.
pub fn element(properties: &str) -> gst::Element {
    named_element("screenwarp", properties)
}

pub fn named_element(factory: &str, properties: &str) -> gst::Element {
    super::init();
    let new = || gst::ElementFactory::make(factory).build().unwrap();
    if properties.contains(GPU) {
        // Keeps the shared device open, so that the shaders are compiled once.
        static KEEPER: std::sync::OnceLock<gst::Element> = std::sync::OnceLock::new();
        KEEPER.get_or_init(|| {
            let keeper = new();
            set(&keeper, GPU);
            keeper
                .set_state(gst::State::Paused)
                .expect("there is no GPU adapter");
            keeper
        });
    }
    let element = new();
    set(&element, properties);
    element
}

pub fn set(element: &gst::Element, properties: &str) {
    for pair in properties.split_whitespace() {
        let (name, value) = pair.split_once('=').unwrap();
        element.set_property_from_str(name, value);
    }
}

/// The message of the error with which `element` fails to start.
pub fn start_error(element: &gst::Element) -> String {
    let bus = gst::Bus::new();
    element.set_bus(Some(&bus));
    assert!(element.set_state(gst::State::Paused).is_err());
    element.set_state(gst::State::Null).unwrap();
    faults(&bus).remove(0)
}

/// The errors and warnings so far, each as its kind and its message.
pub fn faults(bus: &gst::Bus) -> Vec<String> {
    let text = |message: gst::Message| match message.view() {
        gst::MessageView::Error(error) => Some(format!("error: {}", error.error())),
        gst::MessageView::Warning(warning) => Some(format!("warning: {}", warning.error())),
        _ => None,
    };
    bus.iter().filter_map(text).collect()
}

/// Waits for a warning that another thread posts, and gives its message.
pub fn next_warning(bus: &gst::Bus) -> Option<String> {
    let message = bus.timed_pop_filtered(seconds(30.0), &[gst::MessageType::Warning])?;
    match message.view() {
        gst::MessageView::Warning(warning) => Some(warning.error().to_string()),
        _ => None,
    }
}

pub fn seconds(seconds: f64) -> gst::ClockTime {
    gst::ClockTime::from_nseconds((seconds * 1e9).round() as u64)
}

pub struct Rig {
    pub harness: gst_check::Harness,
    pub element: gst::Element,
    pub bus: gst::Bus,
    pub caps: gst::Caps,
}

impl Rig {
    pub fn new(properties: &str, caps: &gst::Caps) -> Self {
        Self::around(element(properties), caps)
    }

    pub fn around(element: gst::Element, caps: &gst::Caps) -> Self {
        let mut rig = Self::around_unnegotiated(element);
        rig.harness.set_src_caps(caps.clone());
        rig.caps = caps.clone();
        rig
    }

    pub fn around_unnegotiated(element: gst::Element) -> Self {
        let bus = gst::Bus::new();
        element.set_bus(Some(&bus));
        Self {
            harness: gst_check::Harness::with_element(&element, Some("sink"), Some("src")),
            element,
            bus,
            caps: gst::Caps::new_empty(),
        }
    }

    /// Stands in for downstream in the allocation queries from now on.
    pub fn answer_allocation(
        &self,
        answer: impl Fn(&mut gst::query::Allocation) + Send + Sync + 'static,
    ) {
        let src = self.element.static_pad("src").unwrap();
        src.add_probe(gst::PadProbeType::QUERY_DOWNSTREAM, move |_, info| {
            match info.query_mut().map(|query| query.view_mut()) {
                Some(gst::QueryViewMut::Allocation(query)) => answer(query),
                _ => return gst::PadProbeReturn::Ok,
            }
            gst::PadProbeReturn::Handled
        });
        src.mark_reconfigure();
    }

    pub fn set(&self, properties: &str) {
        set(&self.element, properties);
    }

    pub fn set_caps(&mut self, caps: &gst::Caps) {
        self.caps = caps.clone();
        assert!(self.harness.push_event(gst::event::Caps::new(caps)));
    }

    pub fn set_segment(&mut self, segment: &gst::FormattedSegment<gst::ClockTime>) {
        assert!(self.harness.push_event(gst::event::Segment::new(segment)));
    }

    /// Makes the stream answer that it lasts `duration` seconds.
    pub fn set_duration(&self, duration: f64) {
        let sink = self.element.static_pad("sink").unwrap();
        sink.add_probe(gst::PadProbeType::QUERY_UPSTREAM, move |_, info| {
            match info.query_mut().map(|query| query.view_mut()) {
                Some(gst::QueryViewMut::Duration(query)) => query.set(seconds(duration)),
                _ => return gst::PadProbeReturn::Ok,
            }
            gst::PadProbeReturn::Handled
        });
    }

    pub fn flush(&mut self) {
        assert!(self.harness.push_event(gst::event::FlushStart::new()));
        assert!(self.harness.push_event(gst::event::FlushStop::new(true)));
        self.set_segment(&gst::FormattedSegment::new());
    }

    /// Also shows that the element holds no frame back.
    pub fn pass(&mut self, buffer: gst::Buffer) -> gst::Buffer {
        if let Err(flow) = self.harness.push(buffer) {
            panic!("{flow}: {:?}", faults(&self.bus));
        }
        self.harness.try_pull().unwrap()
    }

    pub fn warp_buffer(&mut self, buffer: gst::Buffer) -> Picture {
        let output = self.pass(buffer);
        Picture::from_buffer(&self.caps, &output)
    }

    pub fn warp(&mut self, picture: &Picture) -> Picture {
        self.warp_at(picture, Some(0.0))
    }

    pub fn warp_at(&mut self, picture: &Picture, pts: Option<f64>) -> Picture {
        let mut buffer = picture.buffer();
        buffer.make_mut().set_pts(pts.map(seconds));
        self.warp_buffer(buffer)
    }

    pub fn active_backend(&self) -> String {
        self.element.property("active-backend")
    }
}
