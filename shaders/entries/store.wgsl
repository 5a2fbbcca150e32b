// The entry point of a compute pass that draws codes: rounds values, and packs them into the planes.
// In each of its rows, an invocation does the fewest texels that fill whole words,
// so no two share a word.

// For each view, the texels so far.
alias Words = array<vec3u, VIEWS>;

@compute @workgroup_size(WORKGROUP.x, WORKGROUP.y)
fn main(@builtin(global_invocation_id) id: vec3u) {
    prepare();
    let first = id.xy * vec2u(TEXELS, ROWS) + vec2u(0u, uniforms.first_row);
    let row_words = uniforms.row_words;
    let end = select(0u, min(first.y + ROWS, uniforms.size.y), first.x < uniforms.size.x);
    if ROWS > 1u {
        for (var y = first.y; y < end; y++) {
            write(shade_words(vec2u(first.x, y)), y * row_words + id.x * WORDS);
        }
    } else if first.y < end {
        write(shade_words(first), first.y * row_words + id.x * WORDS);
    }
}

fn shade_words(first: vec2u) -> Words {
    var words = Words();
    if TEXELS == 1u {
        collect(&words, rounded(shade(first)));
    } else {
        // Counted from a variable, so that no compiler unrolls all of `shade`.
        for (var x = first.x; x < first.x + TEXELS; x++) {
            collect(&words, rounded(shade(vec2u(x, first.y))));
        }
    }
    return words;
}

fn rounded(values: vec4f) -> vec4u {
    let codes = vec4i(values * (1.0 / f32(1u << SHIFT)) + 0.5);
    return in_stored_order(vec4u(clamp(codes, vec4i(0), vec4i(MAX_CODE))) << vec4u(SHIFT));
}

// Shifts a texel in at the far end of `words`.
fn append(words: vec3u, channels: vec4u) -> vec3u {
    let bytes = channels.x | (channels.y << 8u) | (channels.z << 16u) | (channels.w << 24u);
    let texel = select(vec2u(bytes, 0u), channels.xz | (channels.yw << vec2u(16u)), SAMPLE_BITS == 16u);
    if TEXELS == 1u {
        return vec3u(texel, 0u);
    }
    const BITS = TEXEL_BITS % 32u;
    let later = select(vec3u(texel.x), vec3u(words.yz, texel.x), WORDS == 3u);
    return (words >> vec3u(BITS)) | (later << vec3u((32u - BITS) % 32u));
}
