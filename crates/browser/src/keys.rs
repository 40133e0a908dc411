//! Key names, as the step parser spells them, turned into the events of a US keyboard.

use serde_json::{Value, json};

const ALT: u8 = 1;
const CONTROL: u8 = 2;
const META: u8 = 4;
const SHIFT: u8 = 8;

/// The DOM's `key` and `code`, and the legacy key code.
const NAMED: &[(&str, &str, u32)] = &[
    ("Enter", "Enter", 13),
    ("Tab", "Tab", 9),
    (" ", "Space", 32),
    ("Escape", "Escape", 27),
    ("Backspace", "Backspace", 8),
    ("Delete", "Delete", 46),
    ("Insert", "Insert", 45),
    ("ArrowLeft", "ArrowLeft", 37),
    ("ArrowUp", "ArrowUp", 38),
    ("ArrowRight", "ArrowRight", 39),
    ("ArrowDown", "ArrowDown", 40),
    ("PageUp", "PageUp", 33),
    ("PageDown", "PageDown", 34),
    ("End", "End", 35),
    ("Home", "Home", 36),
    ("CapsLock", "CapsLock", 20),
    ("ContextMenu", "ContextMenu", 93),
    ("Shift", "ShiftLeft", 16),
    ("Control", "ControlLeft", 17),
    ("Alt", "AltLeft", 18),
    ("Meta", "MetaLeft", 91),
];

/// The character, the one with Shift, `code`, and the legacy key code.
const PUNCTUATION: &[(char, char, &str, u32)] = &[
    (';', ':', "Semicolon", 186),
    ('=', '+', "Equal", 187),
    (',', '<', "Comma", 188),
    ('-', '_', "Minus", 189),
    ('.', '>', "Period", 190),
    ('/', '?', "Slash", 191),
    ('`', '~', "Backquote", 192),
    ('[', '{', "BracketLeft", 219),
    ('\\', '|', "Backslash", 220),
    (']', '}', "BracketRight", 221),
    ('\'', '"', "Quote", 222),
];

#[derive(Clone, Debug, PartialEq)]
struct Key {
    key: String,
    code: String,
    key_code: u32,
}

/// Each key that types a character: the character, the one with Shift, `code` and the key code.
fn printing_keys() -> impl Iterator<Item = (char, char, String, u32)> {
    let letters = ('a'..='z').zip('A'..='Z').map(|(small, big)| (small, big, format!("Key{big}"), big.into()));
    let digits =
        ('0'..='9').zip(")!@#$%^&*(".chars()).map(|(digit, sign)| (digit, sign, format!("Digit{digit}"), digit.into()));
    letters
        .chain(digits)
        .chain(PUNCTUATION.iter().map(|&(plain, shifted, code, key_code)| (plain, shifted, code.into(), key_code)))
}

impl Key {
    fn typing(character: char, shift: bool) -> Self {
        match printing_keys().find(|&(plain, shifted, ..)| character == plain || character == shifted) {
            Some((_, shifted, code, key_code)) => {
                Self { key: if shift { shifted } else { character }.into(), code, key_code }
            }
            None => Self { key: character.into(), code: String::new(), key_code: 0 },
        }
    }

    fn named(name: &str, held: u8) -> Option<Self> {
        if let Some(&(key, code, key_code)) = NAMED.iter().find(|(key, code, _)| name == *key || name == *code) {
            return Some(Self { key: key.into(), code: code.into(), key_code });
        }
        if let Some(number @ 1..=12) = name.strip_prefix('F').and_then(|number| number.parse::<u32>().ok()) {
            return Some(Self { key: name.into(), code: name.into(), key_code: 111 + number });
        }
        let character: char = name.parse().ok()?;
        // People write `Control+Z` for the shortcut without Shift.
        Some(Self::typing(if held == 0 { character } else { character.to_ascii_lowercase() }, held & SHIFT != 0))
    }

    fn modifier(&self) -> u8 {
        match self.key.as_str() {
            "Alt" => ALT,
            "Control" => CONTROL,
            "Meta" => META,
            "Shift" => SHIFT,
            _ => 0,
        }
    }

    fn event(&self, down: bool, held: u8) -> Value {
        let typed = match self.key.as_str() {
            _ if !down || held & !SHIFT != 0 => "",
            "Enter" => "\r",
            key if key.chars().count() == 1 => key,
            _ => "",
        };
        let kind = match (down, typed) {
            (false, _) => "keyUp",
            (true, "") => "rawKeyDown",
            (true, _) => "keyDown",
        };
        // On macOS the editing shortcuts belong to the system's menu, which a headless browser lacks.
        let editing = [("a", "selectAll"), ("c", "copy"), ("x", "cut"), ("v", "paste"), ("z", "undo"), ("Z", "redo")];
        let shortcut = cfg!(target_os = "macos") && down && held & (CONTROL | META) != 0;
        let commands: Vec<_> =
            editing.iter().filter(|(key, _)| shortcut && *key == self.key).map(|pair| pair.1).collect();
        json!({
            "type": kind, "modifiers": held, "key": self.key, "code": self.code, "windowsVirtualKeyCode": self.key_code,
            "text": typed, "unmodifiedText": typed, "commands": commands,
        })
    }
}

/// Keys that go down in order, and come up in reverse.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Chord(Vec<Key>);

impl Chord {
    /// Reads `Enter`, `Control+z` or `Shift++`.
    pub fn parse(written: &str) -> Result<Self, String> {
        let (mut keys, mut held, mut rest) = (Vec::new(), 0, written);
        loop {
            let cut = rest.char_indices().skip(1).find(|&(_, character)| character == '+').map(|(at, _)| at);
            let name = &rest[..cut.unwrap_or(rest.len())];
            let key = Key::named(name, held).ok_or_else(|| format!("`{name}` is not a key"))?;
            held |= key.modifier();
            keys.push(key);
            match cut {
                Some(at) => rest = &rest[at + 1..],
                None => return Ok(Self(keys)),
            }
        }
    }

    pub fn typing(character: char) -> Self {
        let named = match character {
            '\n' => Key::named("Enter", 0),
            '\t' => Key::named("Tab", 0),
            ' ' => Key::named("Space", 0),
            _ => None,
        };
        Self(vec![named.unwrap_or_else(|| Key::typing(character, false))])
    }

    fn held(keys: &[Key]) -> u8 {
        keys.iter().fold(0, |held, key| held | key.modifier())
    }

    /// The parameters of `Input.dispatchKeyEvent`, in order.
    pub fn down(&self) -> Vec<Value> {
        self.0.iter().enumerate().map(|(at, key)| key.event(true, Self::held(&self.0[..=at]))).collect()
    }

    pub fn up(&self) -> Vec<Value> {
        self.0.iter().enumerate().rev().map(|(at, key)| key.event(false, Self::held(&self.0[..at]))).collect()
    }

    /// What the keyboard sends again and again while the chord is held.
    pub fn repeat(&self) -> Vec<Value> {
        let mut last = self.down().split_off(self.0.len() - 1);
        last[0]["autoRepeat"] = json!(true);
        last
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn last_down(written: &str) -> String {
        let event = Chord::parse(written).unwrap().down().pop().unwrap();
        ["key", "code", "modifiers", "text"].map(|name| event[name].to_string()).join(" ")
    }

    #[test]
    fn a_chord_ends_in_the_event_of_its_last_key() {
        assert_eq!(last_down("Enter"), r#""Enter" "Enter" 0 "\r""#);
        assert_eq!(last_down("Control+Z"), r#""z" "KeyZ" 2 """#);
        assert_eq!(last_down("Control+Shift+z"), r#""Z" "KeyZ" 10 """#);
        assert_eq!(last_down("Control++"), r#""+" "Equal" 2 """#);
        assert_eq!(last_down("ArrowUp"), r#""ArrowUp" "ArrowUp" 0 """#);
        assert_eq!(last_down("Space"), r#"" " "Space" 0 " ""#);
        assert_eq!(last_down("-"), r#""-" "Minus" 0 "-""#);
        assert_eq!(last_down("w"), r#""w" "KeyW" 0 "w""#);
        assert_eq!(last_down("é"), r#""é" "" 0 "é""#);
    }

    #[test]
    fn any_text_is_a_chord_or_an_error() {
        let (mut random, alphabet) = (fastrand::Rng::with_seed(1), ["+", " ", "é", "Shift", "f", "1", "-", "😀"]);
        for _ in 0..2000 {
            let written: String = (0..random.usize(..5)).map(|_| alphabet[random.usize(..alphabet.len())]).collect();
            match Chord::parse(&written) {
                Ok(chord) => assert_eq!(chord.down().len(), chord.up().len(), "{written}"),
                Err(message) => assert!(message.contains("is not a key"), "{written}"),
            }
        }
    }
}
