//! What a request asked for and a version does not do. It is stored beside the version's status.

use std::fmt;

use serde::{Deserialize, Serialize};
use sqlx::any::{AnyTypeInfo, AnyValueRef};
use sqlx::error::BoxDynError;
use sqlx::{Any, Decode, Type};
use utoipa::ToSchema;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct NotBuilt {
    pub asked: String,
    pub reason: String,
    /// What the app does in its place. It may be empty.
    pub instead: String,
}

impl fmt::Display for NotBuilt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.asked, self.reason)?;
        if self.instead.is_empty() { Ok(()) } else { write!(f, " Instead: {}", self.instead) }
    }
}

/// The list as JSON in a text column, since the two databases have no JSON type in common.
pub(crate) struct NotBuiltColumn(Vec<NotBuilt>);

impl Type<Any> for NotBuiltColumn {
    fn type_info() -> AnyTypeInfo {
        <String as Type<Any>>::type_info()
    }
}

impl<'r> Decode<'r, Any> for NotBuiltColumn {
    fn decode(value: AnyValueRef<'r>) -> Result<Self, BoxDynError> {
        Ok(Self(serde_json::from_str(&<String as Decode<Any>>::decode(value)?)?))
    }
}

impl From<NotBuiltColumn> for Vec<NotBuilt> {
    fn from(column: NotBuiltColumn) -> Self {
        column.0
    }
}
