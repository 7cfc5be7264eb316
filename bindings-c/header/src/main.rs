//! Prints `roster.h`: what cbindgen makes of the library's source, with the core's error table.

use std::error::Error;
use std::fmt::Write;
use std::fs;

use cbindgen::{Builder, Config, DocumentationStyle, Language, SortKey, Style};
use heck::ToShoutySnakeCase;
use raft_roster::ErrorCode;

const SOURCE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../src");

/// The pointer wrappers of `ffi.rs`, as cbindgen must see them. It looks through `Pin`, which here
/// only keeps the closing bracket company.
const POINTERS: [(&str, &str); 4] =
    [("Ref<", "*const Pin<"), ("Mut<", "*mut Pin<"), ("Out<", "*mut Pin<"), ("Owned<", "*mut Pin<")];

fn main() -> Result<(), Box<dyn Error>> {
    let scratch = std::env::current_exe()?.with_extension("rs");
    fs::write(&scratch, source()?)?;
    let mut header = Vec::new();
    Builder::new().with_config(config()?).with_src(&scratch).generate()?.write(&mut header);
    print!("{}", name_lists(&String::from_utf8(header)?));
    Ok(())
}

/// Every module, in the order of `lib.rs`, which is thus the order of the header.
fn source() -> Result<String, Box<dyn Error>> {
    let root = fs::read_to_string(format!("{SOURCE}/lib.rs"))?;
    let mut source = String::new();
    for module in root.lines().filter_map(|line| line.strip_prefix("mod ")?.strip_suffix(';')) {
        for line in fs::read_to_string(format!("{SOURCE}/{module}.rs"))?.lines() {
            let is_declaration = line.starts_with("pub struct") || line.starts_with("impl");
            let wrappers = if is_declaration { &[][..] } else { &POINTERS };
            let line = wrappers.iter().fold(line.to_owned(), |line, (wrapper, plain)| line.replace(wrapper, plain));
            if !line.starts_with("//!") {
                writeln!(source, "{line}")?;
            }
        }
    }
    Ok(source)
}

fn config() -> Result<Config, std::fmt::Error> {
    Ok(Config {
        language: Language::C,
        style: Style::Both,
        cpp_compat: true,
        usize_is_size_t: true,
        line_length: 120,
        documentation_style: DocumentationStyle::C99,
        sort_by: SortKey::None,
        no_includes: true,
        sys_includes: ["stdbool.h", "stddef.h", "stdint.h", "string.h"].map(String::from).into(),
        header: Some(format!("{}\n#ifndef ROSTER_H\n#define ROSTER_H", include_str!("conventions.h"))),
        after_includes: Some(error_codes()?),
        trailer: Some(format!("{}\n#endif  // ROSTER_H", include_str!("inline.h"))),
        ..Config::default()
    })
}

fn error_codes() -> Result<String, std::fmt::Error> {
    let mut text = String::from("\n// The values of `roster_error.code`. Later releases add to them.\nenum {\n");
    for code in ErrorCode::ALL {
        writeln!(text, "  // {}", code.description())?;
        writeln!(text, "  ROSTER_ERROR_{} = {},", code.name().to_shouty_snake_case(), code.number())?;
    }
    Ok(text + "};")
}

/// cbindgen calls a `List<roster_id>` `List_roster_id`, and we call it `roster_id_list`.
fn name_lists(header: &str) -> String {
    let is_boundary = |c: char| !c.is_alphanumeric() && c != '_';
    let rename = |word: &str| match word.strip_prefix("List_") {
        Some(item) => {
            let name = item.trim_end_matches(is_boundary);
            format!("{name}_list{}", &item[name.len()..])
        }
        None => word.to_owned(),
    };
    header.split_inclusive(is_boundary).map(rename).collect()
}
