//! What spans the languages: the API's schema and the shared scenarios.

pub mod schema;
