//! A file for each language's build tool.

mod cargo;
mod deno;
mod dotnet;
mod go;
mod jvm;
mod native;
mod node;
mod php;
mod python;
mod python_dependencies;
mod ruby;
mod scripts;

use super::group::Reader;

/// The first to use a name, such as `test`, keeps it. Projects in other languages often have a `package.json` for their assets.
pub const ECOSYSTEMS: [Reader; 12] = [
    cargo::read,
    python::read,
    go::read,
    jvm::maven,
    jvm::gradle,
    dotnet::read,
    php::read,
    ruby::read,
    deno::read,
    node::read,
    native::cmake,
    native::meson,
];
