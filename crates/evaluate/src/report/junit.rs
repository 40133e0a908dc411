//! A report as JUnit XML, which CI services show as tests.

use quick_junit::{NonSuccessKind, TestCase, TestCaseStatus, TestSuite};
use vibeproof_spec::steps_to_yaml;

use super::{CheckResult, Report, RequirementStatus};

impl Report {
    /// One test for each requirement, for each other failure or doubt, and for the score: all pass only if the report does.
    pub fn to_junit(&self) -> String {
        let mut suite = TestSuite::new(self.title.as_str());
        for result in &self.requirement_results {
            let failed = self.failed_checks().filter(|check| result.checks.contains(&check.id));
            let details = failed.map(details).collect::<Vec<_>>().join("\n");
            let failure = (result.status != RequirementStatus::Pass)
                .then(|| (format!("{}: {}", result.status, result.observation), details));
            suite.add_test_case(case("requirements", format!("{}: {}", result.id, result.text), failure));
        }
        for check in self.failed_checks().filter(|check| check.covers.is_empty()) {
            suite.add_test_case(case("scenarios", check.title.clone(), Some((check.observation(), details(check)))));
        }
        for (finding, number) in self.findings.iter().filter(|finding| finding.is_error()).zip(1..) {
            let failure = (finding.message.clone(), steps_to_yaml(&finding.steps));
            suite.add_test_case(case("probe", format!("{number}. {}", finding.kind), Some(failure)));
        }
        for (class, lines) in [("failures", self.other_failures()), ("doubts", self.doubts.iter().collect())] {
            for line in lines {
                suite.add_test_case(case(class, line.clone(), Some((line.clone(), String::new()))));
            }
        }
        let failure = (!self.passed).then(|| (self.recommendation.clone(), self.critical_failures.join("\n")));
        suite.add_test_case(case("verdict", format!("Passes with a score of {} or more", self.threshold), failure));

        let mut report = quick_junit::Report::new("vibeproof");
        report.add_test_suite(suite);
        report.to_string().expect("writing to memory does not fail")
    }
}

fn details(check: &CheckResult) -> String {
    format!("{}\n{}", check.observation(), steps_to_yaml(&check.steps))
}

fn case(class: &str, name: String, failure: Option<(String, String)>) -> TestCase {
    let status = failure.map_or_else(TestCaseStatus::success, |(message, description)| {
        let mut status = TestCaseStatus::non_success(NonSuccessKind::Failure);
        status.set_message(message).set_description(description);
        status
    });
    let mut case = TestCase::new(name, status);
    case.set_classname(class);
    case
}
