//! Kdenlive's XML for an effect or a transition.

use screenwarp_engine::params::Role;

use super::field::{Field, Widget, fields};
use crate::plugin::Plugin;

pub fn description(plugin: &Plugin) -> String {
    let (tag, title) = match plugin.role {
        Role::Filter => ("effect", "Screen Warp"),
        Role::Mix => ("transition", "Screen Warp Mix"),
    };
    let (id, help) = (
        format!("frei0r.{}", plugin.name.to_string_lossy()),
        plugin.help.to_string_lossy(),
    );
    let parameters = String::from_iter(fields(plugin).iter().map(parameter));
    format!(
        r#"<?xml version="1.0"?>
<{tag} tag="{id}" id="{id}">
    <name>{title}</name>
    <description>{help}</description>
    <author>The screenwarp authors</author>
{parameters}</{tag}>
"#
    )
}

fn parameter(field: &Field) -> String {
    let Field {
        name,
        label,
        help,
        initial,
        ..
    } = field;
    let (mut initial, help) = (
        initial.as_str(),
        help.replace('&', "&amp;").replace('<', "&lt;"),
    );
    let kind = match &field.widget {
        Widget::Slider {
            min,
            max,
            decimals,
            unit,
            has_keyframes,
        } => {
            let kind = if *has_keyframes { "animated" } else { "double" };
            format!(
                r#"type="{kind}" min="{min}" max="{max}" decimals="{decimals}" suffix=" {unit}""#
            )
        }
        Widget::Switch => r#"type="bool""#.into(),
        Widget::Color => r#"type="color""#.into(),
        Widget::List(names) => format!(r#"type="list" paramlist="{}""#, names.join(";")),
        Widget::File => r#"type="url""#.into(),
        Widget::Text => {
            // MLT reads a text as keyframes, so it arrives whole only as the quoted value of one.
            initial = "0=&quot;&quot;";
            r#"type="keywords""#.into()
        }
    };
    format!(
        r#"    <parameter {kind} name="{name}" default="{initial}">
        <name>{label}</name>
        <comment>{help}</comment>
    </parameter>
"#
    )
}
