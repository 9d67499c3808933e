//! Which files in a fixture's HOME are settings, and so are compared. Caches and histories change by themselves.

use std::path::Path;

pub const HOME: &str = ".home";

/// A name that has one of these in it is of something that a program only remembers.
const REMEMBERED: [&str; 13] = [
    "cache",
    "hist",
    "log",
    "lock",
    "tmp",
    "temp",
    "swp",
    "viminfo",
    "lesshst",
    "recent",
    "session",
    "state",
    "telemetry",
];

/// Programs register themselves in these folders of `.local/share`, with the place where they are installed.
const OF_THE_DESKTOP: [&str; 4] = ["applications", "icons", "mime", "fonts"];

/// Whether a setting may be at or below `path`, which is from the fixture's top.
pub fn may_hold_settings(path: &Path) -> bool {
    let is_remembered = |name: &std::ffi::OsStr| {
        let name = name.to_string_lossy().to_lowercase();
        // `dialogrc` and `login.conf` are no logs.
        let has = |word: &str| match word {
            "log" | "lock" | "temp" => {
                name.split(|it: char| !it.is_alphabetic()).any(|part| part.trim_end_matches('s') == word)
            }
            _ => name.contains(word),
        };
        REMEMBERED.into_iter().any(has)
    };
    path.starts_with(HOME) && !path.iter().any(is_remembered)
}

/// A file is a setting if the user has put it in the `fixture`, or if it is where programs keep their settings or data.
pub fn is_setting(fixture: &Path, path: &Path) -> bool {
    let names: Vec<_> = path.iter().skip(1).map(|name| name.to_string_lossy()).collect();
    let is_in_usual_place = match &names[..] {
        [name] => name.starts_with('.') && (name.ends_with("rc") || name.ends_with(".conf")),
        [folder, _] | [folder, _, _] => folder == ".config",
        [local, share, owner, _] => {
            local == ".local" && share == "share" && !OF_THE_DESKTOP.contains(&&**owner)
        }
        _ => false,
    };
    may_hold_settings(path) && (is_in_usual_place || fixture.join(path).is_file())
}

#[cfg(test)]
mod tests {
    #[test]
    fn settings_are_told_from_what_is_remembered() {
        let fixture = tempfile::tempdir().unwrap();
        std::fs::create_dir(fixture.path().join(".home")).unwrap();
        for given in [".home/keys.toml", ".home/.bash_history", ".home/app.log"] {
            std::fs::write(fixture.path().join(given), "").unwrap();
        }
        let is_setting = |path: &str| super::is_setting(fixture.path(), format!(".home/{path}").as_ref());
        for path in [
            "keys.toml",
            ".apprc",
            ".dialogrc",
            ".config/app.toml",
            ".config/app/templates.json",
            ".local/share/app/db",
        ] {
            assert!(is_setting(path), "{path}");
        }
        let remembered =
            [".bash_history", "app.log", ".config/app/state.yml", ".config/app/logs", ".cache/apprc"];
        for path in remembered.into_iter().chain([
            ".local/share/app/history",
            ".local/share/applications/app.desktop",
            ".config/app/buffers/a",
            ".other",
        ]) {
            assert!(!is_setting(path), "{path}");
        }
    }
}
