//! The structs, constants and functions of the C library, read from its source.

use anyhow::{Context, Result};
use heck::{ToShoutySnakeCase, ToSnakeCase};
use syn::{FnArg, Item, ReturnType};

use crate::model::{Variant, generic, source};

/// A type as the library's source spells it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum CType {
    /// A scalar, a struct, a handle or an alias, such as `u64` or `roster_member`.
    Named(String),
    List(Box<CType>),
    /// A pointer of any kind, to functions too.
    Pointer(Box<CType>),
}

#[derive(Default)]
pub struct Abi {
    /// The name and fields of each `#[repr(C)]` struct.
    pub structs: Vec<(String, Vec<(String, CType)>)>,
    pub constants: Vec<Constant>,
    pub functions: Vec<Function>,
}

pub struct Constant {
    pub name: String,
    pub ty: String,
    pub value: String,
}

pub struct Function {
    pub name: String,
    pub parameters: Vec<CType>,
    pub result: Option<CType>,
}

impl CType {
    pub fn named(name: &str) -> Self {
        Self::Named(name.into())
    }

    pub fn is(&self, name: &str) -> bool {
        matches!(self, Self::Named(own) if own == name)
    }

    fn of(ty: &syn::Type) -> Self {
        let pointee = ["Ref", "Mut", "Out", "Owned"].iter().find_map(|wrapper| generic(ty, wrapper));
        match (pointee, generic(ty, "List")) {
            (Some(pointee), _) => Self::Pointer(Self::of(pointee).into()),
            (_, Some(item)) => Self::List(Self::of(item).into()),
            _ if matches!(ty, syn::Type::Ptr(_)) || generic(ty, "Option").is_some() => {
                Self::Pointer(Self::named("c_void").into())
            }
            _ => Self::Named(source(ty)),
        }
    }
}

impl Abi {
    pub fn parse(text: &str) -> Result<Self> {
        let mut abi = Self::default();
        for item in syn::parse_file(text)?.items {
            match item {
                Item::Struct(item)
                    if item.ident.to_string().starts_with("roster_")
                        && item.attrs.iter().any(|attribute| attribute.path().is_ident("repr")) =>
                {
                    let fields = item.fields.iter().map(|field| (source(&field.ident), CType::of(&field.ty)));
                    abi.structs.push((item.ident.to_string(), fields.collect()));
                }
                Item::Const(item) if item.ident.to_string().starts_with("ROSTER_") => {
                    let (name, ty, value) = (item.ident.to_string(), source(&item.ty), source(&item.expr));
                    abi.constants.push(Constant { name, ty, value });
                }
                Item::Fn(item) if item.sig.abi.is_some() => abi.functions.push(Function {
                    name: item.sig.ident.to_string(),
                    parameters: (item.sig.inputs.iter())
                        .filter_map(
                            |input| if let FnArg::Typed(typed) = input { Some(CType::of(&typed.ty)) } else { None },
                        )
                        .collect(),
                    result: if let ReturnType::Type(_, ty) = &item.sig.output { Some(CType::of(ty)) } else { None },
                }),
                _ => {}
            }
        }
        Ok(abi)
    }

    /// The fields of a struct, if there is one of this name.
    pub fn fields(&self, name: &str) -> Option<&[(String, CType)]> {
        self.structs.iter().find(|(known, _)| known == name).map(|(_, fields)| &fields[..])
    }

    /// Whether this is the name of an enumeration.
    pub fn is_numbered(&self, name: &str) -> bool {
        self.constants.iter().any(|constant| constant.ty == name)
    }

    /// The constant of an enumeration that stands for a variant.
    pub fn constant(&self, enumeration: &str, variant: &Variant) -> Result<&Constant> {
        let suffix = format!("_{}", variant.name.to_shouty_snake_case());
        let fitting = self.constants.iter().filter(|each| each.ty == enumeration && each.name.ends_with(&suffix));
        let shortest = fitting.min_by_key(|constant| constant.name.len());
        shortest.with_context(|| format!("{enumeration} in layout.rs needs a constant for {:?}", variant.name))
    }
}

/// What C calls a type of the core.
pub fn c_name(name: &str) -> String {
    format!("roster_{}", name.to_snake_case())
}
