//! The list of commands in `tuirec --help`, grouped by task.

use clap::Command;

const TASKS: [(&str, &[&str]); 7] = [
    ("Catch a regression", &["record", "replay", "diff", "bisect"]),
    ("Keep a suite", &["review", "edit", "stabilize", "ls"]),
    ("Test an agent, or let one test", &["probe", "run", "session", "mcp"]),
    ("Gate a release", &["audit"]),
    ("Explore", &["explore", "shrink"]),
    ("Look and share", &["show", "play", "trim"]),
    ("Set up", &["init", "completions", "man"]),
];

/// clap has one heading for all commands, so the list is a part of the template.
pub fn with_overview(tuirec: Command) -> Command {
    let mut built = tuirec.clone();
    built.build();
    let (header, literal) = (tuirec.get_styles().get_header(), tuirec.get_styles().get_literal());
    let width = tuirec.get_subcommands().map(|command| command.get_name().len()).max().unwrap_or(0);
    let mut template = String::from("{about}\n\n{usage-heading} {usage}\n");
    for (task, names) in TASKS {
        template += &format!("\n{header}{task}:{header:#}\n");
        // A build may lack a command's feature.
        for command in names.iter().filter_map(|name| built.find_subcommand(name)) {
            let (name, about) = (command.get_name(), command.get_about().cloned().unwrap_or_default());
            template += &format!("  {literal}{name:width$}{literal:#}  {about}\n");
        }
    }
    template += &format!("\n{header}Options:{header:#}\n{{options}}{{after-help}}");
    tuirec.help_template(template)
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;

    #[test]
    fn each_command_is_listed_once_within_the_width_of_help() {
        let mut tuirec = super::with_overview(crate::ui::cli::Cli::command());
        let help = tuirec.render_help().to_string();
        for name in tuirec.get_subcommands().map(|command| command.get_name()).filter(|name| *name != "help")
        {
            assert_eq!(help.matches(&format!("\n  {name} ")).count(), 1, "{name} in\n{help}");
        }
        assert!(help.lines().all(|line| line.len() <= 100), "{help}");
    }
}
