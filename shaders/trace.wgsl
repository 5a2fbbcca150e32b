// Where a sample is read from. Each stage in stages/ takes the trace one step further.
// Nothing here knows a pixel format.

struct Trace {
    term: u32,
    // Of the output sample.
    index: vec2f,
    // The point in units, as a sum. The coarse part has so few bits that it is exact.
    coarse: vec2f,
    fine: vec2f,
    // How far the stages have moved the point, in units.
    push: vec2f,
}

fn source_position(term: u32, sample: vec2u) -> vec2f {
    let index = vec2f(sample);
    var trace = Trace(
        term,
        index,
        job.terms[term].coarse_origin + job.terms[term].coarse_step * index,
        job.terms[term].fine_origin + job.terms[term].fine_step * index,
        vec2f(0.0),
    );
    run_stages(&trace);
    let unmoved = job.terms[term].unmoved_origin + job.terms[term].unmoved_step * index;
    return unmoved + trace.push * job.terms[term].samples_per_unit;
}
