//! The CPU back end against its peers, and against itself. An argument picks cases by name.

#[path = "../contender.rs"]
mod contender;
mod peers;
#[path = "../race.rs"]
mod race;
#[path = "../../tests/support/mod.rs"]
mod support;

use contender::{Contender, Video, through};
use peers::{opencv, plain_copy, stock_twirl};
use support::rig::Rig;

const ROUNDS: usize = 21;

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
        "{}, {backend}; 1080p unless named; medians and quartiles",
        gst::version_string()
    );
    peers(i420);
    settings(i420);
    sizes(i420);
}

fn peers(i420: Video) {
    println!("A peer's time over screenwarp's:");
    for (format, interpolation, threads) in [
        ("I420", "bilinear", 1),
        ("I420", "bilinear", 2),
        ("NV12", "bilinear", 1),
        ("NV12", "bilinear", 2),
        ("RGBx", "bilinear", 2),
        ("I420", "bicubic", 2),
        ("I420_10LE", "bilinear", 2),
        ("P010_10LE", "bilinear", 2),
    ] {
        let video = hd(format);
        case(
            &format!("OpenCV, {format} {interpolation}, {threads} thread(s)"),
            || {
                let ours = cpu(video, threads, &format!("interpolation={interpolation}"));
                (opencv(video, interpolation, threads, false), ours)
            },
        );
    }
    case("OpenCV, I420 bilinear, 1 thread, both AVX2", || {
        (
            opencv(i420, "bilinear", 1, true),
            cpu(i420, 1, "instruction-set=avx2"),
        )
    });
    case("twirl and converters, 1 thread", || {
        (stock_twirl(i420), cpu(i420, 1, ""))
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
        ("noise", "noise=0.02"),
        (
            "displacement map",
            &format!("displacement-map={}", map.display()),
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
    case("antialias on over off, 3 rad", || {
        let still = "rotation=3 speed=0";
        (
            cpu(i420, 1, &format!("{still} antialias=true")),
            cpu(i420, 1, still),
        )
    });
    case("swirl of radius 0.05 over a plain copy", || {
        (cpu(i420, 1, "mode=swirl radius=0.05"), plain_copy(i420))
    });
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
