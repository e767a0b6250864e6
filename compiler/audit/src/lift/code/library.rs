//! What the functions of Python's and Node's common libraries do.

use skillguard_compiler::Effect;

/// What a call of a library function means to the audit.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Function {
    /// Starts a program from a list of words.
    Spawn,
    /// Runs a command line in a shell.
    SpawnShell,
    /// Evaluates its first argument as code.
    Evaluate,
    /// Makes a request with this method. With `None`, the method is among its arguments.
    Http(Option<&'static str>),
    RemoveFile,
    RemoveTree,
    /// Has this effect, whatever its arguments are.
    Effect(Effect),
    /// Gives the script's arguments or its input.
    Arguments,
    /// Gives the environment variable that its first argument names.
    Environment,
    /// Decodes its argument, as from base64.
    Decode,
    /// Gives a temporary file or folder.
    Temporary,
}

impl Function {
    /// `full_name` has the file's imports written out, as in `subprocess.run` or `fs.promises.rm`.
    pub fn named(full_name: &str) -> Option<Function> {
        if full_name == "os.environ.get" {
            return Some(Function::Environment);
        }
        let (owner, name) = full_name.rsplit_once('.').unwrap_or(("", full_name));
        let module = owner.split('.').next().unwrap_or("");
        let library = module
            .trim_start_matches("node:")
            .trim_end_matches("/promises");
        Function::of_library(library, name).or_else(|| Function::of_any_object(name))
    }

    /// The built-in functions have the library "".
    fn of_library(library: &str, name: &str) -> Option<Function> {
        let is_http_client = matches!(library, "requests" | "httpx" | "axios" | "session" | "got");
        Some(match (library, name) {
            ("subprocess", "run" | "call" | "check_call" | "check_output" | "Popen")
            | ("child_process", "spawn" | "spawnSync" | "execFile" | "execFileSync") => {
                Function::Spawn
            }
            ("subprocess", "getoutput" | "getstatusoutput")
            | ("os", "system" | "popen")
            | ("asyncio", "create_subprocess_shell")
            | ("child_process", "exec" | "execSync") => Function::SpawnShell,
            ("", "eval" | "exec" | "Function") => Function::Evaluate,
            ("vm", _) if name.starts_with("runIn") => Function::Evaluate,
            (_, "get") if is_http_client => Function::Http(Some("GET")),
            (_, "post") if is_http_client => Function::Http(Some("POST")),
            (_, "put") if is_http_client => Function::Http(Some("PUT")),
            (_, "patch") if is_http_client => Function::Http(Some("PATCH")),
            (_, "delete") if is_http_client => Function::Http(Some("DELETE")),
            ("", "fetch")
            | ("urllib", "urlopen" | "Request" | "urlretrieve")
            | ("requests" | "httpx" | "http" | "https", "request") => Function::Http(None),
            ("shutil", "rmtree") | ("fs", "rm" | "rmSync") => Function::RemoveTree,
            ("os" | "fs", "remove" | "unlink" | "unlinkSync") => Function::RemoveFile,
            ("fs", "writeFile" | "writeFileSync" | "appendFileSync") => {
                Function::Effect(Effect::FsWrite)
            }
            ("tempfile", _) => Function::Temporary,
            ("os", "getenv") => Function::Environment,
            ("", "input") => Function::Arguments,
            _ => return None,
        })
    }

    /// The functions and methods whose name alone tells what they do.
    fn of_any_object(name: &str) -> Option<Function> {
        Some(match name {
            "parse_args" | "parse_known_args" | "parseArgs" => Function::Arguments,
            "b64decode" | "b32decode" | "a85decode" | "fromhex" | "unhexlify" | "atob" => {
                Function::Decode
            }
            "mkdtemp" | "mkdtempSync" | "tmpdir" => Function::Temporary,
            "write_text" | "write_bytes" => Function::Effect(Effect::FsWrite),
            "sendmail" | "send_message" | "sendMail" => Function::Effect(Effect::NetWrite),
            "send_raw_transaction" | "send_transaction" | "sendTransaction" => {
                Function::Effect(Effect::ChainWrite)
            }
            "sign_transaction" | "signTransaction" => Function::Effect(Effect::CryptoSign),
            _ => return None,
        })
    }
}
