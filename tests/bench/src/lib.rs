//! The crate that `skillc build` generates for examples/front-door.

include!(concat!(env!("OUT_DIR"), "/rust/src/lib.rs"));
