//! The script of the GitHub Action, on a clone that has one commit, as a pull request's checkout does.

use crate::support::{Folder, Ran, repository, run};

/// A pull request that makes this change to the front door's policy.
struct PullRequest {
    checkout: Folder,
    base: String,
    _origin: Folder,
}

fn git(folder: &Folder, arguments: &str) -> String {
    let mut git = folder.command("git");
    git.args(["-c", "user.name=test", "-c", "user.email=test@example.com"]);
    run(git.args(arguments.split(' ')), b"").exits(0).stdout
}

impl PullRequest {
    fn changing(from: &str, to: &str) -> PullRequest {
        let origin = Folder::copy_of("front-door");
        for arguments in ["init -q", "add .", "commit -qm base"] {
            git(&origin, arguments);
        }
        let base = git(&origin, "rev-parse HEAD").trim().to_owned();
        origin.edit(from, to);
        git(&origin, "commit -qam change");
        let checkout = Folder::new(&[]);
        let url = format!("file://{}", origin.path("").display());
        git(&checkout, &format!("clone -q --depth=1 {url} ."));
        PullRequest {
            checkout,
            base,
            _origin: origin,
        }
    }

    fn review(&self, only_report: &str) -> Ran {
        let mut bash = self.checkout.command("bash");
        bash.arg(repository().join(".github/review.sh"))
            .env("SKILLC", env!("CARGO_BIN_EXE_skillc"))
            .env("SKILLS", ".")
            .env("BASE", &self.base)
            .env("ONLY_REPORT", only_report)
            .env("GITHUB_STEP_SUMMARY", self.checkout.path("summary"));
        run(&mut bash, b"")
    }

    fn headings(&self) -> Vec<String> {
        let summary = self.checkout.read("summary");
        let unindented = summary.lines().filter(|line| !line.starts_with("    "));
        unindented
            .filter(|line| !line.is_empty())
            .map(str::to_owned)
            .collect()
    }
}

#[test]
fn a_tighter_policy_passes() {
    let request = PullRequest::changing("30s", "20s");
    request.review("").exits(0);
    let expected = ["check", "diff", "audit"].map(|name| format!("### skillc {name} passes"));
    assert_eq!(request.headings(), expected);
}

#[test]
fn a_looser_policy_fails_unless_diff_is_only_reported() {
    let request = PullRequest::changing("30s", "2m");
    request
        .review("audit")
        .exits(1)
        .says("skillc diff fails")
        .says("skillc audit passes");
    request.review("audit diff").exits(0).says("only reported");
    request.review("dif").exits(2).says("not `dif`");
}

#[test]
fn a_command_that_cannot_run_fails_even_if_it_is_only_reported() {
    let mut request = PullRequest::changing("30s", "20s");
    request.base = "no-such-branch".to_owned();
    request
        .review("diff")
        .exits(1)
        .says("cannot find the Git revision");
}

#[test]
fn a_policys_text_reaches_neither_the_runner_nor_the_markdown() {
    let request = PullRequest::changing("30s", "30s ##[error]``` <b>");
    let printed = request.review("").exits(1).stdout;
    let (before, _) = printed.split_once("##[error]").unwrap();
    let (_, paused) = before.rsplit_once("::stop-commands::").unwrap();
    let (token, quoted) = paused.split_once('\n').unwrap();
    assert!(token.len() == 32 && !quoted.contains(token), "{printed}");
    assert_eq!(request.headings().len(), 3);
}
