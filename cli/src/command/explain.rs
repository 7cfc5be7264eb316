//! `roster explain`

use clap::Args;
use raft_roster::inspect::{Answer, AssumptionCode, CauseCode, FindingCode, Severity};
use serde::Serialize;
use serde_json::json;

use super::options::Json;
use super::page::{BOLD, CYAN, Page, styled};
use super::parts::{answer_in_json, name_of};
use super::{Result, bad_input, exit};

/// Say what the code of a finding, a cause or an assumption means, and what to do about it.
#[derive(Args)]
pub(super) struct Explain {
    /// A code, such as zombie-member. Without one, every code is explained.
    code: Option<String>,
    #[command(flatten)]
    json: Json,
}

#[derive(Serialize)]
struct Explanation {
    code: String,
    kind: &'static str,
    severity: Option<Severity>,
    meaning: &'static str,
    fix: &'static str,
}

impl Explain {
    pub(super) fn run(&self) -> Result<u8> {
        let mut explanations = explanations();
        if let Some(given) = &self.code {
            let wanted = given.trim().to_lowercase().replace('_', "-");
            let codes = explanations.iter().map(|it| it.code.clone());
            let alike: Vec<String> = codes.filter(|code| !wanted.is_empty() && code.contains(&wanted)).collect();
            // A finding and an assumption may have the same code, and then both are shown.
            explanations.retain(|it| it.code == wanted);
            if explanations.is_empty() {
                return bad_input(match alike.is_empty() {
                    true => format!("there is no code {given:?}; `roster explain` lists them all"),
                    false => format!("there is no code {given:?}; similar codes are: {}", alike.join(", ")),
                });
            }
        }
        if self.json.is_wanted {
            return answer_in_json(&json!({ "explanations": explanations }), Answer::Fine);
        }
        let mut page = Page::output();
        for it in explanations {
            page.gap();
            page.say(styled(format!("{}: {}", it.severity.map_or(it.kind.into(), name_of), it.code), BOLD));
            page.hang("  ", it.meaning);
            page.hang(styled("  -> ", CYAN), it.fix);
        }
        page.finish(exit::FINE)
    }
}

fn explanations() -> Vec<Explanation> {
    let causes = CauseCode::ALL.iter().map(|&code| {
        let severity = FindingCode::ALL.iter().find(|&&it| code == it.into()).map(|it| it.severity());
        let kind = if severity.is_some() { "finding" } else { "cause" };
        Explanation { code: name_of(code), kind, severity, meaning: code.meaning(), fix: code.fix() }
    });
    let assumptions = AssumptionCode::ALL.iter().map(|&code| Explanation {
        code: name_of(code),
        kind: "assumption",
        severity: None,
        meaning: code.meaning(),
        fix: code.fix(),
    });
    let mut all: Vec<Explanation> = causes.chain(assumptions).collect();
    all.sort_by(|a, b| a.code.cmp(&b.code));
    all
}
