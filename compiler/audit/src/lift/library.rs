//! What the functions of Python's and Node's common libraries do.

/// What a call means to the audit.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Function {
    /// Runs a program, from a list of words or from a command line.
    Spawn {
        through_shell: bool,
    },
    Evaluate,
    /// An empty method is in its arguments.
    Http(&'static str),
    Remove {
        recursive: bool,
    },
    Effect(&'static str),
    Arguments,
    Environment,
    Decode,
    Temporary,
}

/// `name` has the file's imports resolved, as in `subprocess.run` or `fs.promises.rm`.
pub(super) fn function(name: &str) -> Option<Function> {
    let (owner, last) = name.rsplit_once('.').unwrap_or(("", name));
    let library = owner
        .split('.')
        .next()
        .unwrap_or("")
        .trim_start_matches("node:")
        .trim_end_matches("/promises");
    let is = |names: &str| names.split(' ').any(|own| own == last);
    Some(match library {
        "subprocess" if is("run call check_call check_output Popen") => Function::Spawn {
            through_shell: false,
        },
        "subprocess" if is("getoutput getstatusoutput") => Function::Spawn {
            through_shell: true,
        },
        "os" if is("system popen") => Function::Spawn {
            through_shell: true,
        },
        "asyncio" if is("create_subprocess_shell") => Function::Spawn {
            through_shell: true,
        },
        "child_process" if is("exec execSync") => Function::Spawn {
            through_shell: true,
        },
        "child_process" if is("spawn spawnSync execFile execFileSync") => Function::Spawn {
            through_shell: false,
        },
        "" if is("eval exec Function") => Function::Evaluate,
        "vm" if last.starts_with("runIn") => Function::Evaluate,
        "requests" | "httpx" | "axios" | "session" | "got" if is("get post put patch delete") => {
            Function::Http(
                ["GET", "POST", "PUT", "PATCH", "DELETE"]
                    .into_iter()
                    .find(|method| method.eq_ignore_ascii_case(last))?,
            )
        }
        "" if is("fetch") => Function::Http(""),
        "urllib" if is("urlopen Request urlretrieve") => Function::Http(""),
        "requests" | "httpx" | "http" | "https" if is("request") => Function::Http(""),
        "shutil" if is("rmtree") => Function::Remove { recursive: true },
        "fs" if is("rm rmSync") => Function::Remove { recursive: true },
        "os" | "fs" if is("remove unlink unlinkSync") => Function::Remove { recursive: false },
        "fs" if is("writeFile writeFileSync appendFileSync") => Function::Effect("fs_write"),
        "tempfile" => Function::Temporary,
        "os" if is("getenv") || name == "os.environ.get" => Function::Environment,
        "" if is("input") => Function::Arguments,
        _ if is("parse_args parse_known_args parseArgs") => Function::Arguments,
        _ if is("b64decode b32decode a85decode fromhex unhexlify atob") => Function::Decode,
        _ if is("mkdtemp mkdtempSync tmpdir") => Function::Temporary,
        _ if is("write_text write_bytes") => Function::Effect("fs_write"),
        _ if is("sendmail send_message sendMail") => Function::Effect("net_write"),
        _ if is("send_raw_transaction send_transaction sendTransaction") => {
            Function::Effect("chain_write")
        }
        _ if is("sign_transaction signTransaction") => Function::Effect("crypto_sign"),
        _ => return None,
    })
}

pub(super) fn is_secret_name(name: &str) -> bool {
    let name = name.to_lowercase();
    [
        "password",
        "token",
        "secret",
        "api_key",
        "apikey",
        "mnemonic",
        "private_key",
    ]
    .iter()
    .any(|word| name.contains(word))
}

pub(super) fn is_credential_file(text: &str) -> bool {
    [
        ".ssh/id_",
        ".aws/credentials",
        ".netrc",
        ".git-credentials",
        ".gnupg",
        "/etc/shadow",
        ".kube/config",
        ".docker/config.json",
    ]
    .iter()
    .any(|path| text.contains(path))
}
