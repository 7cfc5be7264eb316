//! bbolt, the B+tree under etcd's backend, read from its root and no further than needed.
//!
//! Freed pages keep old members, so the file is never scanned.

use std::collections::BTreeSet;

use super::files::{ATTEMPTS, File, IS_BEING_WRITTEN};
use crate::{Error, Record, Result};

const MAGIC: u32 = 0xED0C_DAED;
const FORMAT_VERSION: u32 = 2;
/// The size of a page's header, of each of its elements, and of a bucket's header.
const HEADER: usize = 16;
const META_END: usize = 80;
const PAGE_SIZES: std::ops::RangeInclusive<u64> = 512..=1 << 20;

const BRANCH: u16 = 1;
const LEAF: u16 = 2;
const IS_BUCKET: u32 = 1;

/// The most that pages and the records made of them may take, together.
const BUDGET: u64 = 32 << 20;
/// What a record costs beyond its key and value.
const RECORD_OVERHEAD: u64 = 160;

pub(super) fn is_bolt(leading: &[u8]) -> bool {
    u32_at(leading, HEADER).is_some_and(|magic| magic == MAGIC || magic == MAGIC.swap_bytes())
}

pub(super) struct Bolt<'a, 'f> {
    file: &'a mut File<'f>,
    meta: Meta,
    /// Whether only one of the two meta pages is sound, so that the last transaction may be lost.
    pub(super) lost_a_meta_page: bool,
    /// The root's items, which name the buckets.
    top_level: Vec<Item>,
    visited: BTreeSet<u64>,
    budget: u64,
}

#[derive(Clone, Copy, PartialEq)]
struct Meta {
    page_size: u64,
    root: u64,
    pages: u64,
    transaction: u64,
}

impl Meta {
    fn parse(page: &[u8]) -> Option<Self> {
        let fnv1a = |hash: u64, &byte: &u8| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
        let checksum = page.get(HEADER..72)?.iter().fold(0xcbf2_9ce4_8422_2325, fnv1a);
        let page_size = u64::from(u32_at(page, 24)?);
        let is_sound = (u32_at(page, 16)?, u32_at(page, 20)?, u64_at(page, 72)?) == (MAGIC, FORMAT_VERSION, checksum);
        let meta =
            Self { page_size, root: u64_at(page, 32)?, pages: u64_at(page, 56)?, transaction: u64_at(page, 64)? };
        (is_sound && PAGE_SIZES.contains(&page_size)).then_some(meta)
    }
}

/// A key of a leaf, and its value.
pub(super) struct Item {
    pub(super) key: Vec<u8>,
    pub(super) value: Vec<u8>,
    is_bucket: bool,
}

/// Each of the two meta pages, if it is sound.
fn meta_pages(file: &mut File) -> Result<[Option<Meta>; 2]> {
    let leading = file.read_up_to(0, META_END)?;
    if u32_at(&leading, HEADER) == Some(MAGIC.swap_bytes()) {
        return Err(file.damaged("it was written on a big-endian machine, which is not supported"));
    }
    let first = Meta::parse(&leading);
    let mut second = None;
    // The first page says where the second is; without it, any page size may be the one.
    let sizes = PAGE_SIZES.start().ilog2()..=PAGE_SIZES.end().ilog2();
    for size in first.map_or_else(|| sizes.map(|bits| 1 << bits).collect(), |meta| vec![meta.page_size]) {
        second = second.or(Meta::parse(&file.read_up_to(size, META_END)?).filter(|meta| meta.page_size == size));
    }
    Ok([first, second])
}

impl<'a, 'f> Bolt<'a, 'f> {
    /// Reads from one transaction. A writer reuses its pages only after it has committed the next, so what was read
    /// stands if the meta pages are still the same afterwards.
    pub(super) fn view<T>(file: &mut File<'f>, read: impl Fn(Bolt) -> Result<T>) -> Result<T> {
        let mut metas = meta_pages(file)?;
        for _ in 0..ATTEMPTS {
            let result = Bolt::open(file, metas).and_then(&read);
            if matches!(result, Err(Error::Storage { .. })) {
                return result;
            }
            let before = std::mem::replace(&mut metas, meta_pages(file)?);
            if before == metas {
                return result;
            }
        }
        Err(file.damaged(IS_BEING_WRITTEN))
    }

    fn open(file: &'a mut File<'f>, [first, second]: [Option<Meta>; 2]) -> Result<Self> {
        let meta = first.into_iter().chain(second).max_by_key(|meta| meta.transaction);
        let meta = meta.ok_or_else(|| file.damaged("both of its meta pages are damaged"))?;
        let needed = meta.pages.saturating_mul(meta.page_size);
        if file.length < needed {
            return Err(file.damaged(format!("it is cut short: it has {} of its {needed} bytes", file.length)));
        }
        let lost_a_meta_page = first.is_none() || second.is_none();
        let mut bolt =
            Self { file, meta, lost_a_meta_page, top_level: vec![], visited: BTreeSet::new(), budget: BUDGET };
        let root = bolt.page(meta.root)?;
        bolt.top_level = bolt.items(root)?;
        Ok(bolt)
    }

    /// The records of these top-level buckets, each of which must exist.
    pub(super) fn records(&mut self, buckets: &[&str]) -> Result<Vec<Record>> {
        let mut records = Vec::new();
        for &bucket in buckets {
            let items = self.bucket(bucket)?;
            let items = items.ok_or_else(|| self.file.damaged(format!("it lacks etcd's bucket {bucket:?}")))?;
            records.extend(items.into_iter().map(|Item { key, value, .. }| Record {
                bucket: bucket.into(),
                key: String::from_utf8_lossy(&key).into(),
                value,
            }));
        }
        Ok(records)
    }

    /// What a top-level bucket holds, if it exists.
    pub(super) fn bucket(&mut self, name: &str) -> Result<Option<Vec<Item>>> {
        let Some(item) = self.top_level.iter().find(|item| item.is_bucket && item.key == name.as_bytes()) else {
            return Ok(None);
        };
        let page = match (u64_at(&item.value, 0), item.value.get(HEADER..)) {
            (Some(0), Some(inline)) => inline.to_vec(),
            (Some(id), Some(_)) => self.page(id)?,
            _ => return Err(self.file.damaged(format!("the header of bucket {name:?} is cut short"))),
        };
        self.items(page).map(Some)
    }

    /// All that the tree under a page holds, in order of key.
    fn items(&mut self, mut page: Vec<u8>) -> Result<Vec<Item>> {
        let (mut items, mut unread) = (Vec::<Item>::new(), Vec::new());
        loop {
            let header = u16_at(&page, 8).zip(u16_at(&page, 10));
            let (kind, count) = header
                .filter(|&(kind, _)| kind == BRANCH || kind == LEAF)
                .ok_or_else(|| self.file.damaged("a page of its tree is neither a branch nor a leaf"))?;
            // An element's offsets count from its own start.
            let elements = (1..=usize::from(count)).map(|at| page.get(at * HEADER..).unwrap_or_default());
            if kind == BRANCH {
                for element in elements.rev() {
                    unread.push(u64_at(element, 8).ok_or_else(|| self.overrun())?);
                }
            } else {
                for element in elements {
                    let (flags, key, value) = leaf_element(element).ok_or_else(|| self.overrun())?;
                    if items.last().is_some_and(|last| *last.key >= *key) {
                        return Err(self.file.damaged("its keys are out of order"));
                    }
                    self.spend(RECORD_OVERHEAD + key.len() as u64 + value.len() as u64)?;
                    items.push(Item { key: key.into(), value: value.into(), is_bucket: flags & IS_BUCKET != 0 });
                }
            }
            let Some(next) = unread.pop() else { return Ok(items) };
            page = self.page(next)?;
        }
    }

    /// A page, with those that it overflows into.
    fn page(&mut self, id: u64) -> Result<Vec<u8>> {
        let Meta { page_size, pages, .. } = self.meta;
        if !(2..pages).contains(&id) {
            return Err(self.file.damaged(format!("it refers to page {id}, but has only {pages} pages")));
        }
        if !self.visited.insert(id) {
            return Err(self.file.damaged(format!("its pages form a cycle, or share page {id}")));
        }
        self.spend(page_size)?;
        let page = self.file.read_up_to(id * page_size, page_size as usize)?;
        if u64_at(&page, 0) != Some(id) {
            return Err(self.file.damaged(format!("page {id} does not carry its own number")));
        }
        match u32_at(&page, 12).map_or(0, u64::from) {
            0 => Ok(page),
            overflow if overflow >= pages - id => Err(self.file.damaged(format!("page {id} runs past the last page"))),
            overflow => {
                self.spend(overflow * page_size)?;
                self.file.read_up_to(id * page_size, ((overflow + 1) * page_size) as usize)
            }
        }
    }

    fn spend(&mut self, bytes: u64) -> Result<()> {
        let left = self.budget.checked_sub(bytes);
        self.budget =
            left.ok_or_else(|| self.file.damaged(format!("its membership passes the limit of {BUDGET} bytes")))?;
        Ok(())
    }

    fn overrun(&self) -> Error {
        self.file.damaged("a key or a value runs past the end of its page")
    }
}

/// Its flags, key and value.
fn leaf_element(element: &[u8]) -> Option<(u32, &[u8], &[u8])> {
    let size_at = |at| usize::try_from(u32_at(element, at)?).ok();
    let (key, rest) = element.get(size_at(4)?..)?.split_at_checked(size_at(8)?)?;
    Some((u32_at(element, 0)?, key, rest.get(..size_at(12)?)?))
}

fn u16_at(bytes: &[u8], at: usize) -> Option<u16> {
    bytes.get(at..)?.first_chunk().copied().map(u16::from_le_bytes)
}

fn u32_at(bytes: &[u8], at: usize) -> Option<u32> {
    bytes.get(at..)?.first_chunk().copied().map(u32::from_le_bytes)
}

fn u64_at(bytes: &[u8], at: usize) -> Option<u64> {
    bytes.get(at..)?.first_chunk().copied().map(u64::from_le_bytes)
}
