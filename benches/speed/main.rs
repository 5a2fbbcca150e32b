//! The CPU back end against its peers, and against itself. An argument picks cases by name.

#[path = "../contender.rs"]
mod contender;
mod editors;
#[path = "../../tests/support/frei0r.rs"]
mod frei0r;
mod masks;
mod peers;
#[path = "../race.rs"]
mod race;
#[path = "../../tests/support/mod.rs"]
mod support;

use std::sync::Arc;

use gst::prelude::*;

use contender::{Contender, Video, through};
use peers::{WAVE, geq, has_avx512, ipp, opencv, plain_copy, stock};
use support::rig::Rig;

const ROUNDS: usize = 21;

const STRONG_TWIST: &str = "mode=twist shape=circle rotation=14 edge=mirror";
const EVERYTHING: &str = "interpolation=bicubic rotation=100 edge=mirror noise=1 noise-scale=256";
/// Neighbours squeeze by all amounts, so that every vector takes two long lines of probes.
const STRONG_NOISE: &str =
    "interpolation=bicubic rotation=20 edge=mirror noise=0.03 noise-scale=256";

const ALL_LIGHT: &str = "glow=1 glow-radius=0.005 fringe=1 saturation=2";

fn case(name: &str, contenders: impl FnOnce() -> (Contender, Contender)) {
    let wanted = std::env::args()
        .skip(1)
        .find(|argument| !argument.starts_with('-'));
    if wanted.is_none_or(|wanted| name.contains(&wanted)) {
        let (first, second) = contenders();
        race::race(name, ROUNDS, first, second);
    }
}

fn hd(format: &'static str) -> Video {
    Video {
        format,
        width: 1920,
        height: 1080,
    }
}

/// The angle sweeps through a round's, unless `properties` set a speed.
fn cpu(video: Video, threads: usize, properties: &str) -> Contender {
    let properties = format!("backend=cpu speed=1 n-threads={threads} {properties}");
    through(Rig::new(&properties, &video.caps()).harness, video)
}

fn main() {
    let i420 = hd("I420");
    let backend = Rig::new("backend=cpu", &i420.caps()).active_backend();
    println!(
        "{}, {}, {backend}; 1080p unless named; medians and quartiles",
        processor().unwrap_or("An unknown processor".into()),
        gst::version_string()
    );
    peers(i420);
    settings(i420);
    warps(i420);
    antialiasing();
    blur(i420);
    light(i420);
    masks::run(i420);
    editors::run();
    presets(i420);
    sharing(i420);
    sizes(i420);
}

fn processor() -> Option<String> {
    let facts = std::fs::read_to_string("/proc/cpuinfo").ok()?;
    let fact = |name: &str| {
        let mut pairs = facts.lines().filter_map(|line| line.split_once(':'));
        Some(pairs.find(|pair| pair.0.trim() == name)?.1.trim())
    };
    Some(format!(
        "{} (family {}, model {})",
        fact("model name")?,
        fact("cpu family")?,
        fact("model")?
    ))
}

fn peers(i420: Video) {
    println!("A peer's time over screenwarp's:");
    let cases = [
        ("I420", "bilinear", 1),
        ("I420", "bilinear", 2),
        ("NV12", "bilinear", 1),
        ("NV12", "bilinear", 2),
        ("RGBx", "bilinear", 2),
        ("I420", "bicubic", 2),
        ("I420_10LE", "bilinear", 2),
        ("P010_10LE", "bilinear", 2),
    ];
    for set in ["auto"].into_iter().chain(has_avx512().then_some("avx2")) {
        for (format, interpolation, threads) in cases {
            let (video, name) = (
                hd(format),
                format!("OpenCV, {format} {interpolation}, {threads} thread(s), {set}"),
            );
            case(&name, || {
                let ours = cpu(
                    video,
                    threads,
                    &format!("interpolation={interpolation} instruction-set={set}"),
                );
                (opencv(video, interpolation, threads, set == "avx2"), ours)
            });
        }
    }
    for threads in [1, 2].into_iter().filter(|_| cfg!(target_arch = "x86_64")) {
        case(&format!("IPP, I420 bilinear, {threads} thread(s)"), || {
            (ipp(i420, threads), cpu(i420, threads, ""))
        });
    }
    case("twirl and converters, 1 thread", || {
        (stock(i420, "twirl radius=1", "angle"), cpu(i420, 1, ""))
    });
    case("plain copy, 1 thread", || {
        (plain_copy(i420), cpu(i420, 1, ""))
    });
}

fn settings(i420: Video) {
    println!("A case's time over that of plain I420, on one thread:");
    let folder = tempfile::tempdir().unwrap();
    let map = folder.path().join("map.png");
    let ripple = |at: u32| (128.0 + 100.0 * (f64::from(at) / 20.0).sin()) as u8;
    let pixels = image::RgbImage::from_fn(512, 512, |x, y| [ripple(y), ripple(x), 0].into());
    pixels.save(&map).unwrap();

    for (name, properties) in [
        ("twist", "mode=twist"),
        ("strong swirl, 28 to 32 rad", "rotation=27"),
        ("still, 3 rad", "rotation=3 speed=0"),
        ("noise", "speed=3 noise=0.02"),
        (
            "displacement map",
            &format!("speed=3 displacement-map={}", map.display()),
        ),
        ("edge=mirror", "edge=mirror"),
        ("nearest", "interpolation=nearest"),
        ("SSE4.2", "instruction-set=sse4.2"),
        ("portable code", "instruction-set=portable"),
    ] {
        case(name, || (cpu(i420, 1, properties), cpu(i420, 1, "")));
    }
    for format in ["RGBA", "YUY2"] {
        case(format, || (cpu(hd(format), 1, ""), cpu(i420, 1, "")));
    }

    println!("Others:");
    case("swirl of radius 0.05 over a plain copy", || {
        (cpu(i420, 1, "mode=swirl radius=0.05"), plain_copy(i420))
    });
}

fn warps(i420: Video) {
    let warped = |properties: &str| cpu(i420, 1, &format!("speed=0 phase-speed=0.17 {properties}"));
    println!("A warp's time over that of a plain swirl, on one thread:");
    let class =
        glib::EnumClass::with_type(support::rig::element("").property_type("warp").unwrap())
            .unwrap();
    for name in class.values()[1..].iter().map(glib::EnumValue::nick) {
        let properties = format!("warp={name}");
        case(&properties, || (warped(&properties), cpu(i420, 1, "")));
    }
    case("warp=bulge of radius 0.05 over a plain copy", || {
        (warped("warp=bulge radius=0.05"), plain_copy(i420))
    });

    println!("A stock element's time between converters over the warp's, on one thread:");
    for (name, element, animated) in [
        ("bulge", "bulge", "zoom"),
        ("pinch", "pinch", "intensity"),
        ("sphere", "sphere", "refraction"),
        ("ripple", "waterripple", "phase"),
        ("kaleidoscope", "kaleidoscope", "angle"),
        ("tunnel", "tunnel", "radius"),
        ("stretch", "stretch", "intensity"),
        ("square", "square", "zoom"),
        ("polar", "circle", "angle"),
        ("frost", "diffuse", "scale"),
    ] {
        case(&format!("{element} over warp={name}"), || {
            (
                stock(i420, element, animated),
                warped(&format!("warp={name}")),
            )
        });
    }
    case("geq over the same formula", || {
        (geq(), warped(&format!("formula={WAVE}")))
    });
}

fn antialiasing() {
    println!("With antialias, over a plain frame of the same format, on one thread:");
    for (name, format, properties) in [
        ("3 rad", "I420", "rotation=3"),
        ("a strong twist", "I420", STRONG_TWIST),
        ("30 rad", "I420", "rotation=30"),
        ("100 rad", "I420", "rotation=100"),
        ("zoom=0.01", "I420", "rotation=3 zoom=0.01 edge=mirror"),
        ("strong noise", "I420", STRONG_NOISE),
        ("every stage at its most", "I420", EVERYTHING),
        ("strong noise", "RGBA64_LE", STRONG_NOISE),
        ("every stage at its most", "RGBA64_LE", EVERYTHING),
    ] {
        let properties = format!("antialias=true speed=0 {properties}");
        case(&format!("antialias, {name}, {format}"), || {
            (cpu(hd(format), 1, &properties), cpu(hd(format), 1, ""))
        });
    }
}

fn blur(i420: Video) {
    println!("With blur, over a plain frame, on one thread:");
    for (name, properties) in [
        ("shutter=0.5", "shutter=0.5".into()),
        ("streak=1 zoom=1.06", "speed=0 streak=1 zoom=1.06".into()),
        (
            "both, with antialias",
            "shutter=0.5 streak=0.2 antialias=true".into(),
        ),
        (
            "both, with antialias, at 100 rad",
            "speed=0.1 rotation=100 edge=mirror shutter=0.1 streak=0.001 antialias=true".into(),
        ),
        (
            "short, with strong noise",
            format!("speed=0 shutter=0.01 streak=0.001 {STRONG_NOISE}"),
        ),
        (
            "the same with antialias",
            format!("speed=0 streak=0.001 antialias=true {STRONG_NOISE}"),
        ),
        (
            "every stage at its most",
            format!("shutter=8 streak=1 antialias=true {EVERYTHING}"),
        ),
        (
            "both, with a sphere",
            "rotation=20 edge=mirror shutter=0.01 streak=0.002 warp=sphere radius=4".into(),
        ),
        (
            "one kind, with the dearest warp and noise",
            format!("speed=0 streak=0.002 warp=kaleidoscope {STRONG_NOISE} interpolation=bilinear"),
        ),
        (
            "the dearest warp with noise",
            format!(
                "speed=0 shutter=0.01 streak=0.002 warp=kaleidoscope {STRONG_NOISE} interpolation=bilinear"
            ),
        ),
        (
            "the dearest warp with noise and bicubic",
            format!("speed=0 shutter=0.01 streak=0.002 warp=kaleidoscope {STRONG_NOISE}"),
        ),
    ] {
        case(&format!("blur, {name}"), || {
            (cpu(i420, 1, &properties), cpu(i420, 1, ""))
        });
    }
}

fn light(i420: Video) {
    println!("With light, over a plain frame, on one thread:");
    // Every pixel has the longest smears that are drawn at the full resolution.
    let smeared = "speed=0 formula=p+vec2f(0.0026*(1+0.6*sin(60*t)),0) shutter=1 streak=1";
    for (name, properties) in [
        ("glow", "glow=0.5".into()),
        ("the smallest glow", "glow=0.5 glow-radius=0.005".into()),
        ("the largest glow", "glow=0.5 glow-radius=0.2".into()),
        ("fringe", "fringe=0.2".into()),
        ("saturation", "saturation=2".into()),
        (
            "every stage at its most",
            format!("{ALL_LIGHT} shutter=8 streak=1 antialias=true {EVERYTHING}"),
        ),
        (
            "both blurs, with antialias, at 100 rad",
            format!(
                "{ALL_LIGHT} speed=0.1 rotation=100 edge=mirror shutter=0.1 streak=0.001 antialias=true"
            ),
        ),
        (
            "the dearest warp with noise and bicubic",
            format!(
                "{ALL_LIGHT} speed=0 shutter=0.01 streak=0.002 warp=kaleidoscope {STRONG_NOISE}"
            ),
        ),
        (
            "the same with antialias",
            format!(
                "{ALL_LIGHT} speed=0 shutter=0.01 streak=0.002 warp=kaleidoscope antialias=true {STRONG_NOISE}"
            ),
        ),
        (
            "both blurs of 8 px, with bicubic",
            format!("{ALL_LIGHT} {smeared} interpolation=bicubic"),
        ),
    ] {
        case(&format!("light, {name}"), || {
            (cpu(i420, 1, &properties), cpu(i420, 1, ""))
        });
    }
}

/// Each round takes five frames from the first 1.5 s of a clip that lasts no longer.
fn opening(video: Video, threads: usize, properties: &str) -> Contender {
    let properties = format!("backend=cpu n-threads={threads} {properties}");
    let (mut rig, buffer) = (Rig::new(&properties, &video.caps()), video.buffer());
    rig.set_duration(1.5);
    contender::per_frame(move |angle| {
        let mut frame = buffer.copy();
        frame
            .make_mut()
            .set_pts(support::rig::seconds(0.3 * (angle - 0.5)));
        rig.pass(frame);
    })
}

fn presets(i420: Video) {
    let presets = support::rig::element("")
        .dynamic_cast::<gst::Preset>()
        .unwrap();
    let names = presets.preset_names().into_iter();
    let shipped =
        Vec::from_iter(names.map(|name| (format!("preset {name}"), format!("preset={name}"))));
    let old = ["daydream", "memory", "teleport", "dizzy"].map(|name| {
        (
            format!("old {name}"),
            support::changelog::old_look(name).join(" "),
        )
    });
    println!("A preset's time over that of OpenCV's plain remap, on as many threads:");
    for threads in [1, 2] {
        for (name, properties) in shipped.iter().chain(&old) {
            case(&format!("{name}, {threads} thread(s)"), || {
                (
                    opening(i420, threads, properties),
                    opencv(i420, "bilinear", threads, false),
                )
            });
        }
    }
    println!("A preset's time on one thread over that on two:");
    for (name, properties) in &shipped {
        case(&format!("one thread over two, {name}"), || {
            (opening(i420, 1, properties), opening(i420, 2, properties))
        });
    }
}

/// A light element beside a busy one in another pipeline.
fn sharing(i420: Video) {
    println!("720p on every core over the same on one thread, beside 1080p on every core:");
    let light = Video {
        width: 1280,
        height: 720,
        ..i420
    };
    for (name, properties) in [
        ("a strong twist", STRONG_TWIST),
        ("the heaviest settings", EVERYTHING),
    ] {
        case(&format!("beside {name}"), || {
            let (mut first, alive) = (cpu(light, 0, ""), Arc::new(()));
            let is_wanted = Arc::downgrade(&alive);
            std::thread::spawn(move || {
                let mut load = cpu(i420, 0, &format!("antialias=true speed=0 {properties}"));
                while is_wanted.strong_count() > 0 {
                    load();
                }
            });
            let first = move || {
                let _alive = &alive;
                first()
            };
            (Box::new(first), cpu(light, 1, ""))
        });
    }
}

fn sizes(i420: Video) {
    let sized = |width, height| Video {
        width,
        height,
        ..i420
    };
    for (name, scale) in [("4K", 2), ("8K", 4)] {
        case(&format!("{name} over 1080p, for as many pixels"), || {
            let mut large = cpu(sized(1920 * scale, 1080 * scale), 1, "");
            (
                Box::new(move || large() / (scale * scale) as f64),
                cpu(i420, 1, ""),
            )
        });
    }
    for video in [i420, sized(640, 360), sized(320, 240)] {
        case(
            &format!("one thread over two, {}x{}", video.width, video.height),
            || (cpu(video, 1, ""), cpu(video, 2, "")),
        );
    }
}
