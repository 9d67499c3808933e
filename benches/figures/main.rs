//! The figures in the docs, as Markdown: `cargo bench` for all, `cargo bench -- audit` for one.

mod audit;

use std::process::ExitCode;

const BENCHMARKS: &[(&str, fn())] = &[("audit", audit::run)];

fn main() -> ExitCode {
    // cargo adds `--bench`.
    let wanted: Vec<_> = std::env::args().skip(1).filter(|argument| !argument.starts_with('-')).collect();
    let names: Vec<_> = BENCHMARKS.iter().map(|(name, _)| *name).collect();
    if let Some(unknown) = wanted.iter().find(|name| !names.contains(&name.as_str())) {
        eprintln!("There is no benchmark {unknown:?}. There are: {}.", names.join(", "));
        return ExitCode::from(2);
    }
    for (name, run) in BENCHMARKS {
        if wanted.is_empty() || wanted.iter().any(|wanted| wanted == name) {
            println!("## {name}\n");
            run();
            println!();
        }
    }
    ExitCode::SUCCESS
}
