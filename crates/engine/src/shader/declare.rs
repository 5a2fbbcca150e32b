//! Structs that are declared once, for both Rust and WGSL.

/// A Rust type whose bytes WGSL reads as `wgsl_name()`.
pub trait Uniform {
    /// WGSL's alignment in a uniform buffer, in bytes.
    const ALIGNMENT: usize;

    fn wgsl_name() -> String;
}

macro_rules! built_in {
    ($($rust:ty => $wgsl:literal),*) => {$(
        impl Uniform for $rust {
            const ALIGNMENT: usize = size_of::<Self>();

            fn wgsl_name() -> String {
                $wgsl.into()
            }
        }
    )*};
}
built_in!(
    f32 => "f32", u32 => "u32", i32 => "i32", [f32; 2] => "vec2f", [u32; 2] => "vec2u", [i32; 2] => "vec2i",
    [f32; 4] => "vec4f"
);

/// Declares a struct, and `wgsl()`, which gives its twin. It does not build unless both have the
/// same layout.
macro_rules! uniform {
    ($(#[$about:meta])* struct $name:ident { $($(#[$note:meta])* $field:ident: $type:ty,)* }) => {
        $(#[$about])*
        #[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
        #[repr(C)]
        pub struct $name {
            $($(#[$note])* pub $field: $type,)*
        }

        impl $name {
            fn wgsl() -> String {
                let fields = [$(format!("{}: {}", stringify!($field), <$type>::wgsl_name())),*];
                format!("struct {} {{ {} }}\n", stringify!($name), fields.join(", "))
            }
        }

        impl<const N: usize> Uniform for [$name; N] {
            const ALIGNMENT: usize = 16;

            fn wgsl_name() -> String {
                format!("array<{}, {N}>", stringify!($name))
            }
        }

        const _: () = {
            $(assert!(std::mem::offset_of!($name, $field) % <$type>::ALIGNMENT == 0);)*
            assert!(size_of::<$name>() % 16 == 0);
        };
    };
}
pub(super) use uniform;
