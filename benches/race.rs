//! Times two contenders by turns, so that the machine's changing load hits both alike.

/// Prints each side's median time, and the median and quartiles of `first` over `second`.
///
/// A contender does some work when called, and returns the seconds to be compared. The result is
/// the median of `first`.
pub fn race(
    name: &str,
    rounds: usize,
    mut first: impl FnMut() -> f64,
    mut second: impl FnMut() -> f64,
) -> f64 {
    let _warm_up = (first(), second());
    let times: Vec<_> = (0..rounds).map(|_| (first(), second())).collect();
    let quartiles = |value: fn(&(f64, f64)) -> f64| {
        let mut values: Vec<_> = times.iter().map(value).collect();
        values.sort_by(f64::total_cmp);
        [1, 2, 3].map(|quarter| values[values.len() * quarter / 4])
    };
    let first = quartiles(|times| times.0)[1] * 1e3;
    let second = quartiles(|times| times.1)[1] * 1e3;
    let [low, ratio, high] = quartiles(|times| times.0 / times.1);
    println!(
        "  {name:<48} {first:8.2} ms / {second:7.2} ms = {ratio:5.2}x  ({low:.2} to {high:.2})"
    );
    first / 1e3
}
