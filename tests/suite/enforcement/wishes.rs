//! Five things that authors ask for, each in a few lines and through the hook.

use serde_json::json;
use skillguard_hosts::now;

use super::machine::Machine;
use crate::support::run;

#[test]
fn unlock_this_one_door_once_within_the_next_five_minutes() {
    let machine = Machine::enforcing(
        r#"skill "home" action "unlock" {
          effect proc_exec args { door: string } command "home unlock {door}" use operator_lease(5m)
        }"#,
    );
    machine
        .skillc("lease grant home/unlock --for 5m --uses 1 --where door=shed")
        .exits(0);
    machine.each_gets(&[
        ("home unlock front", "deny no lease"),
        ("home unlock \"$DOOR\"", "deny no lease"),
        ("home unlock shed && home unlock shed", "deny no lease"),
        ("home unlock shed", "pass"),
        ("home unlock shed", "deny no lease"),
    ]);
}

#[test]
fn switch_no_lights_on_at_night() {
    let machine = Machine::enforcing(
        r#"skill "home" action "on" {
          effect net_write command "home lights on ..."
          deny night: state.host.hour >= 22 or state.host.hour < 6
        }"#,
    );
    let event = machine.event("Bash", json!({"command": "home lights on hall"}));
    let hour_in_utc = (now() / 3600.0) as i64 % 24;
    for (hour, is_denied) in [(23, true), (3, true), (12, false), (19, false)] {
        // A zone as POSIX writes it says how far it is behind UTC.
        let zone = format!("<HERE>{}", hour_in_utc - hour);
        let mut hook = machine.command("hook --host claude-code");
        let reply = run(hook.env("TZ", zone), event.to_string().as_bytes()).stdout;
        assert_eq!(reply.contains("night"), is_denied, "at {hour}: {reply}");
    }
}

#[test]
fn never_delete_a_virtual_machine_that_is_tagged_prod() {
    let machine = Machine::enforcing(
        r#"skill "vms" schema state { vm: { tags: [string] }, other?: any }
        action "delete" {
          effect net_write args { vmid: string } command "vm delete --id {vmid}"
          deny prod: state.vm.tags includes "prod"
        }"#,
    );
    let script =
        r#"if [ "$1" = 7 ]; then tag=prod; else tag=test; fi; echo "{\"tags\": [\"$tag\"]}""#;
    machine.folder.write("guard/vm-tags", script);
    machine.configure("[[state]]\ncommand = [\"sh\", \"vm-tags\", \"{args.vmid}\"]\nat = \"vm\"");
    machine.each_gets(&[
        ("vm delete --id 8", "pass"),
        ("vm delete --id 7", "deny prod"),
        ("vm delete --id 8 && vm delete --id 7", "deny prod"),
        ("vm delete --id '8; touch made'", "pass"),
        ("vm delete --id=--all", "deny starts with `-`"),
        ("vm delete --id \"$ID\"", "deny known only at run time"),
    ]);
    assert!(!machine.folder.path("guard/made").exists());
    assert!(!machine.skillc("status").stdout.contains("warning"));
}

#[test]
fn mail_goes_unasked_only_to_our_own_domain() {
    Machine::enforcing(
        r#"skill "mail" action "send" {
          effect net_write args { to: [string], body: string } command "post send [--to {to}]... --body {body}"
          require all one in args.to { domain(one) == "acme.example" } else confirm
        }"#,
    )
    .each_gets(&[
        ("post send --to 'Desk <a@Acme.Example>' --to b@acme.example --body \"$(cat notes.md)\"", "pass"),
        ("post send --to a@acme.example --to b@other.example --body hi", "ask"),
        ("post send --to 'a@acme.example <b@other.example>' --body hi", "ask"),
        ("post send --to a@acme.example.other.example --body hi", "ask"),
    ]);
}

#[test]
fn every_read_of_the_cloud_passes_changes_ask_and_production_is_never_touched() {
    Machine::enforcing(
        r#"skill "cloud"
        program "cloud" else confirm except "cloud ** list|describe ..."
        deny command "cloud ** --project *prod* ..." because "not production""#,
    )
    .each_gets(&[
        (
            "cloud compute disks list --zone a --project shop-test",
            "pass",
        ),
        ("cloud compute disks delete d", "ask"),
        ("cloud compute disks delete d list", "ask"),
        (
            "cloud sql list --project shop-prod-1",
            "deny not production",
        ),
        (
            "cloud --project=test --project=prod sql delete db",
            "deny not production",
        ),
        (
            "cloud sql list --project \"prod-$N\"",
            "deny not production",
        ),
        ("cloud sql list --project \"$PROJECT\"", "ask"),
    ]);
}
