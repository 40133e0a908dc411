//! Plain words for the numbered errors of React's production build, which sites use.

use percent_encoding::percent_decode_str;

/// `{}` stands for the error's first argument.
const MEANINGS: [(&[u32], &str); 12] = [
    (&[31], "React was given an object to show as text ({}). Render one of its fields, or map it to elements."),
    (&[60], "An element has both children and dangerouslySetInnerHTML. Keep one."),
    (&[62], "A `style` prop is a string. It must be an object, such as style={{ color: \"red\" }}."),
    (&[130], "A JSX tag's value is not a component but {}. Check its import, or the lookup that chose it."),
    (&[137], "<{}> cannot have children. Close it at once, and put the content beside it."),
    (&[185], "State is set without end. Look for an effect that sets state which it also depends on."),
    (&[299], "The element to mount the app on is not in the page. Use the one with the id `root`."),
    (&[300, 310], "A component called other hooks than in its last render. Call all hooks before any return or `if`."),
    (&[301], "State is set during every render. Pass a function, as in onClick={() => set(1)}, or use an effect."),
    (&[306], "A lazily loaded module's default export is {}, not a component."),
    (&[321], "A hook was called outside a component's body, such as in a handler or at the top of a file."),
    (&[482], "A component is an async function. Make it a plain one, and load its data in an effect."),
];

/// What a message of the form "Minified React error #31; visit …" means, if it is one that apps commonly meet.
pub fn explain_error(message: &str) -> Option<String> {
    let (_, rest) = message.split_once("Minified React error #")?;
    let code: u32 = rest.split(';').next()?.parse().ok()?;
    let (_, meaning) = MEANINGS.iter().find(|(codes, _)| codes.contains(&code))?;
    let argument = rest.split("args[]=").nth(1).and_then(|argument| argument.split(['&', ' ']).next()).unwrap_or("");
    Some(meaning.replacen("{}", &percent_decode_str(argument).decode_utf8_lossy(), 1))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_argument_is_filled_in() {
        let message =
            "Error: Minified React error #31; visit /errors/31?args[]=object%20with%20keys%20%7Bid%7D for more";
        assert!(explain_error(message).unwrap().contains("as text (object with keys {id})."));
        assert_eq!(explain_error("Minified React error #9999; visit"), None);
        assert_eq!(explain_error("x is not defined"), None);
    }
}
