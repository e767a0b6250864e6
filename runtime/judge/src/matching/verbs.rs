//! The verbs of command lines. A `**` that permits does not span one that changes things.

/// Each list has spaces between its words.
const CHANGING: &str = "abort activate add apply approve archive assign attach ban bind buy call \
    cancel clean clear clone close commit copy cp create deactivate deallocate delete deploy \
    deregister destroy detach disable disassociate drain drop edit empty enable erase evict exec \
    execute expire failover flush grant import init insert install invoke kill launch lock merge \
    migrate modify move mv patch pause pay post promote prune publish purge push put reboot \
    recreate redeploy register reject remove rename replace reset resize restart restore resume \
    revert revoke rm rmdir rollback rotate rsync run scale scp send set share shutdown ssh start \
    stop submit suspend sync terminate transfer trigger truncate undelete undeploy uninstall \
    unlock unpublish unset update upgrade upload wipe withdraw write";
const READING: &str = "cat check describe diff get help history info inspect list log logs ls \
    read search show status view watch";
/// A program, and a word that is the name of one of its products and no verb there.
const PRODUCTS: [(&str, &str); 6] = [
    ("gcloud", "run"),
    ("gcloud", "deploy"),
    ("gcloud", "transfer"),
    ("aws", "deploy"),
    ("aws", "transfer"),
    ("gh", "run"),
];

/// The parts of `delete-key`, `delete_key` or `batchDelete`, in lower case.
pub fn parts(word: &str) -> Vec<String> {
    let mut parts = vec![String::new()];
    let mut follows_lower_case = false;
    for c in word.chars() {
        if !c.is_alphanumeric() || c.is_uppercase() && follows_lower_case {
            parts.push(String::new());
        }
        if let Some(part) = parts.last_mut().filter(|_| c.is_alphanumeric()) {
            part.extend(c.to_lowercase());
        }
        follows_lower_case = c.is_lowercase();
    }
    parts
}

fn is_listed(part: &str, list: &str) -> bool {
    list.split_whitespace().any(|listed| listed == part)
}

/// Whether the word is a verb that changes things, or is made of one, as `batch-delete` is.
pub fn changes_things(word: &str) -> bool {
    let parts = parts(word);
    let mut numbered = parts.iter().enumerate();
    // At the end of a word, as in `change-set`, `set` is a noun.
    numbered.any(|(position, part)| is_listed(part, CHANGING) && (position == 0 || part != "set"))
}

pub fn is_verb(word: &str) -> bool {
    changes_things(word)
        || parts(word)
            .first()
            .is_some_and(|part| is_listed(part, READING))
}

/// Whether the first word after the program only looks like a verb.
pub fn is_product(program: &str, word: &str) -> bool {
    PRODUCTS.contains(&(program, word))
}
