//! What only other commands put in a draft. tests/e2e/audit*.rs has the rest.

use std::fs;

use tempfile::TempDir;

use super::append::Appended;
use super::*;
use crate::base::{Sha256, Verdict};
use crate::project::Project;
use crate::run::session::HashedProgram;

struct Scratch {
    _folder: TempDir,
    project: Project,
    settings: AuditSettings,
}

impl Scratch {
    fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let repo = git2::Repository::init(&folder).unwrap();
        repo.config().unwrap().set_bool("commit.gpgsign", false).unwrap();
        let project = Project { root: folder.path().canonicalize().unwrap(), config: Default::default() };
        let settings = AuditSettings { max_cast_bytes: 1000, ..AuditSettings::of(&project).unwrap() };
        Self { _folder: folder, project, settings }
    }

    fn recording(&self, name: &str, content: &[u8], verdict: Verdict) -> RecordingDraft {
        let path = self.project.root.join(name);
        fs::write(&path, content).unwrap();
        let cast = Some(CastFile { path, clearance: Clearance::Clear });
        RecordingDraft { name: name.to_owned(), cast, verdict: Some(verdict), ..Default::default() }
    }

    fn replay(&self, recordings: Vec<RecordingDraft>) -> (Appended, LoggedEntry) {
        let verdict = recordings.iter().filter_map(|recording| recording.verdict).max();
        let draft = Draft { verdict, recordings, ..Draft::new(Kind::Replay) };
        let appended = Log::open(&self.project, &self.settings).unwrap().append(draft).unwrap();
        let logged = self.reader().find(&appended.id).unwrap();
        (appended, logged)
    }

    fn reader(&self) -> LogReader {
        LogReader::open(&self.project, &self.settings.target).unwrap()
    }
}

#[test]
fn the_limit_is_on_a_casts_compressed_size() {
    let scratch = Scratch::new();
    let noise: Vec<u8> = (0..200u8).flat_map(|seed| Sha256::of(&[seed]).short().into_bytes()).collect();
    let cases = [(&noise[..1000], true), (&noise[..], false), (&[b'a'; 8000], true), (&[b'a'; 8001], false)];
    for (content, stored) in cases {
        let (appended, logged) = scratch.replay(vec![scratch.recording("one", content, Verdict::Same)]);
        let cast = logged.entry.recordings[0].cast.unwrap();
        assert_eq!(
            (cast.sha256, cast.bytes, cast.stored),
            (Sha256::of(content), content.len() as u64, stored)
        );
        assert_eq!(scratch.reader().cast(cast.sha256).unwrap().as_deref(), stored.then_some(content));
        assert_eq!(appended.notices.is_empty(), stored);
    }
    let verification = scratch.reader().verify(&[]).unwrap();
    assert!(verification.verified && verification.absent.is_empty(), "{verification:?}");
}

#[test]
fn a_cast_with_a_secret_is_in_no_git_object() {
    let scratch = Scratch::new();
    let mut recording = scratch.recording("login", b"hunter2", Verdict::Same);
    recording.cast.as_mut().unwrap().clearance = Clearance::ShowsSecret;
    let (appended, _) = scratch.replay(vec![recording]);
    assert_eq!(appended.notices, ["A cast of login is logged by its hash only: it may hold a secret."]);
    let blob = git2::Oid::hash_object(git2::ObjectType::Blob, b"hunter2").unwrap();
    assert!(!git2::Repository::open(&scratch.project.root).unwrap().odb().unwrap().exists(blob));
}

#[test]
fn a_suite_is_one_entry_that_names_what_differs() {
    let scratch = Scratch::new();
    let suite = |differing: usize| {
        let verdict = |number| if number < differing { Verdict::Differs } else { Verdict::Same };
        (0..300).map(|n| scratch.recording(&format!("r{n}"), &[(n % 200) as u8], verdict(n))).collect()
    };
    let subjects = [0, 2, 9].map(|differing| scratch.replay(suite(differing)).1.entry.subject());
    assert_eq!(
        subjects,
        ["replay: same 300 recordings", "replay: DIFFERS r0, r1", "replay: DIFFERS 9 of 300 recordings"]
    );
    let verification = scratch.reader().verify(&[]).unwrap();
    assert!(verification.verified && verification.entries == 3 && verification.absent.is_empty());

    let filter = EntryFilter {
        recording: Some("r5".into()),
        verdict: Some(Verdict::Differs),
        ..EntryFilter::default()
    };
    assert_eq!(scratch.reader().list(&filter).unwrap().items.len(), 1);
}

#[test]
fn an_entry_has_no_path_of_the_project() {
    let scratch = Scratch::new();
    let root = scratch.project.root.display();
    let recording = RecordingDraft {
        command: vec![format!("{root}/bin/app")],
        program: Some(HashedProgram { path: format!("{root}/bin/app"), sha256: None, files: Vec::new() }),
        error: Some(format!("cannot read {root}/recordings/a.cast")),
        ..scratch.recording("a", b"", Verdict::Error)
    };
    fs::remove_file(scratch.project.root.join("a")).unwrap();
    let (appended, logged) = scratch.replay(vec![recording]);
    assert_eq!(appended.notices.len(), 1);
    assert_eq!(
        serde_json::to_value(&logged.entry.recordings).unwrap(),
        serde_json::json!([{
            "name": "a", "command": ["bin/app"], "program": { "path": "bin/app", "sha256": null },
            "verdict": "error", "error": "cannot read recordings/a.cast",
        }])
    );
}
