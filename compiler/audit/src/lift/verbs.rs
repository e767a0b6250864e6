//! The effect that everyday words tell of. The words are a program's subcommands, the path of a
//! URL, or the name of a tool.

use skillguard_compiler::Effect;

// Each list has spaces between its words.
const READING: &str = "list get show status view search help quote balance history describe";
const CHANGING: &str = "send push publish post create insert update patch modify upload append \
    write reply forward merge share batchupdate";
const DELETING: &str = "delete destroy purge wipe terminate emptytrash batchdelete";
const PAYING: &str = "pay payout payouts withdraw purchase donate";
const MONEY: &str = "wallet wallets funds money usdc eth btc coins bank stripe cast";
/// These pay only beside a word for money.
const MOVING: &str = "send transfer swap buy sell upgrade charges refunds payment_intents";
const OPENING: &str = "unlock disarm alarm_disarm open_cover";
const BARRIERS: &str = "door lock garage cover alarm_control_panel";

/// It is `None` if the words tell of no change.
pub(super) fn effect_of_words(words: &[&str]) -> Option<Effect> {
    let plain = |word: &&str| word.trim_start_matches('+').to_lowercase();
    let words: Vec<_> = words.iter().map(plain).collect();
    let has = |list: &str| {
        list.split(' ')
            .any(|listed| words.iter().any(|word| word == listed))
    };
    if has(READING) && !has(CHANGING) {
        None
    } else if has(PAYING) || (has(MONEY) && has(MOVING)) {
        Some(Effect::Payment)
    } else if has(MONEY) && has("sign") {
        Some(Effect::CryptoSign)
    } else if has(OPENING) && has(BARRIERS) {
        Some(Effect::Physical)
    } else if has(DELETING) {
        Some(Effect::Delete)
    } else if has("deploy") {
        Some(Effect::ProcExec)
    } else if has(CHANGING) {
        Some(Effect::NetWrite)
    } else {
        None
    }
}

/// The effect of a program that is known only by its words, and how many subcommands it takes to
/// tell that. For `gh pr merge main`, those are two.
pub(super) fn effect_of_subcommands(
    program: &str,
    subcommands: &[&str],
) -> Option<(Effect, usize)> {
    let words = [&[program], subcommands].concat();
    // A later word may show that the command only reads, as in `tool deploy status`.
    effect_of_words(&words)?;
    for count in (1..=subcommands.len()).rev() {
        let Some(effect) = effect_of_words(&words[..=count]) else {
            continue;
        };
        let last_word_decides = effect_of_words(&words[..count]) != Some(effect);
        // A program's name says only what it is about, though that may be money, as in `cast send`.
        let subcommands_tell = effect_of_words(&subcommands[..count]).is_some();
        let pays_at_once = effect == Effect::Payment && count == 1;
        if (last_word_decides && subcommands_tell) || pays_at_once {
            return Some((effect, count));
        }
    }
    None
}
