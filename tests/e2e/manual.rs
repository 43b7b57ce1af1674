//! The manual hangs together: its links lead somewhere, and its index has every page.

use std::fs;
use std::path::{Path, PathBuf};

use crate::support::repository;

fn pages_in(folder: &str) -> impl Iterator<Item = PathBuf> {
    let entries = fs::read_dir(repository(folder)).unwrap();
    let paths = entries.map(|entry| entry.unwrap().path());
    paths.filter(|path| path.extension().is_some_and(|suffix| suffix == "md"))
}

/// A page without its fenced blocks of code.
fn prose(page: &Path) -> String {
    let text = fs::read_to_string(page).unwrap();
    String::from_iter(text.split("```").step_by(2))
}

/// The targets of a page's links within the repository.
fn links(page: &Path) -> Vec<String> {
    let outside_code = String::from_iter(prose(page).split('`').step_by(2));
    let after_brackets = outside_code.split("](").skip(1);
    let targets = after_brackets.filter_map(|rest| Some(rest.split_once(')')?.0.to_owned()));
    targets.filter(|target| !target.contains("://")).collect()
}

/// The anchors that GitHub gives a page's headings.
fn anchors(page: &Path) -> Vec<String> {
    let anchor = |heading: &str| {
        let words = heading.trim_start_matches('#').trim().to_lowercase();
        let is_dropped = |c: char| !c.is_alphanumeric() && !"-_ ".contains(c);
        words.replace(is_dropped, "").replace(' ', "-")
    };
    let text = prose(page);
    let headings = text.lines().filter(|line| line.starts_with('#'));
    headings.map(anchor).collect()
}

#[test]
fn every_link_leads_to_a_file_and_a_heading() {
    let mut broken = Vec::new();
    for page in [".", "docs", "spec"].into_iter().flat_map(pages_in) {
        for link in links(&page) {
            let (file, anchor) = link.split_once('#').unwrap_or((&link, ""));
            let target = match file {
                "" => page.clone(),
                _ => page.with_file_name(file),
            };
            let is_there = target.exists()
                && (anchor.is_empty() || anchors(&target).iter().any(|known| known == anchor));
            if !is_there {
                broken.push(format!("{}: {link}", page.display()));
            }
        }
    }
    assert!(broken.is_empty(), "{broken:#?}");
}

#[test]
fn the_index_names_every_page() {
    let listed = links(&repository("docs/README.md"));
    let names = pages_in("docs").map(|page| page.file_name().unwrap().to_owned());
    let unlisted = names.filter(|name| name != "README.md" && !listed.iter().any(|l| name == &**l));
    let unlisted = Vec::from_iter(unlisted);
    assert!(unlisted.is_empty(), "{unlisted:?}");
}
