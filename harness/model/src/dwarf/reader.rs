//! Access to debugging information entries. Whatever is malformed reads as absent.

use std::fmt;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use gimli::{AttributeValue, DwAt, DwTag, LittleEndian, Reader as _, UnitOffset, constants as dw};
use object::{Object, ObjectSection};

use super::index::Index;

pub(super) type Reader = gimli::EndianArcSlice<LittleEndian>;

/// The compilation units of one executable.
pub(crate) struct DebugInfo {
    dwarf: gimli::Dwarf<Reader>,
    units: Vec<CompilationUnit>,
}

struct CompilationUnit {
    unit: gimli::Unit<Reader>,
    name: String,
    index: OnceLock<Index>,
}

impl fmt::Debug for DebugInfo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "DebugInfo({} units)", self.units.len())
    }
}

impl DebugInfo {
    /// Reads the sections that describe types, and the header of each unit.
    pub(crate) fn read(executable: &Path) -> Option<Self> {
        use gimli::SectionId::*;
        let cache = object::ReadCache::new(File::open(executable).ok()?);
        let file = object::read::elf::ElfFile64::<object::Endianness, _>::parse(&cache).ok()?;
        let dwarf = gimli::Dwarf::load(|id| {
            let skipped = matches!(id, DebugLoc | DebugLocLists | DebugRanges | DebugRngLists);
            let section = file.section_by_name(id.name()).filter(|_| !skipped);
            let bytes = section.map_or(Ok(&[][..]), |section| section.data())?;
            Ok::<_, object::Error>(Reader::new(Arc::from(bytes), LittleEndian))
        });
        let dwarf = dwarf.ok()?;
        let mut units = Vec::new();
        let mut headers = dwarf.units();
        while let Ok(Some(header)) = headers.next() {
            if let Ok(unit) = dwarf.unit(header) {
                let name = unit.name.as_ref().and_then(text).unwrap_or_default();
                let index = OnceLock::new();
                units.push(CompilationUnit { unit, name, index });
            }
        }
        Some(Self { dwarf, units })
    }

    /// The first entry that `pick` chooses from a unit's index. The unit compiled from `source` is
    /// tried first, so that usually no other is indexed.
    pub(super) fn find(
        self: &Arc<Self>,
        source: &str,
        pick: impl Fn(&Index) -> Option<UnitOffset>,
    ) -> Option<Entry> {
        let mut order: Vec<_> = (0..self.units.len()).collect();
        order.sort_by_cached_key(|&at| {
            let name = &self.units[at].name;
            let same_file = Path::new(name).file_name() == Path::new(source).file_name();
            (name != source, !same_file)
        });
        (order.into_iter()).find_map(|unit| self.entry(unit, pick(self.index(unit))?))
    }

    fn index(&self, unit: usize) -> &Index {
        let CompilationUnit { unit, index, .. } = &self.units[unit];
        index.get_or_init(|| Index::new(unit.unit_ref(&self.dwarf)))
    }

    fn entry(self: &Arc<Self>, unit: usize, offset: UnitOffset) -> Option<Entry> {
        Some(Entry {
            die: Arc::new(self.units[unit].unit.entry(offset).ok()?),
            info: Arc::clone(self),
            unit,
        })
    }
}

pub(super) fn text(bytes: &Reader) -> Option<String> {
    Some(bytes.to_string_lossy().ok()?.into_owned())
}

/// One debugging information entry.
#[derive(Clone)]
pub(super) struct Entry {
    info: Arc<DebugInfo>,
    unit: usize,
    die: Arc<gimli::DebuggingInformationEntry<Reader>>,
}

impl Entry {
    fn unit(&self) -> gimli::UnitRef<'_, Reader> {
        self.info.units[self.unit].unit.unit_ref(&self.info.dwarf)
    }

    pub fn tag(&self) -> DwTag {
        self.die.tag()
    }

    pub fn has(&self, name: DwAt) -> bool {
        self.die.has_attr(name)
    }

    pub fn value(&self, name: DwAt) -> Option<AttributeValue<Reader>> {
        self.die.attr_value(name)
    }

    pub fn number(&self, name: DwAt) -> Option<u64> {
        self.die.attr_value_raw(name)?.udata_value()
    }

    /// This entry, or else the declaration or abstract instance behind it that has the attribute.
    fn holder(&self, name: DwAt) -> Option<Self> {
        let origin = |entry: &Self| {
            (entry.reference(dw::DW_AT_abstract_origin))
                .or_else(|| entry.reference(dw::DW_AT_specification))
        };
        (std::iter::successors(Some(self.clone()), origin).take(3)).find(|entry| entry.has(name))
    }

    fn reference(&self, name: DwAt) -> Option<Self> {
        match self.value(name)? {
            AttributeValue::UnitRef(offset) => self.info.entry(self.unit, offset),
            AttributeValue::DebugInfoRef(offset) => {
                let mut units = self.info.units.iter().enumerate();
                units.find_map(|(at, other)| {
                    (self.info).entry(at, offset.to_unit_offset(&other.unit.header)?)
                })
            }
            _ => None,
        }
    }

    /// The entry that an attribute refers to.
    pub fn follow(&self, name: DwAt) -> Option<Self> {
        self.holder(name)?.reference(name)
    }

    pub fn name(&self) -> Option<String> {
        let holder = self.holder(dw::DW_AT_name)?;
        let name = holder.unit().attr_string(holder.value(dw::DW_AT_name)?);
        text(&name.ok()?)
    }

    /// The name with its namespaces and enclosing classes.
    pub fn qualified_name(&self) -> Option<String> {
        let scoped = self.info.index(self.unit).scoped.get(&self.die.offset());
        scoped.cloned().or_else(|| self.name())
    }

    pub fn is_c(&self) -> bool {
        self.info.index(self.unit).is_c
    }

    /// For a type that this unit only declares, another's definition.
    pub fn definition(&self) -> Option<Self> {
        let name = self.qualified_name()?;
        let source = &self.info.units[self.unit].name;
        (self.info).find(source, |index| index.records.get(&name).copied())
    }

    pub fn children(&self) -> Vec<Self> {
        let mut children = Vec::new();
        let unit = self.unit();
        if let Ok(mut tree) = unit.entries_tree(Some(self.die.offset()))
            && let Ok(root) = tree.root()
        {
            let mut nodes = root.children();
            while let Ok(Some(node)) = nodes.next() {
                children.push(Self {
                    die: Arc::new(node.entry().clone()),
                    info: Arc::clone(&self.info),
                    unit: self.unit,
                });
            }
        }
        children
    }

    /// Where a variable lies, if that is fixed.
    pub fn address(&self) -> Option<u64> {
        let (unit, location) = (
            self.unit(),
            self.value(dw::DW_AT_location)?.exprloc_value()?,
        );
        match location.operations(unit.encoding()).next().ok()?? {
            gimli::Operation::Address { address } => Some(address),
            gimli::Operation::AddressIndex { index } => unit.address(index).ok(),
            _ => None,
        }
    }

    /// The file and line of the declaration.
    pub fn declared_at(&self) -> Option<(PathBuf, u32)> {
        let unit = self.unit();
        let header = unit.line_program.as_ref()?.header();
        let file = header.file(self.number(dw::DW_AT_decl_file)?)?;
        let string = |value| text(&unit.attr_string(value).ok()?);
        let mut path = PathBuf::from(unit.comp_dir.as_ref().and_then(text).unwrap_or_default());
        path.extend(file.directory(header).and_then(string));
        path.push(string(file.path_name())?);
        Some((path, self.number(dw::DW_AT_decl_line)? as u32))
    }
}
