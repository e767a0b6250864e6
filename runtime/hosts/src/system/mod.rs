//! All that the hosts do differently on Unix and on Windows. Both files have the same items.
//!
//! How a call reads differently on Windows is in `skillguard_observe::windows`.

#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(not(unix), path = "windows.rs")]
mod current;

pub use self::current::*;
