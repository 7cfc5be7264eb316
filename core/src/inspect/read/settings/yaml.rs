//! YAML, with its depth and its aliases bounded, and etcd's configuration file in it.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Map, Value};
use yaml_rust2::parser::{Event, Parser};
use yaml_rust2::scanner::TScalarStyle;

use super::{Budget, JoinSettings, compose, pod};

const MOST_DEPTH: usize = 64;

/// Whether a file that starts with this line is YAML, or JSON, which etcd and Kubernetes take as well.
pub(super) fn is_start(line: &str) -> bool {
    let first_word = line.split_whitespace().next().unwrap_or_default();
    line.starts_with('{') || first_word == "---" || (first_word.ends_with(':') && !first_word.contains('='))
}

pub(super) fn read(text: &str) -> Result<JoinSettings, String> {
    let documents = Builder::new(text).documents()?;
    if let Some(settings) = pod::read(&documents)? {
        return Ok(settings);
    }
    if let Some(services) = documents.first().and_then(|document| document["services"].as_object()) {
        return compose::read(services);
    }
    let is_etcds = |key: &String| key.starts_with("initial-") || key.ends_with("-urls") || key == "data-dir";
    let top = documents.first().and_then(Value::as_object).filter(|top| top.keys().any(is_etcds));
    let Some(top) = top else { return Ok(JoinSettings::default()) };

    let mut values = BTreeMap::new();
    for (key, value) in top {
        match value {
            Value::String(text) => drop(values.insert(key.clone(), text.clone())),
            Value::Array(_) | Value::Object(_) if is_etcds(key) || key == "name" => {
                return Err(format!("etcd takes {key:?} only as one string, with commas between several values"));
            }
            _ => {}
        }
    }
    for section in ["client-transport-security", "peer-transport-security"] {
        let inner = top.get(section).and_then(Value::as_object).into_iter().flatten();
        values.extend(inner.filter_map(|(key, value)| Some((format!("{section}.{key}"), value.as_str()?.into()))));
    }
    let endpoints = top.get("discovery-config").and_then(|discovery| discovery["endpoints"][0].as_str());
    values.extend(endpoints.map(|first| ("discovery-endpoints".into(), first.into())));
    Ok(JoinSettings { config_file: Some(values), ..JoinSettings::default() })
}

/// The documents of a file in which no mapping may have a key twice.
pub(crate) fn read_strictly(text: &str) -> Result<Vec<Value>, String> {
    Builder { refuses_repeats: true, ..Builder::new(text) }.documents()
}

/// Builds values in which every scalar is a string or null.
struct Builder<'a> {
    parser: Parser<std::str::Chars<'a>>,
    /// Each anchored value, with what it cost and how deep it is.
    anchors: BTreeMap<usize, (Value, usize, usize)>,
    budget: Budget,
    refuses_repeats: bool,
}

impl<'a> Builder<'a> {
    fn new(text: &'a str) -> Self {
        let parser = Parser::new_from_str(text);
        Self { parser, anchors: BTreeMap::new(), budget: Budget::default(), refuses_repeats: false }
    }

    fn event(&mut self) -> Result<Event, String> {
        let event = self.parser.next_token();
        event.map(|(event, _)| event).map_err(|error| format!("line {}: {}", error.marker().line(), error.info()))
    }

    fn documents(mut self) -> Result<Vec<Value>, String> {
        let mut documents = Vec::new();
        loop {
            match self.event()? {
                Event::StreamEnd => return Ok(documents),
                Event::DocumentStart => documents.extend(self.node(0)?),
                _ => {}
            }
        }
    }

    /// `None` at the end of the enclosing list or mapping.
    fn node(&mut self, depth: usize) -> Result<Option<Value>, String> {
        let too_deep = || format!("more than {MOST_DEPTH} levels of nesting");
        if depth > MOST_DEPTH {
            return Err(too_deep());
        }
        let spent = self.budget.0;
        self.budget.spend(Budget::ITEM_BYTES)?;
        let (value, anchor) = match self.event()? {
            Event::Alias(anchor) => {
                let (value, cost, height) = self.anchors.get(&anchor).ok_or("an alias refers to itself")?;
                self.budget.spend(*cost)?;
                return if depth + height > MOST_DEPTH { Err(too_deep()) } else { Ok(Some(value.clone())) };
            }
            Event::Scalar(text, TScalarStyle::Plain, anchor, _) if matches!(text.as_str(), "" | "~" | "null") => {
                (Value::Null, anchor)
            }
            Event::Scalar(text, _, anchor, _) => {
                self.budget.spend(text.len())?;
                (Value::String(text), anchor)
            }
            Event::SequenceStart(anchor, _) => {
                (std::iter::from_fn(|| self.node(depth + 1).transpose()).collect::<Result<_, _>>()?, anchor)
            }
            Event::MappingStart(anchor, _) => (Value::Object(self.mapping(depth + 1)?), anchor),
            _ => return Ok(None),
        };
        if anchor != 0 {
            let cost = self.budget.0 - spent;
            self.budget.spend(cost)?;
            self.anchors.insert(anchor, (value.clone(), cost, height(&value)));
        }
        Ok(Some(value))
    }

    fn mapping(&mut self, depth: usize) -> Result<Map<String, Value>, String> {
        let (mut mapping, mut own_keys) = (Map::new(), BTreeSet::new());
        while let Some(key) = self.node(depth)? {
            match (key.as_str(), self.node(depth)?.unwrap_or_default()) {
                (Some("<<"), merged) => {
                    let sources = merged.as_array().map_or(std::slice::from_ref(&merged), Vec::as_slice);
                    for (key, value) in sources.iter().filter_map(Value::as_object).flatten() {
                        mapping.entry(key).or_insert_with(|| value.clone());
                    }
                }
                (Some(key), _) if self.refuses_repeats && !own_keys.insert(key.to_owned()) => {
                    return Err(format!("the key {key:?} is given twice in one mapping"));
                }
                (Some(key), value) => drop(mapping.insert(key.into(), value)),
                // `{{ name }}` parses as a mapping whose key is a mapping.
                (None, _) => return Err("a key is not text; is this a template that has not been filled in?".into()),
            }
        }
        Ok(mapping)
    }
}

/// The items of a list. Anything else has none.
pub(super) fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

fn height(value: &Value) -> usize {
    items(value)
        .chain(value.as_object().into_iter().flat_map(Map::values))
        .map(|child| height(child) + 1)
        .max()
        .unwrap_or(0)
}
