//! The `stat` file of a process or a thread, as proc_pid_stat(5) describes it.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use rustix::process::Pid;

#[derive(Debug, PartialEq)]
pub struct Stat {
    pub name: String,
    pub state: char,
    pub parent: Option<Pid>,
    /// Its processor time, and that of the children that it has waited for, in clock ticks.
    pub ticks: u64,
    /// In clock ticks since the boot. With the id, it names one process for good.
    pub started: u64,
    /// As `waitpid` gives it, or the reason of a tracing stop. It is 0 where the system does not tell.
    pub exit_code: i32,
}

impl Stat {
    /// `folder` is in `/proc`. `None` once the process is gone.
    pub fn of(folder: &Path) -> Option<Self> {
        // The longest name, and 52 fields of up to 20 digits.
        let mut buffer = [0; 1280];
        let length = File::open(folder.join("stat")).ok()?.read(&mut buffer).ok()?;
        Self::parse(&buffer[..length])
    }

    /// A name may hold any bytes, also `) ` and half a character.
    pub fn parse(bytes: &[u8]) -> Option<Self> {
        let text = String::from_utf8_lossy(bytes);
        let (name, rest) = text.split_once('(')?.1.rsplit_once(") ")?;
        let fields: Vec<_> = rest.split_whitespace().collect();
        // By its number in the manual.
        let field = |number: usize| fields.get(number - 3).copied().unwrap_or_default();
        Some(Self {
            name: name.to_owned(),
            state: field(3).chars().next()?,
            parent: Pid::from_raw(field(4).parse::<i32>().ok()?.max(0)),
            ticks: (14..=17).flat_map(|number| field(number).parse::<u32>()).map(u64::from).sum(),
            started: field(22).parse().ok()?,
            exit_code: field(52).parse().unwrap_or(0),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_may_hold_brackets_and_half_a_character() {
        let later: Vec<_> = (4..=52).map(|number| number.to_string()).collect();
        let stat = Stat::parse(&[b"9 (a) R (\xd0) S ", later.join(" ").as_bytes(), b"\n"].concat());
        let name = "a) R (\u{fffd}".to_owned();
        assert_eq!(
            stat,
            Some(Stat { name, state: 'S', parent: Pid::from_raw(4), ticks: 62, started: 22, exit_code: 52 })
        );
    }
}
