//! Operations, read from the declaration's Rust syntax.

use std::collections::BTreeMap;

use anyhow::{Context, Result, bail, ensure};
use quote::ToTokens;
use regex_lite::Regex;
use syn::{
    Attribute, FnArg, GenericArgument, Item, LitStr, Meta, PathArguments, ReturnType, TraitItemFn, TypeParamBound,
};

use super::{Api, Type, docs};

/// One function of every binding.
pub struct Operation {
    /// `core` or `inspect`.
    pub module: &'static str,
    /// The type that it belongs to, if any.
    pub owner: Option<String>,
    pub name: String,
    pub docs: String,
    pub receiver: Option<Receiver>,
    pub parameters: Vec<Parameter>,
    /// What it gives if it succeeds.
    pub result: Type,
    /// Whether the core's function can fail.
    pub is_fallible: bool,
    pub options: Options,
    /// A Rust expression that calls the core, and gives a `raft_roster::Result` of the result, which may borrow.
    ///
    /// It needs the items of `raft_roster` and `raft_roster::inspect` in scope, the receiver as `this`, and each
    /// parameter as a local of its name. A local owns its value, but may be a reference if [`Parameter::is_borrowed`].
    /// A storage or files is a mutable local that implements the trait. The receiver is a reference if it is a handle
    /// that the call does not consume.
    pub call: String,
}

/// How an operation takes the value or handle that it belongs to.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Receiver {
    Shared,
    /// It changes a handle. A value cannot be changed across the boundary, so the result is the changed value.
    Exclusive,
    /// It closes the handle.
    Consumed,
}

pub struct Parameter {
    pub name: String,
    pub ty: Type,
    /// The Rust type of a local that owns it.
    pub owned: String,
    /// Whether the core takes it by reference.
    pub is_borrowed: bool,
    pub options: Options,
    /// How the call passes the local.
    argument: String,
}

/// The attributes of an operation or a parameter. `#[property]` has the key `property`, `#[go = "Open"]` has `go`, and
/// `#[go(by_hand)]` has `go.by_hand`.
#[derive(Clone, Default)]
pub struct Options(BTreeMap<String, String>);

impl Options {
    pub fn get(&self, key: &str) -> Option<&str> {
        self.0.get(key).map(String::as_str)
    }

    pub fn has(&self, key: &str) -> bool {
        self.0.contains_key(key)
    }

    fn with(mut self, attributes: &[Attribute]) -> Result<Self> {
        for attribute in attributes.iter().filter(|attribute| !attribute.path().is_ident("doc")) {
            let key = source(attribute.path());
            ensure!(["property", "default", "kept", "c", "go", "py", "ts"].contains(&&*key), "unknown attribute {key}");
            match &attribute.meta {
                Meta::Path(_) => drop(self.0.insert(key, String::new())),
                Meta::NameValue(pair) => {
                    drop(self.0.insert(key, syn::parse2::<LitStr>(pair.value.to_token_stream())?.value()))
                }
                Meta::List(list) => list.parse_nested_meta(|option| {
                    let value =
                        option.value().map_or(Ok(String::new()), |text| text.parse().map(|text: LitStr| text.value()));
                    self.0.insert(format!("{key}.{}", source(&option.path)), value?);
                    Ok(())
                })?,
            }
        }
        Ok(self)
    }
}

impl Operation {
    /// The type of `this`, if there is a receiver.
    pub fn receiver_type(&self) -> Option<Type> {
        self.receiver.and(self.owner.as_deref()).map(Type::named)
    }

    /// A name that no other operation has, such as `cluster_check`.
    pub fn flat_name(&self) -> String {
        let owner = self.owner.as_deref().map(heck::ToSnakeCase::to_snake_case);
        owner.map_or_else(|| self.name.clone(), |owner| format!("{owner}_{}", self.name))
    }

    /// Whether it adds another value of its type to a value, so that a language can let it take any number of them.
    pub fn is_merge(&self) -> bool {
        let takes_own = matches!(&self.parameters[..], [only] if only.ty == self.result);
        takes_own && self.receiver == Some(Receiver::Exclusive) && self.receiver_type().as_ref() == Some(&self.result)
    }

    /// Whether its documentation asks a question, to which an error is the answer no.
    pub fn is_test(&self) -> bool {
        self.result == Type::Unit && self.is_fallible && self.docs.starts_with("Whether")
    }

    /// The parameters that a caller passes.
    pub fn given(&self) -> impl Iterator<Item = &Parameter> {
        self.parameters.iter().filter(|parameter| !parameter.options.has("kept"))
    }
}

impl Parameter {
    /// Its name in a language, which has yet to be put in that language's case.
    pub fn name_in(&self, language: &str) -> &str {
        self.options.get(language).unwrap_or(&self.name)
    }
}

pub fn read(api: &Api, declaration: &str, core: &docs::Docs) -> Result<Vec<Operation>> {
    let mut operations = Vec::new();
    read_items(api, "core", &syn::parse_file(declaration)?.items, &mut operations)?;
    for Operation { owner, name, docs, .. } in operations.iter_mut().filter(|operation| operation.docs.is_empty()) {
        let found = core.get(&(owner.clone(), name.clone()));
        docs.clone_from(
            found.with_context(|| format!("the core has no public {name}, so document it in declaration.rs"))?,
        );
    }
    Ok(operations)
}

fn read_items(api: &Api, module: &'static str, items: &[Item], operations: &mut Vec<Operation>) -> Result<()> {
    for item in items {
        let (owner, options, functions) = match item {
            Item::Mod(inner) if inner.ident == "inspect" => {
                read_items(api, "inspect", &inner.content.as_ref().context("an empty module")?.1, operations)?;
                continue;
            }
            Item::Impl(block) => (
                Some(source(&block.self_ty)),
                Options::default().with(&block.attrs)?,
                block.items.iter().map(source).collect(),
            ),
            function => (None, Options::default(), vec![source(function)]),
        };
        for function in functions {
            let read = operation(api, module, owner.clone(), options.clone(), &function);
            operations.push(read.with_context(|| format!("in the declaration of {function}"))?);
        }
    }
    Ok(())
}

fn operation(
    api: &Api,
    module: &'static str,
    owner: Option<String>,
    options: Options,
    text: &str,
) -> Result<Operation> {
    let TraitItemFn { attrs, sig, default: body, .. } = syn::parse_str(text)?;
    let name = sig.ident.to_string();
    let receiver = sig.receiver().map(|this| match (&this.reference, this.mutability) {
        (None, _) => Receiver::Consumed,
        (_, Some(_)) => Receiver::Exclusive,
        _ => Receiver::Shared,
    });
    let typed = sig.inputs.iter().filter_map(|input| if let FnArg::Typed(typed) = input { Some(typed) } else { None });
    let parameters = typed.map(|typed| parameter(api, typed)).collect::<Result<Vec<_>>>()?;

    let unit = syn::parse_quote!(());
    let written = if let ReturnType::Type(_, ty) = &sig.output { &**ty } else { &unit };
    let success = generic(written, "Result");
    let mut result = type_of(api, success.unwrap_or(written))?;

    let arguments = parameters.iter().map(|parameter| &*parameter.argument).collect::<Vec<_>>().join(", ");
    let mut call = match (body, receiver, &owner) {
        (Some(body), ..) => {
            Regex::new(r"\bself\b")?.replace_all(&body.stmts.iter().map(source).collect::<String>(), "this").into()
        }
        (_, Some(_), _) => format!("this.{name}({arguments})"),
        (_, _, Some(owner)) => format!("{owner}::{name}({arguments})"),
        _ if module == "core" => format!("raft_roster::{name}({arguments})"),
        _ => format!("{module}::{name}({arguments})"),
    };
    if matches!(written, syn::Type::ImplTrait(_)) {
        call += ".collect::<Vec<_>>()";
    }
    call = match (success, &result) {
        (Some(_), _) => call,
        (None, Type::Unit) => format!("{{ {call}; Ok::<_, Error>(()) }}"),
        (None, _) => format!("Ok::<_, Error>({call})"),
    };
    if let (Some(Receiver::Exclusive), Some(value @ Type::Value(_))) = (receiver, owner.as_deref().map(Type::named)) {
        ensure!(result == Type::Unit, "an operation that changes a value can have no other result");
        (call, result) = (format!("{{ let mut this = this; {call}.map(|()| this) }}"), value);
    }
    let (docs, options, is_fallible) = (docs::comment_of(&attrs), options.with(&attrs)?, success.is_some());
    Ok(Operation { module, owner, name, docs, receiver, parameters, result, is_fallible, options, call })
}

fn parameter(api: &Api, typed: &syn::PatType) -> Result<Parameter> {
    let (name, ty) = (source(&typed.pat), type_of(api, &typed.ty)?);
    let (argument, is_borrowed) = match (&*typed.ty, generic(&typed.ty, "Option")) {
        (syn::Type::Reference(to), _) if to.mutability.is_some() => (format!("&mut {name}"), true),
        (syn::Type::Reference(_), _) => (format!("&{name}"), true),
        (_, Some(syn::Type::Reference(_))) if *ty.required() == Type::Text => (format!("{name}.as_deref()"), false),
        (_, Some(syn::Type::Reference(_))) => (format!("{name}.as_ref()"), false),
        _ => (name.clone(), false),
    };
    Ok(Parameter {
        name,
        owned: owned(&ty),
        ty,
        is_borrowed,
        options: Options::default().with(&typed.attrs)?,
        argument,
    })
}

fn owned(ty: &Type) -> String {
    match ty {
        Type::Integer(name) | Type::Id(name) | Type::Value(name) | Type::Binary(name) | Type::Handle(name) => {
            name.clone()
        }
        Type::Unit => "()".into(),
        Type::Bool => "bool".into(),
        Type::Float => "f64".into(),
        Type::Text => "String".into(),
        Type::Bytes => "Vec<u8>".into(),
        Type::Address => "core::net::IpAddr".into(),
        Type::Option(inner) => format!("Option<{}>", owned(inner)),
        Type::List(item) => format!("Vec<{}>", owned(item)),
        Type::Map(value) => format!("BTreeMap<String, {}>", owned(value)),
        Type::Tuple(parts) => format!("({})", parts.iter().map(owned).collect::<Vec<_>>().join(", ")),
        Type::Version | Type::Error | Type::Storage | Type::Files => format!("{ty:?}"),
    }
}

fn type_of(api: &Api, ty: &syn::Type) -> Result<Type> {
    let list =
        |item: &syn::Type| Ok(if source(item) == "u8" { Type::Bytes } else { Type::List(type_of(api, item)?.into()) });
    if let Some(item) = generic(ty, "Vec").or(generic(ty, "Iterator")) {
        return list(item);
    }
    if let Some(inner) = generic(ty, "Option") {
        return Ok(Type::Option(type_of(api, inner)?.into()));
    }
    if let Some(value) = generic(ty, "BTreeMap") {
        return Ok(Type::Map(type_of(api, value)?.into()));
    }
    match ty {
        syn::Type::Reference(to) => type_of(api, &to.elem),
        syn::Type::Slice(slice) => list(&slice.elem),
        syn::Type::Tuple(tuple) if tuple.elems.is_empty() => Ok(Type::Unit),
        syn::Type::Tuple(tuple) => {
            Ok(Type::Tuple(tuple.elems.iter().map(|part| type_of(api, part)).collect::<Result<_>>()?))
        }
        syn::Type::TraitObject(object) => Ok(Type::named(&source(&object.bounds))),
        syn::Type::Path(path) => match Type::named(&source(path)) {
            Type::Value(name) => api.definition(&name).map(|_| Type::Value(name)),
            other => Ok(other),
        },
        _ => bail!("the bindings have no form for the type {}", source(ty)),
    }
}

/// The last argument of a generic type or an `impl Trait` that is called `name`.
pub fn generic<'a>(ty: &'a syn::Type, name: &str) -> Option<&'a syn::Type> {
    let path = match ty {
        syn::Type::Path(ty) => &ty.path,
        syn::Type::ImplTrait(ty) => match ty.bounds.first()? {
            TypeParamBound::Trait(bound) => &bound.path,
            _ => return None,
        },
        _ => return None,
    };
    let segment = path.segments.last().filter(|segment| segment.ident == name)?;
    let PathArguments::AngleBracketed(arguments) = &segment.arguments else { return None };
    match arguments.args.last()? {
        GenericArgument::Type(ty) => Some(ty),
        GenericArgument::AssocType(binding) => Some(&binding.ty),
        _ => None,
    }
}

/// Syntax as text.
pub fn source(syntax: &impl ToTokens) -> String {
    syntax.to_token_stream().to_string()
}
