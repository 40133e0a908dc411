//! The names of ARIA roles, keys, colours and time zones, checked when a step is read so that a typo names its line.

use super::values::suggest;
use super::yaml::Node;
use crate::ParseError;

const ROLES: &str = "alert alertdialog application article banner blockquote button caption cell checkbox code \
    columnheader combobox complementary contentinfo definition deletion dialog directory document emphasis feed figure \
    form generic grid gridcell group heading img insertion link list listbox listitem log main mark marquee math menu \
    menubar menuitem menuitemcheckbox menuitemradio meter navigation none note option paragraph presentation \
    progressbar radio radiogroup region row rowgroup rowheader scrollbar search searchbox separator slider spinbutton \
    status strong subscript superscript switch tab table tablist tabpanel term textbox time timer toolbar tooltip tree \
    treegrid treeitem";

const MODIFIERS: &[&str] = &["Control", "Shift", "Alt", "Meta"];

const KEYS: &str = "Enter Tab Escape Space Backspace Delete Insert Home End PageUp PageDown ArrowUp ArrowDown \
    ArrowLeft ArrowRight Control Shift Alt Meta CapsLock ContextMenu F1 F2 F3 F4 F5 F6 F7 F8 F9 F10 F11 F12";

const KEY_ALIASES: &[(&str, &str)] = &[
    ("ctrl", "Control"),
    ("controlormeta", "Control"),
    ("cmd", "Meta"),
    ("command", "Meta"),
    ("option", "Alt"),
    ("esc", "Escape"),
    ("return", "Enter"),
    ("del", "Delete"),
    ("spacebar", "Space"),
    ("up", "ArrowUp"),
    ("down", "ArrowDown"),
    ("left", "ArrowLeft"),
    ("right", "ArrowRight"),
];

const COLORS: &[&str] =
    &["red", "orange", "yellow", "green", "blue", "purple", "pink", "brown", "black", "gray", "white"];

impl Node {
    /// A basic colour's name, or `#rrggbb`.
    pub fn color(&self) -> Result<String, ParseError> {
        let color = self.phrase()?.to_lowercase().replace("grey", "gray");
        match color.strip_prefix('#').filter(|digits| digits.chars().all(|c| c.is_ascii_hexdigit())) {
            Some(digits) if digits.len() == 3 => {
                Ok(std::iter::once('#').chain(digits.chars().flat_map(|c| [c, c])).collect())
            }
            Some(digits) if digits.len() == 6 => Ok(color),
            _ if COLORS.contains(&color.as_str()) => Ok(color),
            _ => Err(self.error(format!(
                "`{color}` is neither like \"#1a2b3c\" nor a basic colour: {}",
                suggest(&color, COLORS)
            ))),
        }
    }

    pub fn timezone(&self) -> Result<String, ParseError> {
        let zone = self.phrase()?;
        let is_part = |part: &str| {
            part.starts_with(|c: char| c.is_ascii_alphabetic())
                && part.chars().all(|c| c.is_ascii_alphanumeric() || "_+-".contains(c))
        };
        match zone.as_str() {
            _ if zone.eq_ignore_ascii_case("UTC") => Ok("UTC".to_owned()),
            _ if zone.contains('/') && zone.split('/').all(is_part) => Ok(zone),
            _ => Err(self.error(format!("`{zone}` is not a time zone: write it like America/Los_Angeles or UTC"))),
        }
    }

    pub fn role(&self) -> Result<String, ParseError> {
        let role = match self.phrase()?.to_lowercase() {
            role if role == "image" => "img".to_owned(),
            role => role,
        };
        let known: Vec<&str> = ROLES.split(' ').collect();
        if known.contains(&role.as_str()) {
            return Ok(role);
        }
        Err(self.error(format!("`{role}` is not an ARIA role: {}", suggest(&role, &known))))
    }

    /// A key or a chord, spelt the one way that the driver knows: `ctrl + Z` is `Control+Z`.
    pub fn key(&self) -> Result<String, ParseError> {
        let text = self.text()?;
        if text == " " {
            return Ok("Space".to_owned());
        }
        let chord: String = text.split_whitespace().collect();
        // The last character is a key even if it is `+`.
        let last = chord.char_indices().next_back().map_or(0, |(at, _)| at);
        let key_at = chord[..last].rfind('+').map_or(0, |plus| plus + 1);
        let keys: Vec<&str> = KEYS.split(' ').collect();
        let mut parts = Vec::new();
        for modifier in chord[..key_at].split_terminator('+') {
            let known = key_name(modifier, MODIFIERS);
            parts.push(known.ok_or_else(|| {
                self.error(format!("`{modifier}` is not a modifier key: {}", suggest(modifier, MODIFIERS)))
            })?);
        }
        let key = &chord[key_at..];
        let character = key.strip_prefix("Key").map(str::to_lowercase).or(key.strip_prefix("Digit").map(Into::into));
        let character = Some(character.unwrap_or_else(|| key.to_owned())).filter(|key| key.chars().count() == 1);
        parts.push(character.or_else(|| key_name(key, &keys)).ok_or_else(|| {
            self.error(format!("`{text}` is not a key (for text there is `type`): {}", suggest(key, &keys)))
        })?);
        Ok(parts.join("+"))
    }
}

fn key_name(typed: &str, known: &[&str]) -> Option<String> {
    let alias = KEY_ALIASES.iter().find(|(alias, _)| alias.eq_ignore_ascii_case(typed));
    let name = alias.map_or(typed, |(_, name)| name);
    known.iter().find(|known| known.eq_ignore_ascii_case(name)).map(|known| (*known).to_owned())
}
