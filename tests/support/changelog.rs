//! What the changelog tells users to type.

/// The values that it gives for a built-in preset's look in release 0.1, each as `name=value`.
pub fn old_look(preset: &str) -> Vec<String> {
    let text = include_str!("../../CHANGELOG.md").replace("\\\n", "");
    let start = format!("screenwarp presets save old-{preset} ");
    let flags = text.lines().find_map(|line| line.strip_prefix(&start));
    let flags = flags
        .expect("the changelog has the preset")
        .split_whitespace();
    flags.map(|flag| flag[2..].replace('"', "")).collect()
}
