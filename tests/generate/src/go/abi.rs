//! The C library as Go reaches it: functions by number, and structs by the offsets of their fields.

use super::{exported, unexported};
use crate::c::{Abi, CType, Function};

/// What Go calls a function, a struct or a constant of the library, after a prefix of its own.
pub fn short(name: &str) -> String {
    exported(&name["roster_".len()..])
}

/// Those that return a struct only spare C some typing.
fn functions(abi: &Abi) -> impl Iterator<Item = &Function> {
    abi.functions.iter().filter(|function| function.result.as_ref().is_none_or(|result| !is_struct(abi, result)))
}

pub fn is_struct(abi: &Abi, c: &CType) -> bool {
    match c {
        CType::Named(name) => abi.fields(name).is_some(),
        CType::List(_) => true,
        CType::Pointer(_) => false,
    }
}

pub fn shared(abi: &Abi) -> String {
    let number = |(at, function): (usize, &Function)| format!("fn{} function = {at}\n", short(&function.name));
    let numbers: String = functions(abi).enumerate().map(number).collect();
    let constants: String =
        abi.constants.iter().map(|each| format!("{} = {}\n", constant(&each.name), each.value)).collect();
    let slots = functions(abi).map(|function| function.parameters.len()).max().unwrap_or_default();
    format!(
        "// The functions of the library.\nconst (\n{numbers})\n
        // slots is the most arguments that a function takes.\nconst slots = {slots}\n
        // The constants of the header.\nconst (\n{constants})\n"
    )
}

pub fn constant(name: &str) -> String {
    unexported(&name.to_lowercase())
}

/// The C compiler says where the fields are, and makes each call from the slots that hold its arguments.
pub fn for_cgo(abi: &Abi) -> String {
    let case = |(at, Function { name, parameters, result }): (usize, &Function)| {
        let argument = |(at, c): (usize, &CType)| match is_struct(abi, c) {
            true => format!("*SLOT({at}, {} *)", spell(c)),
            false => format!("SLOT({at}, {})", spell(c)),
        };
        let arguments: Vec<_> = parameters.iter().enumerate().map(argument).collect();
        let keep = match result {
            Some(CType::Pointer(_)) => "SLOT(0, const void *) = ".into(),
            Some(scalar) => format!("SLOT(0, {}) = ", spell(scalar)),
            None => String::new(),
        };
        format!("  case {at}: {keep}{name}({}); break;\n", arguments.join(", "))
    };
    let cases: String = functions(abi).enumerate().map(case).collect();
    let places = places(
        abi,
        |name| format!("address(C.sizeof_{name})"),
        |name, field| format!("address(unsafe.Offsetof(C.{name}{{}}.{field}))"),
    );
    format!(
        "/*\n#include <roster.h>\n\n#define SLOT(at, type) (*(type *)&slots[at])\n
static void call(int function, uint64_t *slots) {{\n  switch (function) {{\n{cases}  }}\n}}\n*/
        import \"C\"\n\nimport \"unsafe\"\n
        func callC(fn function, slots unsafe.Pointer) {{ C.call(C.int(fn), (*C.uint64_t)(slots)) }}\n\n{places}"
    )
}

pub fn for_wazero(abi: &Abi) -> String {
    let names: String = functions(abi).map(|function| format!("{:?},\n", function.name)).collect();
    let places = places(
        abi,
        |name| format!("address({})", measure(abi, &CType::named(name)).0),
        |name, field| {
            format!(
                "address({})",
                offsets(abi, name).0.iter().find(|(each, _)| each == field).map_or(0, |found| found.1)
            )
        },
    );
    format!("// exports has the name of each function.\nvar exports = [...]string{{\n{names}}}\n\n{places}")
}

fn places(abi: &Abi, size: impl Fn(&str) -> String, offset: impl Fn(&str, &str) -> String) -> String {
    let mut text = String::from("// The size of each struct, and where its fields start.\nconst (\n");
    for (name, fields) in &abi.structs {
        text += &format!("\nsizeof{} = {}\n", short(name), size(name));
        for (field, _) in fields.iter().filter(|(field, _)| field != "reserved") {
            text += &format!("{} = {}\n", place(name, field), offset(name, field));
        }
    }
    text + ")\n"
}

/// The constant that says where a field starts.
pub fn place(name: &str, field: &str) -> String {
    format!("to{}{}", short(name), exported(field))
}

/// The size and alignment of a type in wasm32.
fn measure(abi: &Abi, c: &CType) -> (u32, u32) {
    match c {
        CType::Named(name) if abi.fields(name).is_some() => offsets(abi, name).1,
        CType::Named(name) if ["u64", "i64", "roster_id"].contains(&&**name) => (8, 8),
        CType::List(_) => (8, 4),
        _ if c.is("bool") => (1, 1),
        _ => (4, 4),
    }
}

/// Where each field of a struct starts in wasm32, and the struct's size and alignment.
fn offsets(abi: &Abi, name: &str) -> (Vec<(String, u32)>, (u32, u32)) {
    let (mut starts, mut end, mut widest) = (Vec::new(), 0_u32, 1);
    for (field, c) in abi.fields(name).unwrap_or_default() {
        let (size, alignment) = measure(abi, c);
        let start = end.next_multiple_of(alignment);
        starts.push((field.clone(), start));
        (end, widest) = (start + size, widest.max(alignment));
    }
    (starts, (end.next_multiple_of(widest), widest))
}

/// A type in C's words, in which any pointer is to void.
fn spell(c: &CType) -> String {
    match c {
        CType::Pointer(_) => "void *".into(),
        CType::List(item) => format!("{}_list", spell(item)),
        CType::Named(name) => match &**name {
            "u32" | "u64" => format!("uint{}_t", &name[1..]),
            "i64" => "int64_t".into(),
            "usize" => "size_t".into(),
            "c_int" => "int".into(),
            _ => name.clone(),
        },
    }
}
