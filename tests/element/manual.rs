//! Keeps the reference page equal to the element's own description of itself.

use std::fmt::Write;

use glib::{ParamFlags, ParamSpec};
use gst::prelude::*;

use crate::support::picture::FORMATS;
use crate::support::rig::element;

const PAGE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/element.md");
const MARK: &str = "<!-- `make reference` writes the rest of this page. -->\n";

fn values(spec: &ParamSpec) -> String {
    if !spec.flags().contains(ParamFlags::WRITABLE) {
        "read only".into()
    } else if let Some(spec) = spec.downcast_ref::<glib::ParamSpecDouble>() {
        format!("{} to {}", spec.minimum(), spec.maximum())
    } else if let Some(spec) = spec.downcast_ref::<glib::ParamSpecUInt>() {
        format!("0 to {}", spec.maximum())
    } else if spec.is::<glib::ParamSpecEnum>() {
        format!("[choices](#{})", spec.name())
    } else if spec.is::<glib::ParamSpecBoolean>() {
        "true, false".into()
    } else {
        "text".into()
    }
}

fn default(spec: &ParamSpec) -> String {
    let value = spec.default_value();
    if let Some((_, choice)) = glib::EnumValue::from_value(value) {
        choice.nick().into()
    } else if let Ok(number) = value.get::<f64>() {
        number.to_string()
    } else if let Ok(number @ 0x100..) = value.get::<u32>() {
        format!("{number:#x}")
    } else if value.is::<String>() {
        String::new()
    } else {
        value.serialize().unwrap().into()
    }
}

fn reference() -> Result<String, std::fmt::Error> {
    let filter = element("");
    // It has the filter's properties and a few more.
    let element = gst::ElementFactory::make("screenwarpmix").build().unwrap();
    let mut specs = element.list_properties().to_vec();
    specs.retain(|spec| spec.owner_type() == element.type_());
    for spec in &mut specs {
        *spec = filter.find_property(spec.name()).unwrap_or(spec.clone());
    }
    specs.sort_by_key(ParamSpec::name);

    let mut page = String::from(
        "\n## Properties\n\n| property | default | values | animates | meaning |\n|---|---|---|---|---|\n",
    );
    for spec in &specs {
        let animates = if spec.flags().contains(gst::PARAM_FLAG_CONTROLLABLE) {
            "yes"
        } else {
            ""
        };
        let (name, blurb) = (spec.name(), spec.blurb().unwrap());
        let only = if filter.has_property(name) {
            ""
        } else {
            "In `screenwarpmix` only. "
        };
        writeln!(
            page,
            "| `{name}` | {} | {} | {animates} | {only}{blurb} |",
            default(spec),
            values(spec)
        )?;
    }
    for spec in &specs {
        if let Some((class, _)) = glib::EnumValue::from_value(spec.default_value()) {
            writeln!(page, "\n### {}\n", spec.name())?;
            for choice in class.values() {
                writeln!(page, "- `{}`: {}", choice.nick(), choice.name())?;
            }
        }
    }
    writeln!(page, "\n## Formats\n\n{}", FORMATS.join(", "))?;
    Ok(page)
}

#[test]
fn the_reference_page_is_up_to_date() {
    let page = std::fs::read_to_string(PAGE).unwrap();
    let fresh = [
        page.split_once(MARK).unwrap().0,
        MARK,
        &reference().unwrap(),
    ]
    .concat();
    if std::env::var_os("WRITE_REFERENCE").is_some() {
        std::fs::write(PAGE, fresh).unwrap();
    } else {
        assert!(
            page == fresh,
            "docs/element.md is stale: run `make reference`"
        );
    }
}
