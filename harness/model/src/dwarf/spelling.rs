//! Writes types in C's declarator syntax.

use gimli::constants as dw;

use super::reader::Entry;
use super::types::{DEPTH_LIMIT, Type, qualifier, signature_of};

impl Type {
    /// As written in the source, typedef names kept: `const struct node *`.
    pub fn name(&self) -> String {
        self.declare("")
    }

    /// The declaration of `name` with this type: `int (*name)[4]`.
    pub fn declare(&self, name: &str) -> String {
        self.spell(name.to_owned(), DEPTH_LIMIT)
    }

    fn spell(&self, inner: String, depth: usize) -> String {
        let Some((entry, depth)) = self.entry.as_ref().zip(depth.checked_sub(1)) else {
            return join("void", &inner);
        };
        let target = Self::of(entry);
        let bare = target.unqualified();
        if let Some(word) = qualifier(entry.tag()) {
            if bare.entry.as_ref().and_then(sigil).is_some() {
                return target.spell(join(word, &inner), depth);
            }
            return format!("{word} {}", target.spell(inner, depth));
        }
        if let Some(sigil) = sigil(entry) {
            // Brackets after a name bind tighter than a sigil before it.
            if let Some(dw::DW_TAG_array_type | dw::DW_TAG_subroutine_type) = bare.tag() {
                return target.spell(format!("({sigil}{inner})"), depth);
            }
            return target.spell(format!("{sigil}{inner}"), depth);
        }
        match entry.tag() {
            dw::DW_TAG_array_type => {
                let (element, count) = self.dimension(entry);
                let count = count.map(|count| count.to_string()).unwrap_or_default();
                element.spell(format!("{inner}[{count}]"), depth)
            }
            dw::DW_TAG_subroutine_type => {
                target.spell(format!("{inner}({})", parameters(entry, depth / 2)), depth)
            }
            _ => join(&named(entry), &inner),
        }
    }
}

/// What marks a pointer or reference in a declarator. Rust's have names instead.
fn sigil(entry: &Entry) -> Option<String> {
    match entry.tag() {
        _ if entry.has(dw::DW_AT_name) => None,
        dw::DW_TAG_pointer_type => Some("*".into()),
        dw::DW_TAG_reference_type => Some("&".into()),
        dw::DW_TAG_rvalue_reference_type => Some("&&".into()),
        dw::DW_TAG_ptr_to_member_type => {
            let class = entry.follow(dw::DW_AT_containing_type)?;
            Some(format!("{}::*", named(&class)))
        }
        _ => None,
    }
}

fn parameters(function: &Entry, depth: usize) -> String {
    let signature = signature_of(function);
    let types = signature.parameters.iter();
    let mut list: Vec<_> = types.map(|p| p.ty.spell(String::new(), depth)).collect();
    match (signature.variadic, list.is_empty()) {
        (true, true) if function.is_c() => {}
        (true, _) => list.push("...".into()),
        (false, true) => list.push("void".into()),
        (false, false) => {}
    }
    list.join(", ")
}

fn named(entry: &Entry) -> String {
    let keyword = match entry.tag() {
        dw::DW_TAG_structure_type | dw::DW_TAG_class_type => "struct",
        dw::DW_TAG_union_type => "union",
        dw::DW_TAG_enumeration_type => "enum",
        _ => "",
    };
    match entry.qualified_name() {
        Some(name) if keyword.is_empty() || !entry.is_c() => name,
        Some(name) => format!("{keyword} {name}"),
        None => format!("{keyword} {{...}}"),
    }
}

fn join(base: &str, inner: &str) -> String {
    if inner.is_empty() || inner.starts_with('[') {
        format!("{base}{inner}")
    } else {
        format!("{base} {inner}")
    }
}
