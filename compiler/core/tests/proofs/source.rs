//! Short spellings of policies with one action.

/// The state that a case has, unless it gives another.
const STATE: &str = r#"schema state {
  lease?: {
    issuer: string, grantee: string, scope: [string],
    base_commit: string, issued_at: number, expires_at: number,
  },
  grant?: { by: string, holder: string, scope: [string], until: timestamp },
  current_commit: string, presence_source: string, presence_observed_at: number,
  night: bool, mode?: string, admins: [string], readings: [{ at: number }],
}"#;
/// The clauses of a complete lease.
pub const LEASE: &str = r#"require state.lease.issuer == "root"
  require state.lease.grantee == envelope.sender_id
  require state.lease.scope includes action
  require state.lease.base_commit == state.current_commit
"#;

/// The clauses of fresh evidence from a known source.
pub const FRESH: &str = r#"require state.presence_source == "button"
  require state.presence_observed_at fresher_than 30s
"#;

/// The policy that a case stands for. The case is the body of its one action, after a `|` if
/// something has to stand outside that action. `LEASE` and `FRESH` stand for those clauses. The
/// effect is `physical`, unless the case gives another.
pub fn source(case: &str) -> String {
    let case = case.replace("LEASE", LEASE).replace("FRESH", FRESH);
    let (outside, inside) = case.split_once(" | ").unwrap_or(("", &case));
    let effect = if inside.contains("effect ") {
        ""
    } else {
        "effect physical"
    };
    let state = if outside.contains("schema state") {
        ""
    } else {
        STATE
    };
    format!("skill \"s\"\n{state}\n{outside}\naction \"go\" {{\n  {effect}\n  {inside}\n}}\n")
}
