//! The flags that write reports to files.

use std::io::Write;
use std::path::PathBuf;

use super::destination;
use crate::base::error::{Context, Result};
use crate::ui::report::{html, junit, markdown};
use crate::workflows::replay::Outcome;

#[derive(clap::Args)]
#[command(next_help_heading = "Reports")]
pub struct ReportArgs {
    /// Write a page with the screens side by side: one file that works offline
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,

    /// Write JUnit XML, with one test case for each recording
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,

    /// Write Markdown for a job summary or a pull request's comment
    #[arg(long, value_name = "FILE")]
    markdown: Option<PathBuf>,
}

type WriteReport = fn(&[Outcome], &mut dyn Write) -> Result<()>;

impl ReportArgs {
    /// The page reads the outcomes' casts, so call this before one is replaced or moved.
    /// A report that cannot be written does not stop the others.
    pub fn write(&self, outcomes: &[Outcome]) -> Result<()> {
        let reports: [(_, WriteReport); 3] = [
            (&self.junit, |outcomes, out| put(&junit::render(outcomes)?, out)),
            (&self.markdown, |outcomes, out| put(&markdown::render(outcomes), out)),
            (&self.html, html::write),
        ];
        let mut result = Ok(());
        for (file, write) in reports {
            if let Some(file) = file {
                result = result.and(destination::write(file, |out| write(outcomes, out)));
            }
        }
        result
    }
}

fn put(text: &str, out: &mut dyn Write) -> Result<()> {
    out.write_all(text.as_bytes()).cannot("write the report")
}
