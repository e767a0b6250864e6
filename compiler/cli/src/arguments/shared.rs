//! The arguments that both the author's and the operator's commands take.

use clap::{Args, ValueEnum};
use skillguard_compiler::Options;

#[derive(Args)]
pub struct Params {
    /// Give a `param` another value
    #[arg(long = "set", value_name = "PARAM=VALUE", value_parser = assignment)]
    pub values: Vec<(String, String)>,
}

impl Params {
    pub fn options(&self) -> Options<'_> {
        Options {
            params: &self.values,
            cache: None,
        }
    }
}

/// Reads `name=value`.
pub(super) fn assignment(text: &str) -> Result<(String, String), &'static str> {
    let (name, value) = text.split_once('=').ok_or("write it as name=value")?;
    Ok((name.to_owned(), value.to_owned()))
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum TextOrJson {
    Human,
    Json,
}
