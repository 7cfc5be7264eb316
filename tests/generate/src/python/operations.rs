//! Operations as Python functions, each of which checks its arguments and calls the native module.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use heck::ToSnakeCase;
use regex_lite::Regex;

use super::{block, docstring, hints, package, path, source, value_imports};
use crate::model::{Api, Module, Operation, Parameter, Receiver, Type};
use crate::output::File;

/// The functions of a module, and the operations of its handles.
pub fn module(api: &Api, module: &Module) -> Result<File> {
    let own = || api.operations.iter().filter(|operation| operation.module == module.name && is_public(operation));
    let mut functions = Functions::default();
    let mut text = functions.write(api, |operation| operation.module == module.name && is_free(operation));
    for class in own().filter_map(handle_class).collect::<BTreeSet<_>>() {
        let is_in = |operation: &Operation| handle_class(operation).as_ref() == Some(&class);
        let keeps_storage = own().any(|each| is_in(each) && each.given().count() < each.parameters.len());
        let head = format!("class {class}Operations({})", if keeps_storage { "HandleWithStorage" } else { "Handle" });
        text += &block(&head, &format!("__slots__ = ()\n\n{}", functions.write(api, is_in)));
    }
    let names = own().filter(|operation| is_free(operation)).map(name).collect();
    let path = path(&package(module.name), "_operations.py");
    let imports = format!("import {}\n{}", package(module.name), value_imports(api, module.name, true));
    source(path, &imports, names, &(text + &functions.checks()))
}

/// The declaration of the native function.
pub fn stub(operation: &Operation) -> String {
    let mut parameters: Vec<_> = operation.receiver.iter().map(|_| "this: object".to_owned()).collect();
    parameters.extend(operation.parameters.iter().map(|each| format!("{}: object", hints::name(&each.name))));
    let result = hints::result(&operation.result, &|_| "Handle".into()).replace("dict[", "Mapping[");
    format!("def {}({}) -> {result}: ...\n", operation.flat_name(), parameters.join(", "))
}

fn is_public(operation: &Operation) -> bool {
    !operation.options.has("py.by_hand")
}

/// IDs are plain integers, so their operations are functions too.
fn is_free(operation: &Operation) -> bool {
    operation.owner.as_deref().is_none_or(|owner| matches!(Type::named(owner), Type::Id(_)))
}

/// What only reads a cluster is also offered by a machine's view of one.
fn handle_class(operation: &Operation) -> Option<String> {
    let Type::Handle(class) = Type::named(operation.owner.as_deref()?) else { return None };
    Some(if class == "Cluster" && operation.receiver == Some(Receiver::Shared) { "ClusterView".into() } else { class })
}

fn name(operation: &Operation) -> String {
    operation.options.get("py").map_or_else(|| hints::name(&operation.name), Into::into)
}

/// Writes the functions of one file, and collects the checks of their arguments.
#[derive(Default)]
pub struct Functions {
    /// The annotation that each stands for, by its name.
    checks: BTreeMap<String, String>,
}

impl Functions {
    pub fn write(&mut self, api: &Api, is_wanted: impl Fn(&Operation) -> bool) -> String {
        let wanted = api.operations.iter().filter(|operation| is_public(operation) && is_wanted(operation));
        wanted.map(|operation| self.function(api, operation)).collect()
    }

    /// They end the file, where every class is defined.
    pub fn checks(&self) -> String {
        self.checks.iter().map(|(name, hint)| format!("{name} = shape_of({hint}).check\n")).collect()
    }

    fn function(&mut self, api: &Api, operation: &Operation) -> String {
        let is_handle = handle_class(operation).is_some();
        let makes_own = operation.receiver.is_none()
            && matches!(&operation.result, Type::Handle(name) if operation.owner.as_ref() == Some(name));
        let is_init = makes_own && operation.name == "new";
        let (decorator, first) = match operation.receiver {
            _ if is_free(operation) => ("", None),
            Some(_) if operation.options.has("property") => ("@property\n", Some("self")),
            None if !makes_own => ("@staticmethod\n", None),
            None if !is_init => ("@classmethod\n", Some("cls")),
            _ => ("", Some("self")),
        };
        let mut parameters: Vec<String> = first.iter().map(|&name| name.into()).collect();
        let mut arguments: Vec<String> =
            operation.receiver.iter().map(|_| if is_handle { "self._handle" } else { "self" }.into()).collect();
        if operation.is_merge() {
            let hint = hints::field(&operation.result);
            parameters.push(format!("*others: {hint}"));
            arguments.push(self.check(&format!("Iterable[{hint}]"), "others", "others"));
        } else {
            parameters.extend(operation.given().map(declare));
            arguments.extend(operation.parameters.iter().map(|parameter| self.pass(parameter)));
        }

        let call = format!("_native.{}({})", operation.flat_name(), arguments.join(", "));
        let (name, result, body) = match &operation.result {
            _ if is_init => ("__init__".into(), "None".into(), format!("self._handle = {call}")),
            _ if makes_own => (name(operation), "Self".into(), format!("return cls._wrap({call})")),
            ty => (name(operation), hints::result(ty, &|name| class_path(api, name)), give(api, ty, &call)),
        };
        let head = format!("{decorator}def {name}({}) -> {result}", parameters.join(", "));
        block(&head, &format!("{}{body}\n", docstring(&docs(operation))))
    }

    /// The argument of the native function.
    fn pass(&mut self, parameter: &Parameter) -> String {
        let (name, hint) = (hints::name(parameter.name_in("py")), hints::parameter(parameter));
        match parameter.ty {
            Type::Storage if parameter.options.has("kept") => "self._kept_storage()".into(),
            Type::Storage => format!("Checked({name})"),
            Type::Handle(_) => format!("handle_of({name}, {hint}, {name:?})"),
            Type::Bytes if parameter.options.has("py.text") => self.check("bytes", &format!("encoded({name})"), &name),
            _ => self.check(&hint, &name, &name),
        }
    }

    fn check(&mut self, hint: &str, value: &str, name: &str) -> String {
        let check = format!("_check_{}", hint.replace('|', "or").to_snake_case());
        self.checks.insert(check.clone(), hint.into());
        format!("{check}({value}, {name:?})")
    }
}

fn declare(parameter: &Parameter) -> String {
    let implied = match parameter.ty {
        Type::Map(_) => "FrozenMap({})",
        Type::List(_) => "()",
        _ => "None",
    };
    let default = parameter.options.get("py.default").or(parameter.options.has("default").then_some(implied));
    let default = default.map_or_else(String::new, |default| format!(" = {default}"));
    format!("{}: {}{default}", hints::name(parameter.name_in("py")), hints::parameter(parameter))
}

/// The statements that return the result of a call, with each handle in its class.
fn give(api: &Api, ty: &Type, call: &str) -> String {
    match ty {
        Type::Unit => call.into(),
        Type::Tuple(parts) => {
            let names: Vec<_> = (0..parts.len()).map(|at| format!("part_{at}")).collect();
            let wrapped: Vec<_> = parts.iter().zip(&names).map(|(part, name)| wrap(api, part, name)).collect();
            format!("{} = {call}\nreturn {}", names.join(", "), wrapped.join(", "))
        }
        Type::Option(inner) if matches!(**inner, Type::Handle(_)) => {
            format!("handle = {call}\nreturn {}", wrap(api, ty, "handle"))
        }
        _ => format!("return {}", wrap(api, ty, call)),
    }
}

fn wrap(api: &Api, ty: &Type, value: &str) -> String {
    match (ty, ty.required()) {
        (Type::Handle(class), _) => format!("{}._wrap({value})", class_path(api, class)),
        (_, handle @ Type::Handle(_)) => format!("None if {value} is None else {}", wrap(api, handle, value)),
        (Type::Map(_), _) => format!("dict({value})"),
        _ => value.into(),
    }
}

/// A handle's class is in the package of the module that declares its operations.
fn class_path(api: &Api, class: &str) -> String {
    let own = api.operations.iter().find(|operation| operation.owner.as_deref() == Some(class));
    format!("{}.{class}", package(own.map_or("core", |operation| operation.module)))
}

fn docs(operation: &Operation) -> String {
    let docs = Regex::new(r"\bError::(\w+)").expect("it is valid").replace_all(&operation.docs, "${1}Error");
    if operation.is_test() { format!("{docs}\n\nIt raises an exception if the answer is no.") } else { docs.into() }
}
