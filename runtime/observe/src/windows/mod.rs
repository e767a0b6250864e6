//! How a call reads differently on Windows: its paths, and PowerShell.
//!
//! All of it works on text, so its tests run on any system. What skillc itself does differently there
//! is in `system` of `skillguard_hosts`.

mod paths;
pub(crate) mod powershell;

pub(crate) use paths::slashed_word;
pub use paths::{as_judged, as_opened, has_drive, native, slashed};
pub use powershell::{SINGLE_QUOTES, is_powershell};
