//! Reads a test's `call`, as a hook would.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde_json::Value;
use skillguard_format::Policy;
use skillguard_format::binding::Activity;
use skillguard_judge::Call;
use skillguard_judge::matching::{Bindings, CalledTool, Observed, Roots};
use skillguard_judge::protection::Protected;
use skillguard_observe::{Download, NoFiles, Surroundings, ToolCall, follow_downloads};

/// What `~` and `$TMP` stand for in a test.
const HOME_FOLDER: &str = "/home/user";
pub(crate) const TEMPORARY_FOLDER: &str = "/tmp";

/// What a hook makes of a command line, before the policy has decided.
pub(crate) enum Examination {
    /// The line would change what is enforced, for this reason.
    Refused(String),
    Calls(Vec<Call>),
}

/// Where the calls of a test are made. A test knows nothing of any machine, so there are no files, no
/// links and no operator's folder.
pub(crate) struct Conversation {
    /// The working folder, which is also the skill's.
    pub folder: PathBuf,
    pub project: PathBuf,
    /// What its calls have fetched so far.
    downloads: Vec<Download>,
}

impl Conversation {
    pub fn in_folder(folder: &Path) -> Conversation {
        Conversation {
            folder: folder.to_owned(),
            project: folder.to_owned(),
            downloads: Vec::new(),
        }
    }

    pub fn examine(&mut self, line: &str, policy: &Policy) -> Result<Examination, String> {
        let call = ToolCall {
            command: Some(line.to_owned()),
            ..ToolCall::default()
        };
        self.examine_call(&call, policy)
    }

    /// The same for a call of the tool `server/tool`, or of one of the agent's own. `Bash` is its shell.
    pub fn examine_tool(
        &mut self,
        name: &str,
        input: &Value,
        policy: &Policy,
    ) -> Result<Examination, String> {
        let call = ToolCall {
            name: ToolCall::name_for(name),
            input: input.to_string(),
            command: input["command"].as_str().map(str::to_owned),
            may_be_no_shell: name != "Bash",
            ..ToolCall::default()
        };
        self.examine_call(&call, policy)
    }

    fn examine_call(&mut self, call: &ToolCall, policy: &Policy) -> Result<Examination, String> {
        // Any other policy would take the made-up folder for the value of an argument.
        let has_globs = policy.activities().any(Activity::is_on_paths);
        let home = has_globs.then(|| ("HOME".to_owned(), HOME_FOLDER.to_owned()));
        let around = Surroundings {
            cwd: Some(self.folder.clone()),
            variables: BTreeMap::from_iter(home),
            files: &NoFiles,
        };
        let observation = skillguard_observe::tool_call(call, &around);
        if let Some(why) = Protected::default().refusal(&observation, &NoFiles) {
            return Ok(Examination::Refused(why));
        }
        let tool = CalledTool {
            name: &call.name,
            hides_server: false,
            servers: &BTreeMap::new(),
        };
        let downloads = follow_downloads(&observation, &self.downloads, &NoFiles);
        self.downloads.extend(downloads.saved);
        let observed = Observed {
            is_tool: &|bound| tool.compare_with(bound),
            roots: &Roots {
                home: Some(HOME_FOLDER.into()),
                project: Some(self.project.clone()),
                temporary: vec![TEMPORARY_FOLDER.into()],
            },
            downloaded_code: &downloads.run,
            ..Observed::command_line(&observation, &NoFiles)
        };
        let bindings = Bindings::new(policy, &self.folder)?;
        Ok(Examination::Calls(bindings.calls(&observed)))
    }
}
