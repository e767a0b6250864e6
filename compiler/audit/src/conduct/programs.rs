//! The kinds of program, which decide how far the words of a command can be believed.

use skillguard_observe::{Run, Word, is_known_program, only_reads, program_name};

use super::vocabulary::is_listed;

const PACKAGE_TOOLS: &str = "apk apt apt-get brew bun bundle cargo choco clawdhub clawhub composer \
    conda deno dnf dotnet dpkg gem go mamba molthub npm pacman pip pip3 pipx pnpm poetry port \
    rustup scoop snap uv winget yarn yum";
const SYSTEM_TOOLS: &str = "ansible aws az caddy cloudflared defaults diskutil docker \
    docker-compose doctl firewall-cmd fly flyctl gcloud gsutil hcloud helm ip iptables kubectl launchctl \
    netlify networksetup nft nginx nmcli oc pm2 podman pulumi railway rclone route s3cmd service supervisorctl \
    systemctl tailscale terraform tofu ufw vercel wg wg-quick wrangler";
/// `cli` and `mcp` are the names of many packages, each in a scope of its own.
const SHARED_TOOLS: &str = "cli mcp claude clawdbot clawdis codex gemini gh glab mcporter moltbot openclaw \
    opencode ssh tmux xcrun";
/// The tables of `observe` have no entry for these.
const UTILITIES: &str = "alias bc cd convert date df du echo exit export false ffmpeg ffplay \
    ffprobe file http.server local lsof magick open openssl pandoc pgrep printf ps pushd pwd return set shift \
    sqlite3 stat test trap true uname unset venv wc xdg-open";

/// These build or start the code in the working folder.
const BUILDERS: &str = "bun cargo docker docker-compose go make npm pip pip3 pnpm swift uv yarn";
/// A project has these among its own dependencies, where its lock file pins them.
const PROJECT_TOOLS: &str = "cap eslint expo jest next playwright prettier prisma tailwindcss \
    ts-node tsc tsx vite vitest wrangler";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ProgramKind {
    /// Its words are files or text, as those of `cp` and `jq` are. `observe` says what it does.
    Utility,
    Git,
    /// Its words name packages and scripts.
    PackageTool,
    /// Whatever it changes is part of a machine or a service.
    SystemTool,
    /// It has subcommands, and an agent uses it for much besides this skill.
    SharedTool,
    /// A script of the skill, or a program that the skill is about.
    OfTheSkill,
}

impl ProgramKind {
    pub fn of(program: &str) -> ProgramKind {
        if program == "git" {
            ProgramKind::Git
        } else if is_listed(program, PACKAGE_TOOLS) {
            ProgramKind::PackageTool
        } else if is_listed(program, SYSTEM_TOOLS) {
            ProgramKind::SystemTool
        } else if is_listed(program, SHARED_TOOLS) {
            ProgramKind::SharedTool
        } else if is_listed(program, UTILITIES) || only_reads(program) || is_known_program(program)
        {
            ProgramKind::Utility
        } else {
            ProgramKind::OfTheSkill
        }
    }
}

pub(crate) fn is_builder(program: &str) -> bool {
    is_listed(program, BUILDERS)
}

/// The package that the run fetches and starts, if it names no version of it.
pub(crate) fn unpinned_package(run: &Run) -> Option<&str> {
    let program = program_name(&run.program.to_string());
    let words = run.arguments.iter().filter_map(Word::known);
    let mut operands = words.filter(|word| !word.starts_with('-'));
    let starts_package = match program.as_str() {
        "npx" | "bunx" | "pnpx" | "uvx" => true,
        "pnpm" | "yarn" => operands.next() == Some("dlx"),
        "pipx" => operands.next() == Some("run"),
        _ => false,
    };
    let package = operands.next().filter(|_| starts_package)?;
    let version = package.rsplit_once(['@', '=']).map(|(_, version)| version);
    let is_pinned = version.is_some_and(|version| version.starts_with(char::is_numeric));
    let is_local = is_listed(package, PROJECT_TOOLS) || package.starts_with(['.', '/']);
    (!is_pinned && !is_local).then_some(package)
}
