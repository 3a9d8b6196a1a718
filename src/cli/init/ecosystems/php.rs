//! Composer.

use super::scripts::Scripts;
use crate::cli::init::entry::Entry;
use crate::cli::init::error::BuildFileError;
use crate::cli::init::folder::Folder;
use crate::cli::init::group::Group;
use crate::cli::init::test_runners;

/// A package, the standard tool that it gives, and its command.
const TOOLS: [(&str, &str, &str); 5] = [
    ("squizlabs/php_codesniffer", "lint", "vendor/bin/phpcs"),
    ("laravel/pint", "format", "vendor/bin/pint"),
    (
        "friendsofphp/php-cs-fixer",
        "format",
        "vendor/bin/php-cs-fixer fix",
    ),
    (
        "phpstan/phpstan",
        "typecheck",
        "vendor/bin/phpstan analyse --no-progress",
    ),
    ("vimeo/psalm", "typecheck", "vendor/bin/psalm"),
];

pub fn read(folder: &Folder) -> Result<Option<Group>, BuildFileError> {
    let manifest = folder.data("composer.json")?;
    if manifest.is_null() {
        return Ok(None);
    }
    let uses = |package: &str| manifest["require-dev"].get(package).is_some();
    let scripts = Scripts::new(&manifest["scripts"], "composer run-script");
    let mut entries = scripts.entries(|name| name.starts_with("pre-") || name.starts_with("post-"));
    scripts.single_out_runner(&mut entries, "composer exec --", folder);
    let has_phpunit = uses("phpunit/phpunit")
        || folder
            .first(&["phpunit.xml", "phpunit.xml.dist", "phpunit.dist.xml"])
            .is_some();
    let runner = if uses("pestphp/pest") {
        "vendor/bin/pest"
    } else {
        "vendor/bin/phpunit"
    };
    if has_phpunit || uses("pestphp/pest") {
        entries.extend(test_runners::test_entry(&[runner.into()], "", folder).map(Entry::fallback));
    }
    let tools = TOOLS.iter().filter(|(package, ..)| uses(package));
    entries.extend(tools.map(|(_, name, command)| Entry::standard(name, command).fallback()));
    if folder.has("artisan") {
        entries.push(
            Entry::standard("dev", "php artisan serve")
                .staying_up("Server running")
                .fallback(),
        );
    }
    entries.push(
        Entry::standard("install", "composer install --no-interaction")
            .fetching(&["~/.composer/auth.json", "~/.config/composer/auth.json"]),
    );
    Ok(Some(Group::new("composer.json", "composer", entries)))
}
