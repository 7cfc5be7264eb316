//! `roster.h`: what cbindgen makes of the library's source, with the core's error table.

use std::{env, fs};

use anyhow::Result;
use cbindgen::{Builder, Config, DocumentationStyle, Language, SortKey, Style};
use heck::ToShoutySnakeCase;
use raft_roster::ErrorCode;
use regex_lite::Regex;

/// The wrappers of `pointer.rs`, as cbindgen must see them. It looks through `Pin`, which here only keeps the closing
/// bracket company.
const POINTERS: [(&str, &str); 4] =
    [("Ref<", "*const Pin<"), ("Mut<", "*mut Pin<"), ("Out<", "*mut Pin<"), ("Owned<", "*mut Pin<")];

pub fn text(source: &str) -> Result<String> {
    let plain = |line: &str| {
        let is_declaration = line.starts_with("pub struct") || line.starts_with("impl");
        let wrappers = if is_declaration { &[][..] } else { &POINTERS };
        wrappers.iter().fold(format!("{line}\n"), |line, (wrapper, plain)| line.replace(wrapper, plain))
    };
    let scratch = env::current_exe()?.with_extension("rs");
    fs::write(&scratch, source.lines().map(plain).collect::<String>())?;
    let mut header = Vec::new();
    Builder::new().with_config(config()).with_src(&scratch).generate()?.write(&mut header);
    // cbindgen calls a `List<roster_id>` `List_roster_id`, and we call it `roster_id_list`.
    Ok(Regex::new(r"\bList_(\w+)")?.replace_all(str::from_utf8(&header)?, "${1}_list").into())
}

fn config() -> Config {
    let code = |code: &ErrorCode| {
        let name = code.name().to_shouty_snake_case();
        format!("  // {}\n  ROSTER_ERROR_{name} = {},\n", code.description(), code.number())
    };
    let codes: String = ErrorCode::ALL.iter().map(code).collect();
    Config {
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
        after_includes: Some(format!(
            "\n// The values of `roster_error.code`. Later releases add to them.\nenum {{\n{codes}}};"
        )),
        trailer: Some(format!("{}\n#endif  // ROSTER_H", include_str!("inline.h"))),
        ..Config::default()
    }
}
