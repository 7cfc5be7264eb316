//! Plain values, from which every other layer is built.

pub(crate) mod bytes;
pub(crate) mod change;
mod change_json;
pub(crate) mod configuration;
pub(crate) mod error;
pub(crate) mod error_field;
#[cfg(feature = "inspect")]
pub(crate) mod flags;
pub(crate) mod id;
pub(crate) mod limits;
pub(crate) mod member;
pub(crate) mod release;
pub(crate) mod rules;
pub(crate) mod sort;
pub(crate) mod url;
pub(crate) mod version;

/// Gives a type the JSON form of its `Display` and `FromStr`.
macro_rules! serde_as_text {
    ($type:ident, $expecting:literal) => {
        impl serde::Serialize for $type {
            fn serialize<S: serde::Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
                out.collect_str(self)
            }
        }

        impl<'de> serde::Deserialize<'de> for $type {
            fn deserialize<D: serde::Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
                input.deserialize_str($crate::value::TextVisitor($expecting, core::marker::PhantomData))
            }
        }

        #[cfg(feature = "schema")]
        impl schemars::JsonSchema for $type {
            fn schema_name() -> alloc::borrow::Cow<'static, str> {
                stringify!($type).into()
            }

            fn json_schema(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
                schemars::json_schema!({ "type": "string", "description": $expecting })
            }
        }
    };
}
use serde_as_text;

struct TextVisitor<T>(&'static str, core::marker::PhantomData<T>);

impl<T: core::str::FromStr<Err = crate::Error>> serde::de::Visitor<'_> for TextVisitor<T> {
    type Value = T;

    fn expecting(&self, f: &mut core::fmt::Formatter) -> core::fmt::Result {
        f.write_str(self.0)
    }

    fn visit_str<E: serde::de::Error>(self, text: &str) -> Result<T, E> {
        text.parse().map_err(E::custom)
    }
}
