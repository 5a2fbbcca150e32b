// The entry point of the fragment pass, for 8-bit RGBA in a normalised texture.

@group(0) @binding(0) var<uniform> uniforms: Uniforms;
@group(0) @binding(1) var source: texture_2d<f32>;
@group(0) @binding(2) var displacement_map: texture_2d<u32>;

@fragment
fn main(@builtin(position) position: vec4f) -> @location(0) vec4f {
    prepare();
    return floor(shade(vec2u(position.xy)) + 0.5) * (1.0 / 255.0);
}

fn load(texel: vec2i) -> vec4f {
    return textureLoad(source, texel, 0) * 255.0;
}
