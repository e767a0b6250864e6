//! The English words of command lines, URLs and tool names. Each list has spaces between its words.

use std::collections::HashMap;
use std::sync::LazyLock;

use super::{Change, Conduct};

/// A word that tells what a call does.
#[derive(Clone, Copy)]
pub(super) struct Verb {
    pub conduct: Conduct,
    /// It is as often a noun, as `list` and `comment` are. Then another verb beside it counts more.
    pub is_also_noun: bool,
}

/// Each conduct, with the words that are only verbs, and then those that are nouns too.
const VERBS: [(Conduct, &str, &str); 9] = [
    (
        Conduct::Reads,
        "analyse analyze ask browse calc calculate cat compare convert describe detect diff \
         discover display download estimate explain explore extract fetch find get grep help \
         identify inspect lookup ls parse peek ping predict query read recall recommend \
         render research retrieve scrape search see show suggest summarise summarize tail \
         transcribe translate validate verify visualize whoami",
        "about analysis analytics audit balance balances chart check count crawl context current dashboard \
         detail details diagnose docs doctor dump export feed followers following forecast health history \
         inbox info insights latest lint list log logs map me metadata metrics monitor news open overview \
         preview price prices print profile ps quote quotes recent report review scan schema screenshot snapshot state \
         stats status summary timeline today top track tree trending unread usage version view \
         watch weather",
    ),
    (
        Conduct::Changes(Change::Edits),
        "accept ack acknowledge activate add adjust append apply approve assign attach authorize \
         bind cancel change clean cleanup clear click close complete configure connect create deactivate decline \
         detach disable disconnect dismiss done duplicate edit enable fill finish forget grant hide \
         increase init insert install join leave login logout manage mark migrate mkdir modify \
         move mute mv off on overwrite patch pause pin press put register reject remember rename \
         renew reopen reorder repair replace reschedule reset resize resolve restart resume retry revert \
         rollback rotate save scale select set setup snooze spawn stop store subscribe suspend \
         sync tap toggle transition turn unarchive unassign unblock uncheck undo unlink unmute \
         unpin unregister unset unstar unsubscribe update upgrade upsert write",
        "archive backup block bookmark bulk cast clone commit control copy draft empty fix flag import label \
         link listen lock new next play queue rate record refresh remind request schedule serve \
         skip star start switch tag trigger type use",
    ),
    (
        Conduct::Changes(Change::Publishes),
        "announce broadcast deliver dial follow invite merge notify publish push react reblog \
         reply repost respond retweet send sendmail speak submit unfollow unlike unpublish unshare \
         upvote downvote",
        "boost comment dm email forward like message post release share sms toot tweet upload vote",
    ),
    (
        Conduct::Changes(Change::Reconfigures),
        "bootout bootstrap cordon drain expose halt kickstart kill poweroff poweron provision \
         reboot redeploy reload restore shutdown uncordon undeploy uninstall unload",
        "deploy",
    ),
    (
        Conduct::Changes(Change::RunsCode),
        "eval evaluate exec execute invoke",
        "",
    ),
    (
        Conduct::Changes(Change::Deletes),
        "ban del delete destroy erase expunge flush kick nuke prune purge remove revoke rm rmdir rmi \
         shred terminate truncate wipe",
        "drop trash",
    ),
    (Conduct::Changes(Change::Physical), "disarm honk unlock", ""),
    (
        Conduct::Changes(Change::Pays),
        "borrow buy donate lend liquidate mint pay purchase redeem repay sell unstake withdraw",
        "bet bid book checkout deposit order payout refund stake swap tip topup trade transfer",
    ),
    // These say how a thing is done, and leave what is done to the next word.
    (Conduct::Unclear, "", "api call do generate run"),
];

/// After one of these, any word is what is looked for, and no verb.
pub(super) const LOOKING_UP: &str = "ask describe explain find grep help lookup query search";
/// The verbs that hand out a thing, so that they reveal it if it is one of the [`SECRETS`].
pub(super) const HANDING_OUT: &str = "get show read print export dump";

// The things that make a change graver, or milder.
pub(super) const MESSAGES: &str = "announcement comment dm email invitation invite issue mail pr \
    message post reaction reply review sms statuses thread tweet webhook";
pub(super) const MONEY: &str = "bank bet booking btc cast charge checkout coin eth fund invoice \
    money order payment payout position purchase refund reservation sol stripe trade transaction \
    transfer usdc wallet";
pub(super) const SYSTEMS: &str = "cluster container cron daemon database deployment dns domain \
    droplet firewall gateway instance network node pod route server service subnet tunnel vm vpn \
    worker";
/// Deleting one of these loses no data.
pub(super) const TRIFLES: &str =
    "alias cache cart default favorite filter label queue reaction tag";
pub(super) const BARRIERS: &str = "alarm cover door garage gate lock trunk vehicle";
pub(super) const SECRETS: &str = "credential mnemonic otp passphrase password secret token totp";

/// The long flags that turn a reading command into one that changes things, by their first word.
pub(super) const CHANGING_FLAGS: &str = "add apply cancel clean cleanup clear confirm create \
    delete deploy execute fix install pay post prune publish purge push remove repair replace \
    reset restore send set submit uninstall upload write";
/// The flags whose value says what to do, as in `--action send` and `-X DELETE`.
pub(super) const SELECTING_FLAGS: &str = "-X --action --method --mode --op --operation --tool";
/// The long flags that have an agent act without asking, by their first word.
pub(super) const UNATTENDED_FLAGS: &str = "dangerously yolo";
/// With one of these flags, no command changes anything.
pub(super) const REHEARSING_FLAGS: &str = "--help --version --dry-run --dryrun --preview";
/// The long flags that make a command read if it has no verb, by their first word.
pub(super) const READING_FLAGS: &str = "check get info list query search show stats status";

pub(super) fn is_listed(word: &str, list: &str) -> bool {
    list.split(' ').any(|listed| listed == word)
}

/// The same, and the word may be a plural.
pub(super) fn is_one_of(word: &str, things: &str) -> bool {
    is_listed(word, things)
        || word
            .strip_suffix('s')
            .is_some_and(|one| is_listed(one, things))
}

/// `word` is in lower case.
pub(super) fn verb(word: &str) -> Option<Verb> {
    static BY_WORD: LazyLock<HashMap<&str, Verb>> = LazyLock::new(|| {
        let mut by_word = HashMap::new();
        for (conduct, verbs, nouns) in VERBS {
            for (list, is_also_noun) in [(verbs, false), (nouns, true)] {
                let verb = Verb {
                    conduct,
                    is_also_noun,
                };
                by_word.extend(list.split_whitespace().map(|word| (word, verb)));
            }
        }
        by_word
    });
    BY_WORD.get(word).copied()
}
