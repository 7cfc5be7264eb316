//! The Rust side: a native function for each operation, and the form of each value type.

use anyhow::Result;
use heck::ToShoutySnakeCase;

use super::{hints, package};
use crate::model::{Api, Field, Operation, Parameter, Receiver, Shape, Type};
use crate::output::File;

pub fn native(api: &Api) -> Result<File> {
    let mut text = String::from(
        "#![allow(clippy::needless_borrow, clippy::needless_question_mark, clippy::let_unit_value)]

        use std::collections::BTreeMap;

        use pyo3::prelude::*;
        use raft_roster::inspect::*;
        use raft_roster::*;

        use super::forms;
        use crate::convert::{self, Binary, Form, Object};
        use crate::failure::guarded;
        use crate::handle::Handle;
        use crate::host::{HostFiles, HostStorage};

        pub fn register(module: &Bound<PyModule>) -> PyResult<()> {",
    );
    for operation in &api.operations {
        text += &format!("module.add_function(wrap_pyfunction!(self::{}, module)?)?;", operation.flat_name());
    }
    text += "Ok(()) }\n\n";
    text.extend(api.operations.iter().map(function));
    File::rust("bindings-py/src/generated/operations.rs", &text)
}

fn function(operation: &Operation) -> String {
    let Operation { call, result, .. } = operation;
    let mut parameters = String::new();
    let mut body = String::new();
    // The handle is locked last, so that a call never holds two.
    let mut lock = String::new();
    match (operation.receiver_type(), operation.receiver) {
        (Some(Type::Handle(name)), Some(receiver)) => {
            parameters += "this: &Handle,";
            let (lock_as, local) = match receiver {
                Receiver::Shared => ("", format!("&{name} = state.get()")),
                Receiver::Exclusive => ("mut", format!("&mut {name} = state.get_mut()")),
                Receiver::Consumed => ("mut", format!("{name} = state.take()")),
            };
            lock = format!("let {lock_as} state = this.lock(py)?; let this: {local}?;");
            if operation.given().count() < operation.parameters.len() {
                lock += "storage.prepared_at = Some(this.applied_index());";
            }
        }
        (Some(ty), _) => {
            parameters += "this: Object<'py>,";
            let name = operation.owner.as_deref().unwrap_or_default();
            body += &format!("let this: {name} = convert::read(&this, {})?;", form(&ty));
        }
        _ => {}
    }
    for parameter in &operation.parameters {
        let (ty, statement) = argument(parameter, operation.is_merge());
        parameters += &format!("{}: {ty},", parameter.name);
        body += &statement;
    }
    let call = match &operation.parameters[..] {
        [other] if operation.is_merge() => {
            format!("{0}.into_iter().try_fold(this, |this, {0}| {call})", other.name)
        }
        _ if operation.options.has("py.detach") => format!("py.detach(|| {call})"),
        _ => call.clone(),
    };
    let (name, output) = (operation.flat_name(), output(result, "result"));
    format!(
        "#[pyfunction]
        fn {name}<'py>(py: Python<'py>, {parameters}) -> PyResult<Object<'py>> {{
            guarded(|| {{ {body} {lock} let result = {call}?; {output} }})
        }}\n\n"
    )
}

/// The type that pyo3 gives for a parameter, and the statement that makes the core's own of it.
fn argument(Parameter { name, ty, owned, options, .. }: &Parameter, is_many: bool) -> (&'static str, String) {
    let read = format!("convert::read(&{name}, {})?", form(ty));
    let statement = match ty {
        Type::Bytes => return ("&[u8]", String::new()),
        Type::Handle(_) => return ("&Handle", format!("let {name}: {owned} = {name}.copy(py)?;")),
        Type::Storage => format!("let mut {name} = HostStorage::new({name});"),
        Type::Files => format!("let mut {name} = HostFiles({name});"),
        _ if ty.holds_bytes() => format!("let {name}: {owned} = convert::FromPython::read(&{name})?;"),
        _ if is_many => format!("let {name}: Vec<{owned}> = {read};"),
        Type::Value(_) if options.has("default") => {
            format!("let {name}: Option<{owned}> = {read}; let {name} = {name}.unwrap_or_default();")
        }
        _ => format!("let {name}: {owned} = {read};"),
    };
    ("Object<'py>", statement)
}

fn output(ty: &Type, value: &str) -> String {
    match ty {
        Type::Tuple(parts) => {
            let parts = parts.iter().enumerate().map(|(at, part)| output(part, &format!("{value}.{at}")) + "?,");
            format!("convert::object(py, ({}))", parts.collect::<String>())
        }
        Type::Handle(_) => format!("convert::object(py, Handle::new({value}))"),
        _ if matches!(ty.required(), Type::Handle(_)) => format!("convert::object(py, {value}.map(Handle::new))"),
        _ if ty.holds_bytes() => format!("{value}.to_python(py)"),
        _ => format!("convert::write(py, &{value}, {})", form(ty)),
    }
}

/// A `Form`, which is that of the items for a list, a map or an option.
fn form(ty: &Type) -> String {
    match ty {
        Type::Option(inner) | Type::List(inner) | Type::Map(inner) => form(inner),
        Type::Id(_) => "Form::Id".into(),
        Type::Version | Type::Error => format!("Form::{ty:?}"),
        Type::Value(name) => format!("Form::Value(&forms::{})", name.to_shouty_snake_case()),
        _ => "Form::Plain".into(),
    }
}

pub fn forms(api: &Api) -> Result<File> {
    let mut text = String::from("use crate::convert::{Class, Form, Shape};\n\n");
    for module in api.modules.iter().filter(|module| module.name != "sim") {
        let class = |name: &str, shape: String| format!("Class::new({:?}, {name:?}, {shape})", package(module.name));
        for definition in &module.definitions {
            let name = definition.name.to_shouty_snake_case();
            let shape = match &definition.shape {
                Shape::Struct(all) => format!("Shape::Struct {{ kind: None, fields: &{} }}", fields(all)),
                Shape::Enum(words) => {
                    format!("Shape::Enum(&{:?})", words.iter().map(|word| &word.name).collect::<Vec<_>>())
                }
                Shape::Union(variants) => {
                    text += &format!("static {name}_VARIANTS: [Class; {}] = [", variants.len());
                    for variant in variants {
                        let (kind, fields) = (&variant.name, fields(&variant.fields));
                        let shape = format!("Shape::Struct {{ kind: Some({kind:?}), fields: &{fields} }}");
                        text += &(class(&hints::subclass(definition, variant), shape) + ",");
                    }
                    text += "];\n";
                    format!("Shape::Union(&{name}_VARIANTS)")
                }
            };
            text += &format!("pub static {name}: Class = {};\n\n", class(&definition.name, shape));
        }
    }
    File::rust("bindings-py/src/generated/forms.rs", &text.replace("&forms::", "&"))
}

fn fields(fields: &[Field]) -> String {
    let fields = fields.iter().map(|field| format!("({:?}, {}),", hints::name(&field.name), form(&field.ty)));
    format!("[{}]", fields.collect::<String>())
}
