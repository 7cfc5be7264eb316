//! The first stage: from text, files and settings to what each source said, unjudged.

pub(crate) mod address;
pub(crate) mod declared;
pub(crate) mod disk;
pub(crate) mod errors;
pub(crate) mod evidence;
pub(crate) mod lock;
pub(crate) mod settings;
pub(crate) mod stated_version;
pub(crate) mod text;
