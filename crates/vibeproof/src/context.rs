//! What commands share: the settings, and the tools made from them.

pub struct Context {
    pub json: bool,
}

impl Context {
    pub fn new(json: bool) -> Self {
        Self { json }
    }
}
