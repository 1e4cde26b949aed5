//! Reads a setting's value from text, as people type it.

use std::ffi::OsStr;
use std::path::PathBuf;

/// A type that a setting can have.
pub(super) trait Value: Sized {
    /// Whether the flag may stand with no value, to mean "on".
    const SWITCH: bool = false;

    /// Reads text that has been trimmed and is not empty.
    fn parse(text: &OsStr) -> Option<Self>;
}

/// `text` in lower case, with `-` read as `_`.
pub(super) fn word(text: &OsStr) -> Option<String> {
    Some(text.to_str()?.to_ascii_lowercase().replace('-', "_"))
}

/// `text` without the white space around it.
pub(super) fn trim(text: &OsStr) -> &OsStr {
    // SAFETY: the bytes come from an `OsStr`, and are cut only next to ASCII characters.
    unsafe { OsStr::from_encoded_bytes_unchecked(text.as_encoded_bytes().trim_ascii()) }
}

/// What stands before the first `=`, and what follows it if there is one.
pub(super) fn split_at_equals(text: &OsStr) -> (&OsStr, Option<&OsStr>) {
    let mut pieces = text.as_encoded_bytes().splitn(2, |&byte| byte == b'=').map(|piece| {
        // SAFETY: the bytes come from an `OsStr`, and are cut only next to an ASCII character.
        unsafe { OsStr::from_encoded_bytes_unchecked(piece) }
    });
    (pieces.next().unwrap_or_default(), pieces.next())
}

impl Value for bool {
    const SWITCH: bool = true;

    fn parse(text: &OsStr) -> Option<Self> {
        match word(text)?.as_str() {
            "on" | "yes" | "true" | "1" => Some(true),
            "off" | "no" | "false" | "0" => Some(false),
            _ => None,
        }
    }
}

impl Value for usize {
    fn parse(text: &OsStr) -> Option<Self> {
        text.to_str()?.parse().ok()
    }
}

impl Value for u32 {
    fn parse(text: &OsStr) -> Option<Self> {
        text.to_str()?.parse().ok()
    }
}

impl Value for String {
    fn parse(text: &OsStr) -> Option<Self> {
        text.to_str().map(str::to_owned)
    }
}

impl Value for PathBuf {
    fn parse(text: &OsStr) -> Option<Self> {
        Some(text.into())
    }
}

impl<T: Value> Value for Vec<T> {
    fn parse(text: &OsStr) -> Option<Self> {
        let items = text.to_str()?.split(',').map(str::trim).filter(|item| !item.is_empty());
        items.map(|item| T::parse(item.as_ref())).collect()
    }
}
