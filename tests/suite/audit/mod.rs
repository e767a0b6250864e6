//! `skillc audit`, and the draft that `skillc init` makes from it.

mod codes;
mod conduct;
mod coverage;
mod draft;
mod facts;
mod files;
mod markdown;
#[cfg(unix)]
mod model;
mod reports;
mod scripts;
mod support;
