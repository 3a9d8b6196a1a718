//! The project's files, as git sees them.

mod branches;
mod changes;
mod git;
mod root;
mod walk;

pub use branches::{Branches, NO_BRANCH};
pub use changes::{FileChange, FileWatch};
pub use root::{Checkout, repository_root};
pub use walk::Repository;
