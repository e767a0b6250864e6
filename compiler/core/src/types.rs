//! The types of the paths that a policy can name.

use skillguard_format::condition::{ARGS, Path};

use crate::schema::{Kinds, Member, Schemas, Type};

/// The JSON Schema of the state, for a policy that has no `schema state`.
pub const STATE_SCHEMA: &str = include_str!("schema/state.schema.json");
/// The JSON Schema that every envelope has to fit.
pub const ENVELOPE_SCHEMA: &str = include_str!("schema/envelope.schema.json");

/// What hosts put at `state.host`, besides `cwd`.
const HOST_FACTS: [&str; 4] = ["session", "project", "hour", "weekday"];

/// The types at the top of a request.
#[derive(Clone, Debug)]
pub struct Roots {
    pub state: Type,
    pub envelope: Type,
    /// Each hole's name, and the type of its answers.
    pub holes: Vec<(String, Type)>,
    /// The source of `state.host`, which a policy may read whatever its schema says.
    pub(crate) built_in_state: Type,
    pub(crate) string: Type,
    /// What `state.host.cwd` is, besides what a schema says.
    pub(crate) folder: Type,
    pub(crate) integer: Type,
}

/// A function that a condition may apply to a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Function {
    Host,
    Domain,
    Len,
}

impl Function {
    pub const ALL: [Function; 3] = [Function::Host, Function::Domain, Function::Len];

    pub fn name(self) -> &'static str {
        match self {
            Function::Host => "host",
            Function::Domain => "domain",
            Function::Len => "len",
        }
    }

    pub fn named(name: &str) -> Option<Function> {
        Function::ALL
            .into_iter()
            .find(|function| function.name() == name)
    }

    /// The kinds that its argument may have.
    pub fn takes(self) -> Kinds {
        match self {
            Function::Host | Function::Domain => Kinds::STRING,
            Function::Len => Kinds::STRING.or(Kinds::ARRAY).or(Kinds::OBJECT),
        }
    }
}

/// Looks up paths in the requests for one rule.
#[derive(Clone, Copy)]
pub struct Types<'a> {
    pub schemas: &'a Schemas,
    pub roots: &'a Roots,
    /// The type of the action's arguments, if it declares one.
    pub args: Option<&'a Type>,
}

impl Types<'_> {
    /// What lies at `path`. It is `required` only if the types require every key on the way.
    pub fn at(&self, path: &Path) -> Option<Member> {
        let mut member = Member::required(Type::any());
        for (depth, key) in path.0.iter().enumerate() {
            let next = self.step(&path.0[..depth], &member.of, key)?;
            member.required &= next.required;
            member.of = next.of;
        }
        // Hosts always give these, even where a schema lets `state.host` be left out.
        let host_fact = path.after(&["state", "host"]).and_then(|keys| keys.first());
        if let Some(key) = host_fact.filter(|_| path.0.len() == 3) {
            member.required |= self.host_fact(key).is_some_and(|fact| fact == member.of);
        }
        Some(member)
    }

    /// What `parent`, whose type is `of`, holds at `key`. Below an item of a list there is no path,
    /// and `parent` is `None`.
    pub fn member(&self, parent: Option<&Path>, of: &Type, key: &str) -> Option<Member> {
        match parent {
            Some(parent) => self.step(&parent.0, of, key),
            None => self.schemas.member(of, key),
        }
    }

    /// Like [`Schemas::member`], but knows the keys that the evaluator and the host provide.
    fn step(&self, parent: &[String], of: &Type, key: &str) -> Option<Member> {
        let provided = |of: &Type| Some(Member::required(of.clone()));
        let parent: Vec<&str> = parent.iter().map(String::as_str).collect();
        match (parent.as_slice(), key, self.args) {
            ([], "state", _) => provided(&self.roots.state),
            ([], "envelope", _) => provided(&self.roots.envelope),
            ([], "holes", _) => provided(&Type::any()),
            ([], ..) => None,
            (["holes"], ..) => {
                let (_, answers) = self.roots.holes.iter().find(|(name, _)| name == key)?;
                provided(answers)
            }
            (["state"], "host", _) if !self.schemas.keys(of).contains(&key) => {
                provided(&self.schemas.member(&self.roots.built_in_state, key)?.of)
            }
            (["state", "host"], "cwd", _) => {
                let Some(declared) = self.schemas.member(of, key) else {
                    return provided(&self.roots.folder);
                };
                let of = declared.of.both(&self.roots.folder)?;
                Some(Member { of, ..declared })
            }
            (["state", "host"], ..) if !self.schemas.keys(of).contains(&key) => {
                let fact = self.host_fact(key).map(Member::required);
                fact.or_else(|| self.schemas.member(of, key))
            }
            (["envelope", "payload"], "action", _) => provided(&self.roots.string),
            (["envelope", "payload"], "args", Some(args)) => provided(args),
            _ => self.schemas.member(of, key),
        }
    }

    /// The type of one of the [`HOST_FACTS`].
    fn host_fact(&self, key: &str) -> Option<Type> {
        let host = self.schemas.member(&self.roots.built_in_state, "host")?;
        let fact = self.schemas.member(&host.of, key);
        fact.filter(|_| HOST_FACTS.contains(&key))
            .map(|fact| fact.of)
    }

    /// The keys under `parent`, whose type is `of`: the declared ones, then those that are
    /// provided.
    pub fn keys(&self, parent: Option<&Path>, of: &Type) -> Vec<String> {
        let provided: Vec<&str> = match parent.map(|parent| parent.0.as_slice()) {
            Some([root]) if root == "holes" => {
                let holes = self.roots.holes.iter();
                holes.map(|(name, _)| name.as_str()).collect()
            }
            Some([root]) if root == "state" => vec!["host"],
            Some(path) if *path == ["state", "host"] => HOST_FACTS.to_vec(),
            Some(path) if *path == ARGS[..2] => vec!["action"],
            _ => Vec::new(),
        };
        let mut keys = self.schemas.keys(of);
        for key in provided {
            if !keys.contains(&key) {
                keys.push(key);
            }
        }
        keys.into_iter().map(str::to_owned).collect()
    }

    /// The type of what the function gives.
    pub fn result_of(&self, function: Function) -> Type {
        match function {
            Function::Host | Function::Domain => self.roots.string.clone(),
            Function::Len => self.roots.integer.clone(),
        }
    }

    /// Whether `fresher_than` can take a value of this type.
    pub fn can_be_timestamp(&self, of: &Type) -> bool {
        self.schemas.kinds(of).meets(Kinds::NUMBER) || self.schemas.is_date_time(of)
    }

    /// Whether the path exists, and may hold one of these kinds.
    pub(crate) fn may_hold(&self, path: &Path, kinds: Kinds) -> bool {
        self.at(path)
            .is_some_and(|member| self.schemas.kinds(&member.of).meets(kinds))
    }

    /// Whether the path may hold a timestamp in text.
    pub(crate) fn is_date_time(&self, path: &Path) -> bool {
        self.at(path)
            .is_some_and(|member| self.schemas.is_date_time(&member.of))
    }

    /// Whether the schema names this very key, rather than letting any through.
    pub(crate) fn declares(&self, path: &Path) -> bool {
        let Some((parent, key)) = path.split_last() else {
            return false;
        };
        self.at(&parent)
            .is_some_and(|parent| self.schemas.keys(&parent.of).contains(&key))
    }
}
