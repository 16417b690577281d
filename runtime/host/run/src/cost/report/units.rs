//! Figures for people to read.

use std::collections::BTreeMap;

/// With commas between thousands.
pub fn count(count: u64) -> String {
    if count < 1000 { count.to_string() } else { format!("{},{:03}", self::count(count / 1000), count % 1000) }
}

pub fn bytes(bytes: u64) -> String {
    if bytes < 1000 {
        format!("{bytes} B")
    } else {
        scaled(bytes as f64, &[(1e12, "TB"), (1e9, "GB"), (1e6, "MB"), (1e3, "kB")])
    }
}

pub fn seconds(seconds: f64) -> String {
    scaled(seconds, &[(3600.0, "h"), (1.0, "s"), (1e-3, "ms")])
}

pub fn material(items: &BTreeMap<&str, u64>) -> String {
    let each: Vec<String> = items.iter().map(|(name, &items)| format!("{} {name}", count(items))).collect();
    if each.is_empty() { "none".into() } else { each.join(", ") }
}

/// In the first unit that the value reaches, or else the last.
fn scaled(value: f64, units: &[(f64, &str)]) -> String {
    let (size, name) = units.iter().find(|unit| value >= unit.0).unwrap_or(&units[units.len() - 1]);
    let decimals = usize::from(value / size < 100.0);
    format!("{:.decimals$} {name}", value / size)
}
