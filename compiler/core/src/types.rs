//! The types of the paths that a policy can name.

use skillguard_format::condition::{ARGS, Path};

use crate::schema::{Kinds, Member, Schemas, Type};

pub const STATE_SCHEMA: &str = include_str!("schema/state.schema.json");
pub const ENVELOPE_SCHEMA: &str = include_str!("schema/envelope.schema.json");

/// The types at the top of a request.
#[derive(Clone, Debug)]
pub struct Roots {
    pub state: Type,
    pub envelope: Type,
    pub holes: Vec<(String, Type)>,
    pub(crate) built_in_state: Type,
    pub(crate) string: Type,
    pub(crate) integer: Type,
}

/// Looks paths up, for one action's arguments.
#[derive(Clone, Copy)]
pub struct Types<'a> {
    pub schemas: &'a Schemas,
    pub roots: &'a Roots,
    pub args: Option<&'a Type>,
}

impl Types<'_> {
    /// What `parent`, which is of type `of`, holds at `key`.
    pub fn step(&self, parent: &[String], of: &Type, key: &str) -> Option<Member> {
        let certain = |of: &Type| {
            Some(Member {
                of: of.clone(),
                required: true,
            })
        };
        let parent: Vec<&str> = parent.iter().map(String::as_str).collect();
        match (parent.as_slice(), key, self.args) {
            ([], "state", _) => certain(&self.roots.state),
            ([], "envelope", _) => certain(&self.roots.envelope),
            ([], "holes", _) => certain(&Type::any()),
            ([], ..) => None,
            (["holes"], ..) => self
                .roots
                .holes
                .iter()
                .find(|(name, _)| name == key)
                .and_then(|(_, of)| certain(of)),
            (["state"], "host", _) if !self.schemas.keys(of).contains(&key) => {
                certain(&self.schemas.member(&self.roots.built_in_state, key)?.of)
            }
            (["state", "host"], "cwd", _) => self
                .schemas
                .member(of, key)
                .or_else(|| certain(&self.roots.string)),
            (["envelope", "payload"], "action", _) => certain(&self.roots.string),
            (["envelope", "payload"], "args", Some(args)) => certain(args),
            _ => self.schemas.member(of, key),
        }
    }

    /// `required` is set if the types require every key on the way.
    pub fn at(&self, path: &Path) -> Option<Member> {
        let top = Member {
            of: Type::any(),
            required: true,
        };
        path.0
            .iter()
            .enumerate()
            .try_fold(top, |parent, (depth, key)| {
                let member = self.step(&path.0[..depth], &parent.of, key)?;
                Some(Member {
                    required: parent.required && member.required,
                    ..member
                })
            })
    }

    /// The keys that are declared under `path`, which is of type `of`.
    pub fn keys(&self, path: &[String], of: &Type) -> Vec<String> {
        let mut keys: Vec<String> = self
            .schemas
            .keys(of)
            .into_iter()
            .map(str::to_owned)
            .collect();
        let mut add = |key: &str| {
            keys.extend((!keys.iter().any(|known| known == key)).then(|| key.to_owned()))
        };
        match path {
            [root] if root == "holes" => self.roots.holes.iter().for_each(|(name, _)| add(name)),
            [root] if root == "state" => add("host"),
            _ if *path == ARGS[..2] => add("action"),
            _ => {}
        }
        keys
    }

    /// What `host` or `len` gives.
    pub fn of_function(&self, name: &str) -> Option<Type> {
        match name {
            "host" => Some(self.roots.string.clone()),
            "len" => Some(self.roots.integer.clone()),
            _ => None,
        }
    }

    /// Whether `fresher_than` can take it.
    pub fn can_be_timestamp(&self, of: &Type) -> bool {
        self.schemas.kinds(of).meets(Kinds::NUMBER) || self.schemas.is_date_time(of)
    }
}
