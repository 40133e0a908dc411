//! What a control's label suggests about it.

use std::sync::LazyLock;

use regex::Regex;

use crate::Control;

/// A list of words, any of which may stand in a text.
pub struct Words(LazyLock<Regex>);

impl Words {
    pub fn match_in(&self, text: &str) -> bool {
        self.0.is_match(&text.to_lowercase())
    }

    pub fn name(&self, control: &Control) -> bool {
        self.match_in(&control.label)
    }
}

macro_rules! words {
    ($($(#[$doc:meta])* $name:ident = $pattern:expr;)*) => {$(
        $(#[$doc])*
        pub static $name: Words = Words(LazyLock::new(|| {
            Regex::new(&format!(r"(?:^|(?-u:\b))(?:{})(?:$|(?-u:\b))", $pattern)).expect("a valid pattern")
        }));
    )*};
}

words! {
    /// Tried last, since they take away what other controls need.
    DESTROYS = "delete|remove|trash|clear|reset|erase|discard|archive|empty|restart|start over|löschen|eliminar|supprimer|删除|🗑";
    LOGS_OUT = "(log|sign)[ _-]?(out|off)";
    /// A link whose plain GET may change data on a server.
    CHANGES_DATA = "delete|remove|destroy|revoke|unsubscribe|deactivate|disable|cancel|approve|reject|toggle|purge|reset|clear";
    DISMISSES = "cancel|close|back|dismiss|previous|prev|x icon|exit|quit|skip|no thanks|^[x×✕✖]$";
    CONFIRMS = "yes|confirm|ok|delete|remove|clear|reset|continue";
    GOES_ON = "next|continue|submit|finish|check|proceed|start|begin|results?|reveal|show answer|flip|roll|deal|spin";
    STARTS = "start|play|begin|new game|go|launch|easy|normal";
    SEARCHES = "search|filter|find";
    AGREES = "agree|accept|terms|consent|confirm|acknowledge";
    /// There are states in which it rightly does nothing, and the probe cannot tell when it has left them.
    MAY_IDLE = "reset|clear|undo|redo|cancel|stop|refresh|reload|retry|restart|again|new game|start over|all|none|default|home|today|now|top|\
        back|prev|previous|first|last|save|apply|update|search|find|filter|sort|sync|calculate|convert|compute|format|swap|shuffle|random|\
        rotate|center|centre|fit|zoom|hint|solve|check|buy|sell|upgrade|hire|claim|collect|unlock|paste|backspace|del|enter|ac|c|ce|\
        up|down|left|right|minus|less|fewer|decrease|decrement|info|help|zurücksetzen|reiniciar|restablecer|borrar|limpiar|réinitialiser|effacer|limpar";
    /// What the browser, and not the app, is to blame for.
    OUR_LIMITS = "notallowederror|notsupportederror|notfounderror: requested device|permission denied|resizeobserver loop|webgl|\
        play\\(\\) request|content security policy";
    /// A failed request, or the error event of a script or picture that did not load.
    NETWORK = "failed to fetch|networkerror|network error|load failed|failed to load|could not load|websocket|type: error";
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_whole_words_count() {
        assert!(DESTROYS.match_in("Delete Lunch") && DESTROYS.match_in("trash-2 icon") && DESTROYS.match_in("删除"));
        assert!(!DESTROYS.match_in("Presets") && !DISMISSES.match_in("Feedback") && !MAY_IDLE.match_in("Pause"));
        assert!(LOGS_OUT.match_in("/auth/sign_out") && DISMISSES.match_in("×"));
    }
}
