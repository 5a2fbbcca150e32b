// What a fragment pass reads. Its source is 8-bit RGBA in a normalised texture.

@group(0) @binding(0) var<uniform> uniforms: Uniforms;
@group(0) @binding(1) var source: texture_2d<f32>;
@group(0) @binding(2) var map_words: texture_2d<u32>;
@group(0) @binding(3) var floats: texture_2d<u32>;
@group(0) @binding(4) var mask_words: texture_2d<u32>;

fn load(texel: vec2i) -> vec4f {
    return textureLoad(source, texel, 0) * 255.0;
}

fn load_luma_grid(texel: vec2i) -> vec4f {
    return load(texel);
}

fn load_chroma_grid(texel: vec2i) -> vec4f {
    return vec4f();
}
