//! This build of tuirec, and the released one.

use std::path::{Path, PathBuf};
use std::process::Command;

use crate::measure::{TUIREC, timed};

const RELEASE: &str = "778c5a3";

pub struct Contender {
    pub name: &'static str,
    pub path: PathBuf,
    /// Its replays throw their writes away, unless they get `--writable`.
    pub has_private_view: bool,
}

pub fn both() -> [Contender; 2] {
    let released = match std::env::var_os("TUIREC_RELEASED") {
        Some(path) => std::fs::canonicalize(path).expect("TUIREC_RELEASED names no file"),
        None => build_release(),
    };
    [
        Contender { name: "This build", path: TUIREC.into(), has_private_view: true },
        Contender { name: "Released", path: released, has_private_view: false },
    ]
}

fn build_release() -> PathBuf {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(RELEASE);
    let binary = folder.join("target/release/tuirec");
    if !binary.exists() {
        eprintln!("Building commit {RELEASE}. TUIREC_RELEASED can name a binary of it instead.");
        std::fs::create_dir_all(&folder).unwrap();
        let archive = folder.join("source.tar");
        timed(
            Command::new("git")
                .args(["-C", env!("CARGO_MANIFEST_DIR"), "archive", RELEASE, "-o"])
                .arg(&archive),
        );
        timed(Command::new("tar").current_dir(&folder).arg("-xf").arg(&archive));
        timed(Command::new(env!("CARGO")).current_dir(&folder).args([
            "build",
            "--release",
            "--locked",
            "--target-dir",
            "target",
        ]));
    }
    binary
}
