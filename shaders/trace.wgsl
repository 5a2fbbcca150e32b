// Where a sample is read from. Each stage in stages/ takes the trace one step further.
// Nothing here knows a pixel format.

struct Trace {
    // Of the output sample.
    index: vec2f,
    // The point in units, as a sum. The coarse part has so few bits that it is exact.
    coarse: vec2f,
    fine: vec2f,
    // How far the stages have moved the point, in units.
    offset: vec2f,
}

// Whether the sample is traced only to measure the one beside it.
var<private> is_neighbour: bool;
// Set by a stage that has no answer.
var<private> is_undefined: bool;

fn source_position(sample: vec2u) -> vec2f {
    let index = vec2f(sample);
    var trace = Trace(
        index,
        subframe.coarse_origin + subframe.coarse_step * index,
        subframe.fine_origin + subframe.fine_step * index,
        vec2f(0.0),
    );
    run_stages(&trace);
    let unmoved = subframe.unmoved_origin + subframe.unmoved_step * index;
    return unmoved + trace.offset * subframe.samples_per_unit;
}
