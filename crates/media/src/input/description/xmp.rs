//! Takes out of XMP data what does not hold for a warped picture.

use anyhow::Result;
use quick_xml::events::{BytesStart, Event};
use quick_xml::name::{LocalName, ResolveResult};
use quick_xml::{NsReader, Writer};

use crate::features::{Handling, Inventory, Place};

/// The table lists the properties that go, and all others stay.
pub fn filter(xmp: &[u8], inventory: &Inventory) -> Result<Vec<u8>> {
    let mut reader = NsReader::from_str(str::from_utf8(xmp)?.trim_end_matches('\0'));
    let mut writer = Writer::new(Vec::new());
    let stays = |id: String| matches!(Place::Xmp.with(id).handling(), Handling::Unknown);
    let property_stays = |(namespace, name): (ResolveResult, LocalName)| {
        let ResolveResult::Bound(namespace) = namespace else {
            return true;
        };
        let id = [namespace.0, name.into_inner()].concat();
        let stays = stays(id.clone());
        inventory.add((!stays).then(|| Place::Xmp.with(id)));
        stays
    };
    loop {
        let (old, has_children) = match reader.read_event()? {
            Event::Eof => return Ok(writer.into_inner()),
            Event::Start(old) => (old, true),
            Event::Empty(old) => (old, false),
            other => {
                writer.write_event(other)?;
                continue;
            }
        };
        if !property_stays(reader.resolver().resolve_element(old.name())) {
            if has_children {
                reader.read_to_end(old.name())?;
            }
            continue;
        }
        let mut new = BytesStart::new(old.name().0);
        for attribute in old.attributes().collect::<Result<Vec<_>, _>>()? {
            let is_kept = match attribute.key.as_namespace_binding() {
                Some(_) => stays(attribute.value.to_string()),
                None => property_stays(reader.resolver().resolve_attribute(attribute.key)),
            };
            new.extend_attributes(is_kept.then_some(attribute));
        }
        writer.write_event(if has_children {
            Event::Start(new)
        } else {
            Event::Empty(new)
        })?;
    }
}
