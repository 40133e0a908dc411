//! Explores a web app with no spec and no model.
