//! The statistics in the text format of Prometheus.

use axum::extract::State;
use axum::http::header::CONTENT_TYPE;
use axum::response::IntoResponse;
use vibeproof_engine::{Counts, Spending, Stats};

use crate::problem::Problem;
use crate::studio::Studio;

pub async fn metrics(State(studio): State<Studio>) -> Result<impl IntoResponse, Problem> {
    let text = exposition(&studio.engine.runs().stats(None).await?);
    Ok(([(CONTENT_TYPE, "text/plain; version=0.0.4; charset=utf-8")], text))
}

/// Figures over runs are gauges, since deleting an app takes its runs away. Spending is never forgotten.
fn exposition(stats: &Stats) -> String {
    let total = &stats.total;
    let one = |value: f64| vec![(String::new(), value)];
    let by_model = |value: fn(&Spending) -> f64| {
        stats.spending.iter().map(|(model, spent)| (labels(&[("model", model)]), value(spent))).collect::<Vec<_>>()
    };
    let stages = [("first_try", total.first_try), ("in_the_end", total.in_the_end)].into_iter().flat_map(
        |(when, Counts { built, ran, verified })| {
            [("built", built), ("ran", ran), ("verified", verified)]
                .map(|(reached, apps)| (labels(&[("when", when), ("reached", reached)]), f64::from(apps)))
        },
    );
    let tokens = stats.spending.iter().flat_map(|(model, Spending { usage, .. })| {
        [
            ("input", usage.input),
            ("output", usage.output),
            ("cache_read", usage.cache_read),
            ("cache_write", usage.cache_write),
        ]
        .map(|(kind, tokens)| (labels(&[("model", model), ("kind", kind)]), tokens as f64))
    });
    let saved = [("rules", total.saved_by_rules), ("replay", total.saved_by_replay)];
    let saved = saved.map(|(by, calls)| (labels(&[("by", by)]), f64::from(calls)));
    [
        ("runs", "Runs that have ended.", one(total.runs.into())),
        ("apps", "Runs that generated a new app.", one(total.apps.into())),
        ("apps_reaching", "New apps that reached a stage.", stages.collect()),
        ("fixes", "Fixes asked of a model.", one(total.fixes.into())),
        ("rounds", "Rounds of evaluation.", one(total.rounds.into())),
        ("calls_saved", "Model calls that were not needed.", saved.into()),
        ("run_seconds", "Time that runs took.", one(total.duration_ms as f64 / 1000.0)),
        ("model_wait_seconds", "The part of that time spent waiting for models.", one(total.model_ms as f64 / 1000.0)),
        ("model_calls_total", "Calls to a model.", by_model(|spent| spent.calls.into())),
        ("model_failures_total", "Calls to a model that failed.", by_model(|spent| spent.failed.into())),
        ("model_cost_usd_total", "Dollars spent.", by_model(|spent| spent.cost_usd)),
        ("model_tokens_total", "Tokens used.", tokens.collect()),
    ]
    .map(|(name, help, samples)| family(name, help, &samples))
    .concat()
}

fn family(name: &str, help: &str, samples: &[(String, f64)]) -> String {
    let kind = if name.ends_with("_total") { "counter" } else { "gauge" };
    let lines = samples.iter().map(|(labels, value)| format!("vibeproof_{name}{labels} {value}\n"));
    format!("# HELP vibeproof_{name} {help}\n# TYPE vibeproof_{name} {kind}\n{}", lines.collect::<Vec<_>>().concat())
}

fn labels(pairs: &[(&str, &str)]) -> String {
    let escaped = |text: &str| text.replace('\\', r"\\").replace('"', "\\\"").replace('\n', r"\n");
    let pairs: Vec<_> = pairs.iter().map(|(name, value)| format!("{name}=\"{}\"", escaped(value))).collect();
    format!("{{{}}}", pairs.join(","))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_models_name_stays_a_label() {
        let spent = Spending { cost_usd: 0.25, ..Spending::default() };
        let text = exposition(&Stats { spending: [("a\"}\nb".into(), spent)].into(), ..Stats::default() });
        let expected = "# TYPE vibeproof_model_cost_usd_total counter\nvibeproof_model_cost_usd_total{model=\"a\\\"}\\nb\"} 0.25\n";
        assert!(text.contains(expected), "{text}");
    }
}
