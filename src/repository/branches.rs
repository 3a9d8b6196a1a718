//! Which branch is checked out, and which exist.

use std::collections::HashSet;
use std::process::{Command, Stdio};
use std::sync::Mutex;

use super::Checkout;
use super::git::{SAFE_OPTIONS, find_git};
use super::root::read_line;
use crate::stamp::Stamp;
use crate::sync::lock;

/// Stands for every detached head, and for a folder outside git. No branch can have this name.
pub const NO_BRANCH: &str = "HEAD";

const PREFIX: &str = "refs/heads/";

pub struct Branches {
    checkout: Checkout,
    /// What is not in files of its own, with the stamps of the files that it came from.
    packed: Mutex<Option<([Option<Stamp>; 3], Packed)>>,
}

#[derive(Default)]
struct Packed {
    names: HashSet<String>,
    current: Option<String>,
}

impl Branches {
    pub fn of(checkout: Checkout) -> Self {
        Self {
            checkout,
            packed: Mutex::default(),
        }
    }

    pub fn current(&self) -> String {
        let head = read_line(&self.checkout.git_folder.join("HEAD")).unwrap_or_default();
        let name = match head
            .strip_prefix("ref: ")
            .and_then(|name| name.strip_prefix(PREFIX))
        {
            // The file is a stand-in where refs are kept in a reftable.
            Some(".invalid") => self.with_packed(|packed| packed.current.clone()),
            name => name.map(String::from),
        };
        name.unwrap_or_else(|| NO_BRANCH.into())
    }

    /// The current branch counts even before its first commit.
    pub fn exists(&self, name: &str) -> bool {
        name == NO_BRANCH
            || self
                .checkout
                .common_folder
                .join(PREFIX)
                .join(name)
                .is_file()
            || self.current() == name
            || self.with_packed(|packed| packed.names.contains(name))
    }

    /// Whether git may have changed the files and not yet the branch.
    pub fn may_be_switching(&self) -> bool {
        ["index.lock", "HEAD.lock"]
            .iter()
            .any(|name| self.checkout.git_folder.join(name).exists())
    }

    fn with_packed<T>(&self, read: impl FnOnce(&Packed) -> T) -> T {
        let Checkout {
            git_folder,
            common_folder,
            ..
        } = &self.checkout;
        let list = common_folder.join("packed-refs");
        let stamps = [
            &list,
            &common_folder.join("reftable/tables.list"),
            &git_folder.join("reftable/tables.list"),
        ]
        .map(|file| Stamp::of(file));
        let mut packed = lock(&self.packed);
        packed.take_if(|(known, _)| *known != stamps);
        let (_, packed) = packed.get_or_insert_with(|| {
            let packed = if stamps[1].is_some() {
                self.ask_git()
            } else {
                Packed::listed_in(&std::fs::read_to_string(list).unwrap_or_default())
            };
            (stamps, packed)
        });
        read(packed)
    }

    /// Only git reads a reftable. It is asked again only once a ref has changed.
    fn ask_git(&self) -> Packed {
        let ask = |words: &[&str]| {
            let mut git = Command::new(find_git(&self.checkout.top)?);
            let output = git
                .args(SAFE_OPTIONS)
                .args(words)
                .current_dir(&self.checkout.top)
                .stdin(Stdio::null())
                .output()
                .ok()?;
            String::from_utf8(output.stdout).ok()
        };
        let current = ask(&["branch", "--show-current"]).map(|name| name.trim_end().to_owned());
        Packed {
            current: current.filter(|name| !name.is_empty()),
            ..Packed::listed_in(&ask(&["show-ref", "--heads"]).unwrap_or_default())
        }
    }
}

impl Packed {
    fn listed_in(text: &str) -> Self {
        let names = text
            .lines()
            .filter_map(|line| line.split_once(' ')?.1.strip_prefix(PREFIX));
        Self {
            names: names.map(String::from).collect(),
            current: None,
        }
    }
}
