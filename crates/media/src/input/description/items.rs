//! The items of an AVIF or HEIC file: pictures, their parts and their metadata.

use std::fs::File;
use std::io::BufReader;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use mp4_atom::{Atom, Iinf, Iloc, Ipma, Iref, Pitm};

use super::mp4::{BoxReader, Mp4Box, find};

pub struct Items {
    pub file: BoxReader<BufReader<File>>,
    pub main: u32,
    pub all: Vec<Item>,
}

#[derive(Clone)]
pub struct Item {
    pub id: u32,
    pub kind: String,
    pub properties: Vec<Mp4Box>,
    /// The kind of each of its references, and the item that it points at.
    pub references: Vec<(String, u32)>,
    /// The start and the length of each piece of its data.
    extents: Vec<[u64; 2]>,
}

impl Item {
    pub fn targets(&self, kind: &str) -> Vec<u32> {
        let references = self.references.iter().filter(|(other, _)| other == kind);
        references.map(|&(_, target)| target).collect()
    }
}

impl Items {
    pub fn open(path: &Path) -> Option<Self> {
        let mut file = BoxReader(BufReader::new(File::open(path).ok()?));
        let top = file.top();
        let boxes = file.children(find(&top, "meta")?, 4);
        let lists = file.children(find(&boxes, "iprp")?, 0);
        let properties = file.children(find(&lists, "ipco")?, 0);
        let (infos, locations): (Iinf, Iloc) = (file.decode(&boxes)?, file.decode(&boxes)?);
        let (owners, links): (Ipma, Option<Iref>) = (file.decode(&lists)?, file.decode(&boxes));
        let item = |info: &mp4_atom::ItemInfoEntry| {
            let id = info.item_id;
            let location = (locations.item_locations.iter()).find(|entry| entry.item_id == id)?;
            let inner = find(&boxes, "idat").filter(|_| location.construction_method == 1);
            let base =
                (inner.map_or(0, |idat| idat.body.start)).checked_add(location.base_offset)?;
            let extents = location.extents.iter();
            let extents = extents.map(|extent| [base.saturating_add(extent.offset), extent.length]);
            // They count from 1.
            let entries = (owners.item_properties.iter()).filter(|entry| entry.item_id == id);
            let own = (entries.flat_map(|entry| &entry.associations)).filter_map(|association| {
                properties.get(usize::from(association.property_index).checked_sub(1)?)
            });
            let mut references = Vec::new();
            let links = links.iter().flat_map(|all| &all.references);
            for link in links.filter(|reference| reference.from_item_id == id) {
                let kind = link.reference_type.to_string();
                references.extend(link.to_item_ids.iter().map(|&to| (kind.clone(), to)));
            }
            Some(Item {
                id,
                kind: info.item_type?.to_string(),
                properties: own.cloned().collect(),
                references,
                extents: extents.collect(),
            })
        };
        let all = infos.item_infos.iter().filter_map(item).collect();
        let main = file.decode::<Pitm>(&boxes)?.item_id;
        Some(Self { file, main, all })
    }

    pub fn get(&self, id: u32) -> Result<Item> {
        let item = self.all.iter().find(|item| item.id == id);
        item.cloned().context("a part of it is missing")
    }

    /// All of one kind that `item` has.
    pub fn properties<T: Atom>(&mut self, item: &Item) -> Vec<T> {
        let each = item.properties.chunks(1);
        each.filter_map(|property| self.file.decode(property))
            .collect()
    }

    pub fn data(&mut self, item: &Item) -> Result<Vec<u8>> {
        let mut data = Vec::new();
        for &[start, length] in &item.extents {
            let bytes = self.file.bytes(start..start.saturating_add(length));
            ensure!(bytes.len() as u64 == length, "the file is truncated");
            data.extend(bytes);
            ensure!(data.len() < 1 << 30, "a part of it is larger than 1 GiB");
        }
        Ok(data)
    }
}
