use std::borrow::Cow;
use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::sync::LazyLock;

/// By their keys.
type Variables<Value> = BTreeMap<OsString, (OsString, Value)>;

static INHERITED: LazyLock<Variables<OsString>> = LazyLock::new(|| {
    std::env::vars_os()
        .map(|(name, value)| (variable_key(&name).into_owned(), (name, value)))
        .collect()
});

/// A child's variables, held as changes to the server's own.
#[derive(Clone, Default, PartialEq)]
pub struct Environment {
    changes: Variables<Option<OsString>>,
}

/// Equal for two names of one variable. Windows ignores their case.
pub fn variable_key(name: &(impl AsRef<OsStr> + ?Sized)) -> Cow<'_, OsStr> {
    if cfg!(windows) {
        name.as_ref().to_ascii_uppercase().into()
    } else {
        name.as_ref().into()
    }
}

impl Environment {
    pub fn set(&mut self, name: &str, value: impl Into<OsString>) {
        self.change(name, Some(value.into()));
    }

    pub fn unset(&mut self, name: &str) {
        self.change(name, None);
    }

    fn change(&mut self, name: &str, value: Option<OsString>) {
        self.changes
            .insert(variable_key(name).into_owned(), (name.into(), value));
    }

    pub fn get(&self, name: &str) -> Option<&OsStr> {
        let key = variable_key(name);
        match self.changes.get(&*key) {
            Some((_, changed)) => changed.as_deref(),
            None => INHERITED.get(&*key).map(|(_, value)| value.as_os_str()),
        }
    }

    /// The variables that have another value than the server's own.
    pub(super) fn names_set(&self) -> impl Iterator<Item = &str> {
        let set = self.changes.values().filter(|(_, value)| value.is_some());
        set.filter_map(|(name, _)| name.to_str())
    }

    pub fn iter(&self) -> impl Iterator<Item = (&OsStr, &OsStr)> {
        let inherited = INHERITED
            .iter()
            .filter(|(key, _)| !self.changes.contains_key(*key))
            .map(|(_, (name, value))| (name, value));
        let changed = self
            .changes
            .values()
            .filter_map(|(name, value)| Some((name, value.as_ref()?)));
        inherited
            .chain(changed)
            .map(|(name, value)| (name.as_os_str(), value.as_os_str()))
    }
}
