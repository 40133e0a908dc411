//! Shaping text for a prompt or a message.

/// The text, or as much of its start as fits in about `bytes`, with a mark where it was cut.
pub fn excerpt(text: &str, bytes: usize) -> String {
    let text = text.trim_end();
    if text.len() <= bytes {
        return text.to_owned();
    }
    format!("{}…", &text[..text.floor_char_boundary(bytes)])
}

/// `1 check`, `2 checks`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

#[cfg(test)]
mod tests {
    use super::excerpt;

    #[test]
    fn a_cut_never_splits_a_character() {
        assert_eq!(excerpt("日本語", 4), "日…");
        assert_eq!(excerpt("日本語\n", 9), "日本語");
    }
}
