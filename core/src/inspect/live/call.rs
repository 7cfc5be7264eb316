//! What a host is asked to send, and what it brings back.

use serde::{Deserialize, Serialize};

/// How a call is sent.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum CallMethod {
    /// A unary gRPC call. A host that cannot make one reports that it failed, and is then asked to use the gateway.
    Grpc,
    /// An HTTP GET.
    Get,
    /// An HTTP POST.
    Post,
}

/// One request for the host to send, once. The host must follow no redirect and use no proxy.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Call {
    /// The number to give its reply.
    pub id: u32,
    /// Where to send it: `http://` or `https://` with a host and port, or `unix://` or `unixs://` with a socket's path.
    pub endpoint: String,
    /// How to send it.
    pub method: CallMethod,
    /// The HTTP path, which for gRPC is the method's full name.
    pub path: String,
    /// The body, which may hold a password. For gRPC it is the message without its frame. Outside Rust it is in base64.
    #[serde(with = "in_base64")]
    #[cfg_attr(feature = "schema", schemars(with = "String"))]
    pub body: Vec<u8>,
    /// The value of the `authorization` header or metadata, if there is one.
    pub token: Option<String>,
    /// How long a reply is of use. The host need not report that this time has run out.
    pub timeout_ms: u64,
}

/// How a call ended.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(tag = "kind", rename_all = "snake_case", deny_unknown_fields)]
#[non_exhaustive]
pub enum CallResult {
    /// A gRPC status came.
    Grpc {
        /// Its code, which is 0 for success.
        code: u32,
        /// Its message.
        message: String,
        /// The reply's message without its frame. Outside Rust it is in base64.
        #[serde(with = "in_base64")]
        #[cfg_attr(feature = "schema", schemars(with = "String"))]
        body: Vec<u8>,
    },
    /// An HTTP response came that holds no gRPC status.
    Http {
        /// Its status code.
        status: u16,
        /// Its body, unparsed.
        body: String,
    },
    /// Nothing came.
    Failed {
        /// The cause, in the words of the host's client. A fault of TLS should start with `tls:`.
        error: String,
    },
}

/// The end of one call. One that comes late, twice or not at all does no harm.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct CallReply {
    /// The call's number.
    pub id: u32,
    /// How it ended.
    pub result: CallResult,
}

impl CallReply {
    /// A reply with these parts.
    pub fn new(id: u32, result: CallResult) -> Self {
        Self { id, result }
    }
}

mod in_base64 {
    use base64::prelude::{BASE64_STANDARD, Engine};
    use serde::{Deserialize, Deserializer, Serializer, de};

    pub(super) fn serialize<S: Serializer>(bytes: &[u8], serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&BASE64_STANDARD.encode(bytes))
    }

    pub(super) fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<u8>, D::Error> {
        BASE64_STANDARD.decode(String::deserialize(deserializer)?).map_err(de::Error::custom)
    }
}
