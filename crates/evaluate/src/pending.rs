//! Stands in for the probe until it lands.
use vibeproof_browser::{Browser, BrowserError, Page, StepError, Subject};
use vibeproof_spec::{Finding, Step};
pub struct Lead {
    pub key: String,
    pub family: String,
    pub in_row: bool,
    pub leads_far: bool,
    pub fills: Vec<Step>,
    pub step: Step,
}
pub fn watched(subject: &Subject) -> Subject {
    subject.clone()
}
pub async fn leads(_: &mut Page) -> Result<Vec<Lead>, StepError> {
    Ok(Vec::new())
}
#[derive(Default)]
pub struct ProbeOptions {}
pub struct ProbeReport {
    pub findings: Vec<Finding>,
    pub notes: Vec<String>,
}
pub async fn probe(_: &Browser, _: &Subject, _: &ProbeOptions) -> Result<ProbeReport, BrowserError> {
    Err(BrowserError::Library("the probe has not landed".into()))
}
