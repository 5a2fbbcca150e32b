//! Shotcut's QML for the filter. Shotcut takes no transitions from plugins.

use serde_json::{Value, json};

use super::field::{Field, Widget, fields};
use crate::plugin::FILTER;

pub fn metadata() -> String {
    let parameters = fields(&FILTER).into_iter().filter_map(|Field { name, label, widget, .. }| match widget {
        Widget::Slider { min, max, has_keyframes: true, .. } => Some(format!(
            r#"            Parameter {{ name: "{label}"; property: "{name}"; isCurve: true; minimum: {min}; maximum: {max} }}"#
        )),
        _ => None,
    });
    let parameters = Vec::from_iter(parameters).join(",\n");
    format!(
        r#"import QtQuick 2.0
import org.shotcut.qml 1.0

Metadata {{
    type: Metadata.Filter
    name: "Screen Warp"
    objectName: "screenwarp"
    mlt_service: "frei0r.screenwarp"
    qml: "ui.qml"

    keyframes {{
        allowAnimateIn: false
        allowAnimateOut: false
        parameters: [
{parameters}
        ]
    }}
}}
"#
    )
}

pub fn panel() -> String {
    let rows = fields(&FILTER).into_iter().map(|field| {
        let mut row = match field.widget {
            Widget::Slider { min, max, decimals, unit, has_keyframes } => json!({
                "kind": "slider", "min": min, "max": max, "decimals": decimals, "unit": unit, "hasKeyframes": has_keyframes,
            }),
            Widget::Switch => json!({"kind": "switch"}),
            Widget::Color => json!({"kind": "color"}),
            Widget::List(choices) => json!({"kind": "list", "choices": choices}),
            Widget::File => json!({"kind": "file"}),
            Widget::Text => json!({"kind": "text"}),
        };
        for (key, text) in [("name", field.name), ("label", field.label), ("help", field.help), ("group", field.group.into()), ("initial", field.initial)] {
            row[key] = text.into();
        }
        row
    });
    include_str!("shotcut.qml").replace(
        "fields: []",
        &format!("fields: {:#}", Value::from_iter(rows)),
    )
}
