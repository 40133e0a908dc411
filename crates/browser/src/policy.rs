//! What an app may reach, which writes go out, and whether each session has data of its own.

use serde::{Deserialize, Serialize};

/// Who wrote the steps that a page is running.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Author {
    /// The user. The steps may send writes, leave the origin, and read the environment and local files.
    User,
    /// The probe or a model. The steps may do none of that.
    #[default]
    Tool,
}

/// Whose steps may send requests that change data.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Writes {
    All,
    UserOnly,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Policy {
    /// The browser denies the app every address but its own.
    pub confined: bool,
    pub writes: Writes,
    /// Each session starts with its own copy of the data. Otherwise all sessions share a server that may hold real data.
    pub fresh_data: bool,
}

impl Policy {
    /// For an app that Vibeproof built.
    pub const GENERATED: Self = Self { confined: true, writes: Writes::All, fresh_data: true };

    /// For somebody else's app. `allow_writes` lets steps that the user did not write change its data.
    pub fn foreign(allow_writes: bool) -> Self {
        Self { confined: false, writes: if allow_writes { Writes::All } else { Writes::UserOnly }, fresh_data: false }
    }

    pub fn blocks_writes_of(self, author: Author) -> bool {
        author == Author::Tool && self.writes == Writes::UserOnly
    }

    /// Whether this author's steps can change data that other sessions see.
    pub fn changes_shared_data(self, author: Author) -> bool {
        !self.fresh_data && !self.blocks_writes_of(author)
    }

    /// The same policy, except that only the user's steps can change shared data.
    #[must_use]
    pub fn protecting_shared_data(self) -> Self {
        if self.fresh_data { self } else { Self { writes: Writes::UserOnly, ..self } }
    }
}
