//! Reads steps from YAML.
use crate::{ParseError, Step, Target};
pub fn parse_steps(text: &str) -> Result<Vec<Step>, ParseError> {
    Err(ParseError::new(1, text))
}
impl std::str::FromStr for Step {
    type Err = ParseError;
    fn from_str(text: &str) -> Result<Self, ParseError> {
        todo!("{text}")
    }
}
impl std::str::FromStr for Target {
    type Err = ParseError;
    fn from_str(text: &str) -> Result<Self, ParseError> {
        todo!("{text}")
    }
}
