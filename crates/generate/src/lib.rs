//! Skills and prompts.
