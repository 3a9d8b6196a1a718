//! The `windows`, `macos` and `linux` blocks, whose keys replace those beside them on that system.

use serde_json::{Map, Value, json};

use super::problem::{Place, Problem, pointer};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Platform {
    Windows,
    Macos,
    Linux,
}

impl Platform {
    pub const ALL: [Self; 3] = [Self::Windows, Self::Macos, Self::Linux];

    pub const CURRENT: Self = if cfg!(windows) {
        Self::Windows
    } else if cfg!(target_os = "macos") {
        Self::Macos
    } else {
        Self::Linux
    };

    pub fn key(self) -> &'static str {
        match self {
            Self::Windows => "windows",
            Self::Macos => "macos",
            Self::Linux => "linux",
        }
    }

    /// Leaves the config as this system reads it, with no blocks.
    pub(super) fn apply(self, config: &mut Value, file: &str, problems: &mut Vec<Problem>) {
        let Some(top) = config.as_object_mut() else {
            return;
        };
        self.apply_to(top, file, problems);
        let commands = top
            .get_mut("commands")
            .and_then(Value::as_array_mut)
            .into_iter()
            .flatten();
        for (index, command) in commands.enumerate() {
            if let Some(command) = command.as_object_mut().filter(|command| {
                Self::ALL
                    .iter()
                    .any(|platform| command.contains_key(platform.key()))
            }) {
                self.apply_to(command, &format!("{file}/commands/{index}"), problems);
            }
        }
    }

    fn apply_to(self, object: &mut Map<String, Value>, place: &str, problems: &mut Vec<Problem>) {
        for platform in Self::ALL {
            let place = pointer(place, platform.key());
            match object.shift_remove(platform.key()) {
                None | Some(Value::Null) => {}
                Some(Value::Object(mut block)) => {
                    for nested in Self::ALL
                        .iter()
                        .filter(|nested| block.shift_remove(nested.key()).is_some())
                    {
                        let at = Place::Key(pointer(&place, nested.key()));
                        problems.push(Problem::new(
                            at,
                            "one system's block can't hold another's",
                            "move it beside this one",
                        ));
                    }
                    if platform == self {
                        object.extend(block);
                    }
                }
                Some(_) => problems.push(Problem::at(
                    place,
                    format!("`{}` has the wrong type", platform.key()),
                    "write an object in { }",
                )),
            }
        }
    }
}

/// Gives the object's schema at `pointer` the three blocks, for editors.
pub(super) fn add_blocks(schema: &mut Value, pointer: &str) {
    let properties = schema
        .pointer_mut(&format!("{pointer}/properties"))
        .and_then(Value::as_object_mut)
        .expect("the schema has this object");
    let same = |key: &String| {
        (
            key.clone(),
            json!({ "$ref": format!("#{pointer}/properties/{key}") }),
        )
    };
    let keys: Map<_, _> = properties
        .keys()
        .filter(|key| *key != "$schema")
        .map(same)
        .collect();
    let block = json!({
        "description": "Keys that replace those beside this block, on that system.",
        "type": "object",
        "properties": keys,
        "additionalProperties": false,
    });
    let [first, others @ ..] = Platform::ALL.map(Platform::key);
    properties.insert(first.into(), block);
    for other in others {
        properties.insert(
            other.into(),
            json!({ "$ref": format!("#{pointer}/properties/{first}") }),
        );
    }
}
