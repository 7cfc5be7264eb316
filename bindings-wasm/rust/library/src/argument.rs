//! Reading an argument with JavaScript's own JSON parser, since serde_json's would be a sixth of this module.
//!
//! `src/codec.ts` has checked every type and key and filled in the defaults, so a struct is read
//! by position, and only what the core's own types refuse needs a message.

use alloc::string::ToString;
use core::fmt::{self, Display};

use raft_roster::Error;
use roster_wasm_convert::Result;
use serde::de::{self, DeserializeOwned, DeserializeSeed, Expected, IntoDeserializer, Unexpected, Visitor};
use wasm_bindgen::prelude::*;

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(js_namespace = JSON)]
    fn parse(json: &str) -> JsValue;
    #[wasm_bindgen(js_namespace = Reflect, js_name = get)]
    fn field(object: &JsValue, key: &str) -> JsValue;
    #[wasm_bindgen(js_namespace = Reflect, js_name = get)]
    fn item(array: &JsValue, index: u32) -> JsValue;
    #[wasm_bindgen(js_namespace = Object)]
    fn entries(object: &JsValue) -> JsValue;
}

pub(crate) fn from_json<T: DeserializeOwned>(json: &str) -> Result<T> {
    T::deserialize(Value(&parse(json))).map_err(Refusal::into_thrown)
}

#[derive(Debug)]
struct Refusal(JsValue);

impl Refusal {
    fn into_thrown(self) -> roster_wasm_convert::Thrown {
        Error::InvalidArgument { reason: self.0.as_string().unwrap_or_default() }.into()
    }

    fn unchecked() -> Self {
        Self("a value has the wrong type".into())
    }
}

impl Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.0.as_string().unwrap_or_default())
    }
}

impl core::error::Error for Refusal {}

/// serde's own messages would bring in the code that prints floats.
impl de::Error for Refusal {
    fn custom<T: Display>(message: T) -> Self {
        Self(message.to_string().into())
    }

    fn invalid_type(_: Unexpected, _: &dyn Expected) -> Self {
        Self::unchecked()
    }

    fn invalid_length(_: usize, _: &dyn Expected) -> Self {
        Self::unchecked()
    }

    fn invalid_value(found: Unexpected, _: &dyn Expected) -> Self {
        let Unexpected::Unsigned(number) = found else { return Self::unchecked() };
        Self::custom(format_args!("{number} is too large"))
    }
}

type Read<T> = core::result::Result<T, Refusal>;

struct Value<'a>(&'a JsValue);

impl<'de> de::Deserializer<'de> for Value<'_> {
    type Error = Refusal;

    fn deserialize_any<V: Visitor<'de>>(self, _: V) -> Read<V::Value> {
        Err(Refusal::unchecked())
    }

    fn deserialize_bool<V: Visitor<'de>>(self, visitor: V) -> Read<V::Value> {
        visitor.visit_bool(self.0.is_truthy())
    }

    fn deserialize_u32<V: Visitor<'de>>(self, visitor: V) -> Read<V::Value> {
        self.deserialize_u64(visitor)
    }

    fn deserialize_u64<V: Visitor<'de>>(self, visitor: V) -> Read<V::Value> {
        visitor.visit_u64(self.0.as_f64().ok_or_else(Refusal::unchecked)? as u64)
    }

    fn deserialize_str<V: Visitor<'de>>(self, visitor: V) -> Read<V::Value> {
        self.deserialize_string(visitor)
    }

    fn deserialize_string<V: Visitor<'de>>(self, visitor: V) -> Read<V::Value> {
        visitor.visit_string(self.0.as_string().ok_or_else(Refusal::unchecked)?)
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Read<V::Value> {
        if self.0.is_null_or_undefined() { visitor.visit_none() } else { visitor.visit_some(self) }
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Read<V::Value> {
        visitor.visit_seq(Items { array: self.0, next: 0 })
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Read<V::Value> {
        visitor.visit_map(Items { array: &entries(self.0), next: 0 })
    }

    fn deserialize_struct<V: Visitor<'de>>(self, _: &str, keys: &'static [&str], visitor: V) -> Read<V::Value> {
        visitor.visit_seq(Fields { object: self.0, keys: keys.iter() })
    }

    /// Only enums without data are read this way.
    fn deserialize_enum<V: Visitor<'de>>(self, _: &str, names: &'static [&str], visitor: V) -> Read<V::Value> {
        visitor.visit_enum(self.position_in(names)?.into_deserializer())
    }

    serde::forward_to_deserialize_any! {
        i8 i16 i32 i64 u8 u16 f32 f64 char bytes byte_buf unit unit_struct newtype_struct tuple tuple_struct
        identifier ignored_any
    }
}

impl Value<'_> {
    fn position_in(&self, names: &[&str]) -> Read<u32> {
        let name = self.0.as_string().unwrap_or_default();
        names.iter().position(|known| *known == name).map(|at| at as u32).ok_or_else(Refusal::unchecked)
    }
}

struct Fields<'a> {
    object: &'a JsValue,
    keys: core::slice::Iter<'static, &'static str>,
}

impl Fields<'_> {
    fn next(&mut self) -> JsValue {
        self.keys.next().map_or(JsValue::UNDEFINED, |key| field(self.object, key))
    }
}

impl<'de> de::SeqAccess<'de> for Fields<'_> {
    type Error = Refusal;

    fn next_element_seed<T: DeserializeSeed<'de>>(&mut self, seed: T) -> Read<Option<T::Value>> {
        seed.deserialize(Value(&self.next())).map(Some)
    }
}

/// The items of a list, or the pairs of a map.
struct Items<'a> {
    array: &'a JsValue,
    next: u32,
}

impl Items<'_> {
    fn next(&mut self) -> Option<JsValue> {
        self.next += 1;
        Some(item(self.array, self.next - 1)).filter(|item| !item.is_undefined())
    }
}

impl<'de> de::SeqAccess<'de> for Items<'_> {
    type Error = Refusal;

    fn next_element_seed<T: DeserializeSeed<'de>>(&mut self, seed: T) -> Read<Option<T::Value>> {
        self.next().map(|item| seed.deserialize(Value(&item))).transpose()
    }
}

impl<'de> de::MapAccess<'de> for Items<'_> {
    type Error = Refusal;

    fn next_key_seed<K: DeserializeSeed<'de>>(&mut self, seed: K) -> Read<Option<K::Value>> {
        self.next().map(|pair| seed.deserialize(Value(&item(&pair, 0)))).transpose()
    }

    fn next_value_seed<V: DeserializeSeed<'de>>(&mut self, seed: V) -> Read<V::Value> {
        seed.deserialize(Value(&item(&item(self.array, self.next - 1), 1)))
    }
}
