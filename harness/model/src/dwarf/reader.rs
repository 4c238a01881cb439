//! Access to debugging information entries. A read that fails is recorded by [`Executable`].

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use gimli::{AttributeValue, DwAt, DwTag, LittleEndian, UnitOffset, constants as dw};
use object::{Object, ObjectSection};

use super::executable::Executable;
use super::index::{Die, Index, Reader, Unit, text};

/// The compilation units of one executable.
pub(crate) struct DebugInfo {
    file: Arc<Executable>,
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
    pub(crate) fn read(file: &Arc<Executable>) -> Option<Self> {
        use gimli::SectionId::*;
        let dwarf = file.with_elf(|elf| {
            gimli::Dwarf::load(|id| match elf.section_by_name(id.name()) {
                Some(section)
                    if !matches!(id, DebugLoc | DebugLocLists | DebugRanges | DebugRngLists) =>
                {
                    Ok(Reader::new(section.data()?.into(), LittleEndian))
                }
                _ => Ok(Reader::new([].into(), LittleEndian)),
            })
        })?;
        let mut units = Vec::new();
        let mut headers = dwarf.units();
        while let Some(header) = file.record(headers.next()).flatten() {
            if let Some(unit) = file.record(dwarf.unit(header)) {
                let name = unit.name.as_ref().map(text).unwrap_or_default();
                let index = OnceLock::new();
                units.push(CompilationUnit { unit, name, index });
            }
        }
        let file = Arc::clone(file);
        Some(Self { file, dwarf, units })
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
        (self.units[unit].index).get_or_init(|| Index::new(self.unit(unit)))
    }

    fn unit(&self, unit: usize) -> Unit<'_> {
        Unit {
            dwarf: self.units[unit].unit.unit_ref(&self.dwarf),
            file: &self.file,
        }
    }

    fn entry(self: &Arc<Self>, unit: usize, offset: UnitOffset) -> Option<Entry> {
        Some(Entry {
            die: Arc::new(self.file.record(self.units[unit].unit.entry(offset))?),
            info: Arc::clone(self),
            unit,
        })
    }
}

/// One debugging information entry.
#[derive(Clone)]
pub(super) struct Entry {
    info: Arc<DebugInfo>,
    unit: usize,
    die: Arc<Die>,
}

impl Entry {
    fn unit(&self) -> Unit<'_> {
        self.info.unit(self.unit)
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
                let found = units
                    .find_map(|(at, other)| Some((at, offset.to_unit_offset(&other.unit.header)?)));
                let outside = gimli::Error::OffsetOutOfBounds(offset.0 as u64);
                let (unit, offset) = self.info.file.record(found.ok_or(outside))?;
                self.info.entry(unit, offset)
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
        holder.unit().string(holder.value(dw::DW_AT_name)?)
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

    /// Those before a malformed one are still given.
    pub fn children(&self) -> Vec<Self> {
        let mut children = Vec::new();
        self.info.file.record(self.read_children(&mut children));
        children
    }

    fn read_children(&self, children: &mut Vec<Self>) -> gimli::Result<()> {
        let unit = self.unit().dwarf;
        let mut tree = unit.entries_tree(Some(self.die.offset()))?;
        let mut nodes = tree.root()?.children();
        while let Some(node) = nodes.next()? {
            children.push(Self {
                die: Arc::new(node.entry().clone()),
                info: Arc::clone(&self.info),
                unit: self.unit,
            });
        }
        Ok(())
    }

    /// Where a variable lies, if that is fixed.
    pub fn address(&self) -> Option<u64> {
        self.unit().address(&self.die)
    }

    /// The file and line of the declaration.
    pub fn declared_at(&self) -> Option<(PathBuf, u32)> {
        let unit = self.unit();
        let header = unit.dwarf.line_program.as_ref()?.header();
        let file = header.file(self.number(dw::DW_AT_decl_file)?)?;
        let mut path = PathBuf::from(unit.dwarf.comp_dir.as_ref().map(text).unwrap_or_default());
        path.extend(file.directory(header).and_then(|name| unit.string(name)));
        path.push(unit.string(file.path_name())?);
        Some((path, self.number(dw::DW_AT_decl_line)? as u32))
    }
}
