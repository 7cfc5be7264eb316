//! Documentation, as paragraphs of one line each, with code in backticks and no links.

use std::collections::BTreeMap;
use std::fs;
use std::sync::LazyLock;

use anyhow::Result;
use quote::ToTokens;
use regex_lite::Regex;
use syn::{Attribute, Expr, ExprLit, ImplItem, Item, Lit, Visibility};
use walkdir::WalkDir;

pub type Docs = BTreeMap<(Option<String>, String), String>;

static LINK: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\[([^\]]+)\]\([^)]*\)|\[(`[^\]]+`)\]").unwrap());

/// Rustdoc's text up to its first example or heading, which would be about Rust.
pub fn plain(text: &str) -> String {
    let paragraphs =
        text.split("\n\n").take_while(|paragraph| !paragraph.starts_with(['#']) && !paragraph.starts_with("```"));
    let unwrapped: Vec<_> = paragraphs.map(|paragraph| paragraph.trim().replace('\n', " ")).collect();
    LINK.replace_all(&unwrapped.join("\n\n"), "$1$2").into()
}

/// The doc comment among these attributes.
pub fn comment_of(attributes: &[Attribute]) -> String {
    let line = |attribute: &Attribute| match &attribute.meta.require_name_value().ok()?.value {
        Expr::Lit(ExprLit { lit: Lit::Str(text), .. }) if attribute.path().is_ident("doc") => {
            Some(text.value().trim().to_owned())
        }
        _ => None,
    };
    plain(&attributes.iter().filter_map(line).collect::<Vec<_>>().join("\n"))
}

/// That of each public function and struct of the core, by the type that it belongs to, if any, and its name.
pub fn of_core() -> Result<Docs> {
    let mut docs = BTreeMap::new();
    for entry in
        WalkDir::new("core/src").sort_by_file_name().into_iter().filter_entry(|entry| entry.file_name() != "sim")
    {
        let path = entry?.into_path();
        if path.extension().is_none_or(|extension| extension != "rs") {
            continue;
        }
        for item in syn::parse_file(&fs::read_to_string(path)?)?.items {
            match item {
                Item::Fn(function) if matches!(function.vis, Visibility::Public(_)) => {
                    docs.insert((None, function.sig.ident.to_string()), comment_of(&function.attrs));
                }
                Item::Struct(item) if matches!(item.vis, Visibility::Public(_)) => {
                    docs.insert((None, item.ident.to_string()), comment_of(&item.attrs));
                }
                Item::Impl(block) => {
                    let owner = block.self_ty.to_token_stream().to_string();
                    for item in block.items {
                        if let ImplItem::Fn(function) = item
                            && matches!(function.vis, Visibility::Public(_))
                        {
                            docs.insert(
                                (Some(owner.clone()), function.sig.ident.to_string()),
                                comment_of(&function.attrs),
                            );
                        }
                    }
                }
                _ => {}
            }
        }
    }
    Ok(docs)
}
