//! A rule's globs against what lies on the disk, as the sandbox asks about them.

use std::path::Path;

use skillguard_format::binding::PathGlob;
use skillguard_judge::matching::Roots;
use skillguard_judge::matching::on_disk::{Names, PathGlobs, PlacedGlobs, Placing, Spread};

use crate::disk::{HOME, ListedDisk};

fn with_placed<T>(included: &[&str], excepted: &[&str], ask: impl Fn(&PlacedGlobs<'_>) -> T) -> T {
    let parsed = |globs: &[&str]| {
        globs
            .iter()
            .flat_map(|glob| PathGlob::parse_choices(glob).unwrap())
            .collect()
    };
    let globs = PathGlobs {
        included: parsed(included),
        excepted: parsed(excepted),
    };
    let roots = Roots {
        home: Some(HOME.into()),
        ..Roots::default()
    };
    ask(&Placing::new(&roots, &ListedDisk, Path::new("/skill")).place(&globs))
}

#[test]
fn a_glob_starts_where_its_fixed_names_end() {
    for (glob, start, spread) in [
        ("~/a/**", "/home/ann/a", Spread::Whole),
        ("~/**/a", HOME, Spread::Wildcards),
        ("/srv/**/a", "/srv", Spread::Wildcards),
        ("/*/a", "/", Spread::Wildcards),
        ("**/a", "/", Spread::AnyFolder),
    ] {
        let found = with_placed(&[glob], &[], |placed| placed.starts().next().unwrap());
        assert!(
            found.path == Path::new(start) && found.spread == spread,
            "{glob}"
        );
    }
}

#[test]
fn a_rule_takes_a_path_its_contents_or_what_a_wildcard_picks() {
    let (included, excepted) = (
        ["/a/**", "/b/**/key", "/c/**"],
        ["/a/*.pub", "/a/open/**", "/b/open/**"],
    );
    for (path, takes, takes_contents, may_pick_inside) in [
        ("/a/id", true, true, false),
        ("/a/id.pub", false, true, false),
        ("/a", false, true, true),
        ("/a/open", true, false, false),
        ("/b/web", false, false, true),
        ("/b/open", false, false, false),
        ("/d", false, false, false),
    ] {
        let names = Names::of(Path::new(path));
        let found = with_placed(&included, &excepted, |placed| {
            (
                placed.take(&names),
                placed.take_contents(&names),
                placed.may_pick_inside(&names),
            )
        });
        assert_eq!(found, (takes, takes_contents, may_pick_inside), "{path}");
    }
}
