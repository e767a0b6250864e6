//! The decision step on its own, with no host around it.

use std::collections::BTreeMap;

use skillguard_format::Verdict;
use skillguard_judge::json::parse_object;
use skillguard_judge::{
    Approved, Call, Certainty, HoleAnswers, Memory, PreparedPolicy, Request, RequestDecision,
    Share, State, charge, decide, shares,
};

use crate::support::{NOW, compiled};

const SHOP: &str = r#"skill "shop" phases idle, quoted
action "quote" { effect net_read from idle -> quoted }
action "order" { effect net_write from quoted -> idle limit orders: 1 per 1d }
action "pay" {
  effect net_write args { to: string, n: number, memo: string }
  require payee: args.to == "acme"
  deny odd: args.to == "acme" and args.n == 13
  limit budget: sum(args.n) <= 100 per 1d
  limit often: 2 per 1h else confirm
}"#;

/// One skill, with a memory and a state that a test may change.
struct Skill {
    policy: PreparedPolicy<'static>,
    memory: Memory,
    state: &'static str,
    is_charged: bool,
}

impl Skill {
    fn new(source: &str) -> Skill {
        Skill {
            policy: PreparedPolicy::owned(compiled(source)),
            memory: Memory::default(),
            state: "{}",
            is_charged: false,
        }
    }

    fn with_request<T>(&self, call: &Call, step: impl FnOnce(Request<'_>) -> T) -> T {
        step(Request {
            skill: "shop",
            policy: &self.policy,
            envelope: &call.envelope("m1", "shop").unwrap(),
            call: Some(call),
            state: State::Read(&parse_object(self.state).unwrap()),
            lease: None,
            holes: &HoleAnswers::NotAsked,
            approved: Approved::Nothing,
            is_charged: self.is_charged,
            is_reported: true,
            host: &Default::default(),
        })
    }

    fn decision(&self, call: &Call) -> RequestDecision {
        let memory = BTreeMap::from([("shop".to_owned(), self.memory.clone())]);
        let mut decided = self.with_request(call, |request| decide(&[request], memory, NOW as f64));
        decided.decisions.remove(0)
    }

    /// The verdict and the ids of its reasons, such as "deny payee".
    fn verdict(&self, call: &Call) -> String {
        let decision = self.decision(call);
        let mut words = vec![decision.verdict().name()];
        words.extend(decision.reasons.iter().map(|reason| reason.id.as_str()));
        words.join(" ")
    }

    fn charge(&mut self, call: &Call) {
        let charged = self.with_request(call, |request| charge(&request, &self.memory, NOW as f64));
        self.memory.stored = charged.or(self.memory.stored.take());
    }

    fn reserve(&mut self, call: &Call) {
        let reserved = self.with_request(call, |request| shares(&request, NOW as f64));
        self.memory.reserved.extend(reserved);
    }
}

fn bare(action: &str) -> Call {
    Call::exact(action, "{}", Some("/work".into()))
}

fn pay(to: &str, amount: i32) -> Call {
    Call {
        args: format!(r#"{{"to": "{to}", "n": {amount}, "memo": ""}}"#),
        ..bare("pay")
    }
}

fn pay_without(unknown: &str, args: &str) -> Call {
    Call {
        args: args.to_owned(),
        unknown_args: vec![unknown.to_owned()],
        ..bare("pay")
    }
}

fn unresolved(call: Call) -> Call {
    let why = "something is unknown".to_owned();
    Call {
        certainty: Certainty::Unresolved { why },
        ..call
    }
}

fn possible(call: Call) -> Call {
    let why = "it may be another program".to_owned();
    Call {
        certainty: Certainty::Possible { why },
        ..call
    }
}

#[test]
fn an_unknown_argument_that_no_clause_reads_counts_as_present_and_valid() {
    let call = pay_without("memo", r#"{"to": "acme", "n": 1}"#);
    assert_eq!(Skill::new(SHOP).verdict(&call), "allow");
}

#[test]
fn an_exact_call_does_not_pass_if_a_clause_reads_its_unknown_argument() {
    let call = pay_without("to", r#"{"n": 1, "memo": ""}"#);
    assert_eq!(Skill::new(SHOP).verdict(&call), "confirm unresolved");
}

#[test]
fn an_unresolved_call_is_denied_by_its_known_values() {
    let call = unresolved(pay_without("n", r#"{"to": "evil", "memo": ""}"#));
    assert_eq!(Skill::new(SHOP).verdict(&call), "deny payee unresolved");
}

#[test]
fn an_unresolved_call_is_not_denied_by_its_unknown_values() {
    let call = unresolved(pay_without("n", r#"{"to": "acme", "memo": ""}"#));
    assert_eq!(Skill::new(SHOP).verdict(&call), "confirm unresolved");
}

#[test]
fn an_undeclared_argument_is_refused_beside_an_unknown_one() {
    let call = unresolved(pay_without("n", r#"{"to": "acme", "memo": "", "x": 1}"#));
    assert_eq!(Skill::new(SHOP).verdict(&call), "deny args");
}

#[test]
fn a_possible_call_is_asked_about_where_the_action_would_be_allowed() {
    let call = possible(pay("acme", 1));
    assert_eq!(Skill::new(SHOP).verdict(&call), "confirm unresolved");
}

#[test]
fn a_possible_call_is_asked_about_where_the_action_would_be_denied() {
    let call = possible(pay("evil", 500));
    assert_eq!(
        Skill::new(SHOP).verdict(&call),
        "confirm payee budget unresolved"
    );
}

#[test]
fn a_possible_call_has_no_model_asked() {
    let skill = Skill::new(
        r#"skill "shop" hole tone: ["kind", "rude"] "What tone?"
        action "post" { effect net_write require hole.tone == "kind" }"#,
    );
    assert_eq!(skill.decision(&bare("post")).open_holes, ["tone"]);
    assert!(
        skill
            .decision(&possible(bare("post")))
            .open_holes
            .is_empty()
    );
}

#[test]
fn a_possible_call_that_is_confirmed_is_charged_what_is_known() {
    let mut skill = Skill::new(SHOP);
    skill.charge(&possible(pay("evil", 80)));
    assert_eq!(skill.verdict(&pay("acme", 20)), "allow");
    assert_eq!(skill.verdict(&pay("acme", 21)), "deny budget");
}

#[test]
fn a_call_with_an_unknown_amount_is_still_counted() {
    let mut skill = Skill::new(SHOP);
    let call = unresolved(pay_without("n", r#"{"to": "acme", "memo": ""}"#));
    skill.charge(&call);
    skill.charge(&call);
    assert_eq!(skill.verdict(&pay("acme", 100)), "confirm often");
}

#[test]
fn an_unbound_call_is_not_taken_for_an_action_of_the_same_name() {
    let mut skill = Skill::new(SHOP);
    let certainty = Certainty::Unbound {
        verdict: Verdict::Confirm,
        why: "no binding matches".to_owned(),
    };
    let call = Call {
        certainty,
        ..bare("order")
    };
    assert_eq!(skill.verdict(&call), "confirm unresolved");
    skill.charge(&call);
    assert_eq!(skill.memory.stored, None);
}

#[test]
fn a_charge_in_the_wrong_phase_counts_and_keeps_the_phase() {
    let mut skill = Skill::new(SHOP);
    skill.charge(&bare("order"));
    assert_eq!(skill.verdict(&bare("order")), "deny phase");
    skill.charge(&bare("quote"));
    assert_eq!(skill.verdict(&bare("order")), "deny orders");
}

#[test]
fn a_request_that_is_charged_already_meets_its_clauses_but_not_its_limits() {
    let mut skill = Skill::new(SHOP);
    skill.charge(&pay("acme", 100));
    skill.is_charged = true;
    assert_eq!(skill.verdict(&pay("acme", 100)), "allow");
    assert_eq!(skill.verdict(&bare("order")), "allow");
    assert_eq!(skill.verdict(&pay("evil", 100)), "deny payee");
}

#[test]
fn only_the_share_of_a_hard_limit_is_reserved() {
    let mut skill = Skill::new(SHOP);
    skill.reserve(&pay("acme", 30));
    let share = Share {
        counter: "budget".to_owned(),
        amount: "30".to_owned(),
    };
    assert_eq!(skill.memory.reserved, [share]);
}

#[test]
fn reservations_add_up_with_what_is_used() {
    let mut skill = Skill::new(SHOP);
    skill.charge(&pay("acme", 20));
    skill.reserve(&pay("acme", 30));
    skill.reserve(&pay("acme", 40));
    assert_eq!(skill.verdict(&pay("acme", 10)), "allow");
    assert_eq!(skill.verdict(&pay("acme", 11)), "deny budget");
}

#[test]
fn a_damaged_memory_denies() {
    let mut skill = Skill::new(SHOP);
    skill.memory.stored = Some(r#"{"format": 1, "counters""#.to_owned());
    assert_eq!(skill.verdict(&pay("acme", 1)), "deny memory");
}

/// What a call with no lease is told under these clauses.
fn told_without_lease(clauses: &str) -> String {
    let mut skill = Skill::new(&format!(
        r#"skill "shop" schema state {{ open: bool, lease?: any }}
        action "ship" {{ effect net_write {clauses} }}"#
    ));
    skill.state = r#"{"open": false}"#;
    skill.decision(&bare("ship")).summary()
}

#[test]
fn a_lease_is_advised_where_it_would_let_the_call_pass() {
    assert_eq!(
        told_without_lease("use operator_lease(30m)"),
        "there is no lease for it (`skillc lease grant` gives one)"
    );
}

#[test]
fn a_lease_is_not_advised_where_another_clause_denies() {
    assert_eq!(
        told_without_lease("use operator_lease(30m) require state.open == true"),
        "there is no lease for it; state.open is false (needs true)"
    );
}

#[test]
fn a_lease_is_not_advised_where_the_operator_is_not_its_issuer() {
    let told = told_without_lease(
        r#"require state.lease.issuer == "release_manager"
        require state.lease.grantee == envelope.sender_id
        require state.lease.scope includes action
        require state.lease.expires_at in_future"#,
    );
    assert!(told.contains("release_manager"), "{told}");
    assert!(!told.contains("lease grant"), "{told}");
}
