//! Puts the user's names and text into C++ so that they stay names and text.

use std::fmt::Write;

const LONGEST_NAME: usize = 64;

/// `prefix`, which makes the identifier unique, followed by whatever letters and digits `name` has.
pub(crate) fn identifier(prefix: &str, name: &str) -> String {
    let words = name.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    let mut text = words.fold(prefix.to_owned(), |text, word| text + "_" + word);
    text.truncate(prefix.len() + LONGEST_NAME);
    text
}

/// A string literal with these bytes.
pub(crate) fn literal(text: &str) -> String {
    let mut literal = String::from('"');
    for byte in text.bytes() {
        match byte {
            b'\n' => literal.push_str("\\n"),
            // A question mark could start a trigraph.
            b' '..=b'~' if !b"\"\\?".contains(&byte) => literal.push(byte.into()),
            _ => write!(literal, "\\{byte:03o}").expect("a string has room"),
        }
    }
    literal + "\""
}

/// A file's name for `#line`. NVRTC copies it into assembly as it is, so it has nothing that needs an escape.
pub(crate) fn file_name(path: &str) -> String {
    let plain = |c: char| match c {
        '\\' => '/',
        _ if c.is_ascii_alphanumeric() || " /.:_-+@~".contains(c) => c,
        _ => '_',
    };
    format!("\"{}\"", path.chars().map(plain).collect::<String>())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_keep_only_letters_and_digits() {
        assert_eq!(identifier("v3", "self.levels[l].ü */ x"), "v3_self_levels_l_x");
        assert_eq!(identifier("v3", ""), "v3");
    }

    #[test]
    fn a_file_name_needs_no_escape() {
        assert_eq!(file_name("src\\a \"b\"\né*/.rs"), r#""src/a _b____/.rs""#);
    }

    #[test]
    fn text_cannot_leave_its_literal() {
        assert_eq!(literal("a\"\\\n??/é\u{0}1"), r#""a\042\134\n\077\077/\303\251\0001""#);
    }
}
