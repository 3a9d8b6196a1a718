use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::sync::LazyLock;

static INHERITED: LazyLock<BTreeMap<OsString, OsString>> = LazyLock::new(|| {
    std::env::vars_os()
        .map(|(name, value)| (canonical(name), value))
        .collect()
});

/// A child's variables, held as changes to the server's own.
#[derive(Clone, Default, PartialEq)]
pub struct Environment {
    changes: BTreeMap<OsString, Option<OsString>>,
}

/// Windows ignores the case of names, and spells `PATH` as `Path`.
fn canonical(name: OsString) -> OsString {
    if cfg!(windows) && name.eq_ignore_ascii_case("PATH") {
        "PATH".into()
    } else {
        name
    }
}

impl Environment {
    pub fn set(&mut self, name: &str, value: impl Into<OsString>) {
        self.changes
            .insert(canonical(name.into()), Some(value.into()));
    }

    pub fn unset(&mut self, name: &str) {
        self.changes.insert(canonical(name.into()), None);
    }

    pub fn get(&self, name: &str) -> Option<&OsStr> {
        match self.changes.get(OsStr::new(name)) {
            Some(changed) => changed.as_deref(),
            None => INHERITED.get(OsStr::new(name)).map(OsString::as_os_str),
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = (&OsStr, &OsStr)> {
        let inherited = INHERITED
            .iter()
            .filter(|(name, _)| !self.changes.contains_key(*name));
        let changed = self
            .changes
            .iter()
            .filter_map(|(name, value)| Some((name, value.as_ref()?)));
        inherited
            .chain(changed)
            .map(|(name, value)| (name.as_os_str(), value.as_os_str()))
    }
}
