//! The form that an operation has in C.

use anyhow::{Result, bail};
use heck::ToSnakeCase;

use super::abi::{Abi, CType, c_name};
use crate::model::{Api, Operation, Receiver, Shape, Type};

/// These have a struct only as arguments. As results they are JSON, as they were released.
const ONLY_ARGUMENTS: [&str; 2] = ["Observations", "Observation"];

/// These have a struct only for the accessors of `advice.rs`, with a part of their fields. Operations pass them as JSON.
const ONLY_IN_ACCESSORS: [&str; 2] = ["Cause", "Step"];

pub struct Signature<'a> {
    pub name: String,
    /// The receiver, if there is one, and then what the caller passes.
    pub inputs: Vec<Input<'a>>,
    pub outputs: Vec<Output>,
}

pub struct Input<'a> {
    /// Its name in C.
    pub name: String,
    /// What the declaration says of it, unless it is the receiver.
    pub parameter: Option<&'a crate::model::Parameter>,
    pub ty: Type,
    pub c: CType,
}

pub struct Output {
    pub name: String,
    pub ty: Type,
    /// What the library writes there: a scalar, or a pointer to what the caller must free.
    pub c: CType,
}

impl<'a> Signature<'a> {
    /// The function for an operation, and before it one with observations as JSON if it takes any.
    pub fn all(api: &Api, abi: &Abi, operation: &'a Operation) -> Result<Vec<Self>> {
        let (mut plain, mut typed) = (Self::of(api, abi, operation)?, Self::of(api, abi, operation)?);
        let Some(seen) = plain.inputs.iter_mut().find(|input| input.ty == Type::named("Observations")) else {
            return Ok(vec![plain]);
        };
        seen.c = CType::named("roster_json");
        typed.name += "_typed";
        Ok(vec![plain, typed])
    }

    fn of(api: &Api, abi: &Abi, operation: &'a Operation) -> Result<Self> {
        let owner = operation.owner.as_deref();
        let prefix = match owner {
            Some(owner) => c_name(owner),
            None if operation.module == "core" => "roster".into(),
            None => c_name(operation.module),
        };
        let name = operation.options.get("c").map_or(format!("{prefix}_{}", operation.name), String::from);

        let this = operation.options.get("c.receiver").or(owner).unwrap_or_default().to_snake_case();
        let receiver = operation.receiver_type().map(|ty| (this, None, ty));
        let given = operation.given().map(|each| (each.name_in("c").to_owned(), Some(each), each.ty.clone()));
        let input = |(name, parameter, ty): (_, _, Type)| {
            let c = form(api, abi, &ty)?;
            let is_struct = matches!(&c, CType::Named(name) if abi.fields(name).is_some() && name != "roster_json");
            let is_pointer = is_struct
                || matches!(ty.required(), Type::Handle(_) | Type::Storage | Type::Files)
                || (ty.is_optional() && matches!(ty.required(), Type::Integer(_) | Type::Bool));
            Ok(Input { name, parameter, ty, c: if is_pointer { CType::Pointer(c.into()) } else { c } })
        };
        let inputs = receiver.into_iter().chain(given).map(input).collect::<Result<_>>()?;

        let outputs = match &operation.result {
            Type::Unit => Vec::new(),
            Type::Tuple(parts) => parts.iter().map(|part| output(api, abi, part, true)).collect::<Result<_>>()?,
            result => vec![output(api, abi, result, false)?],
        };
        Ok(Self { name, inputs, outputs })
    }
}

impl Input<'_> {
    /// Whether it is a handle that the call changes.
    pub fn is_changed(&self, operation: &Operation) -> bool {
        matches!(self.ty, Type::Handle(_)) && self.parameter.is_none() && operation.receiver != Some(Receiver::Shared)
    }
}

fn output(api: &Api, abi: &Abi, ty: &Type, is_one_of_several: bool) -> Result<Output> {
    let c = match (ty.required(), form(api, abi, ty)?) {
        (Type::Integer(width), _) if ty.is_optional() && width == "usize" => CType::named("i64"),
        (Type::Integer(_) | Type::Bool, c) if ty.is_optional() => CType::Pointer(c.into()),
        (Type::Integer(_) | Type::Bool | Type::Id(_), c) => c,
        (Type::Value(_), CType::Named(name)) if abi.is_numbered(&name) && !ty.is_optional() => CType::Named(name),
        (Type::Value(name), _) if ONLY_ARGUMENTS.contains(&&**name) => {
            CType::Pointer(CType::named("roster_json").into())
        }
        (_, c) => CType::Pointer(c.into()),
    };
    let name = match ty.required() {
        Type::Value(name) | Type::Handle(name) if is_one_of_several => name.to_snake_case(),
        _ if is_one_of_several => bail!("one of several results must be a named type, to give the parameter its name"),
        _ => "out".into(),
    };
    Ok(Output { name, ty: ty.clone(), c })
}

/// A value with no struct or constants in `layout.rs` is text if it is a word, and JSON otherwise.
fn form(api: &Api, abi: &Abi, ty: &Type) -> Result<CType> {
    let json = CType::named("roster_json");
    Ok(match ty {
        Type::Option(inner) => form(api, abi, inner)?,
        Type::Bool => CType::named("bool"),
        Type::Integer(width) => CType::named(if width == "i32" { "c_int" } else { width }),
        Type::Id(_) => CType::named("roster_id"),
        Type::Text | Type::Version | Type::Address => CType::named("roster_str"),
        Type::Bytes => CType::named("roster_bytes"),
        Type::Storage => CType::named("roster_storage"),
        Type::Files => CType::named("roster_files"),
        Type::Handle(name) | Type::Binary(name) => CType::Named(c_name(name)),
        Type::Value(name) if ONLY_IN_ACCESSORS.contains(&&**name) => json,
        Type::Value(name) if abi.fields(&c_name(name)).is_some() || abi.is_numbered(&c_name(name)) => {
            CType::Named(c_name(name))
        }
        Type::Value(name) if matches!(api.definition(name)?.shape, Shape::Enum(_)) => CType::named("roster_str"),
        Type::Map(value) if *value.required() == Type::Address => CType::List(CType::named("roster_pair").into()),
        Type::List(item) => match form(api, abi, item)? {
            item if item == json => json,
            item => CType::List(item.into()),
        },
        Type::Value(_) | Type::Map(_) => json,
        Type::Unit | Type::Float | Type::Error | Type::Tuple(_) => bail!("C has no form for {ty:?}"),
    })
}
