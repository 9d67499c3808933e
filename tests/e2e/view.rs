//! The private view of the files: in a namespace, under Landlock, and with neither.

#![cfg(all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64")))]

use std::fs;
use std::os::unix::net::UnixListener;
use std::os::unix::process::CommandExt;

use crate::support::{Ran, Scratch, differences};

/// What goes before `tuirec` to take the namespace away, as Docker, a sysctl and Ubuntu 24.04 do, and Landlock too.
const DOCKER: &str = "../container docker";
const SWITCHED_OFF: &str = "../container no-user-namespaces";
const UBUNTU: &str = "../reach no-mounting";
const NEITHER: &str = "../reach no-namespace ../reach no-landlock";

/// A project beside the programs `reach`, `container` and `tuirec`, and who works in it.
struct Project {
    scratch: Scratch,
    user: Option<u32>,
}

impl Project {
    fn of(user: Option<u32>) -> Self {
        let scratch = Scratch::without_git();
        scratch.write("tuirec.toml", "timeout = '2s'\n[audit]\nenabled = false\n");
        scratch.write("../reach.c", include_str!("../programs/reach.c"));
        scratch.write("../container.c", include_str!("../programs/container.c"));
        scratch.sh("cc ../container.c -o ../container").succeeds();
        let tuirec = r#"t=$(command -v tuirec); ln -s "$t" ../tuirec"#;
        let tuirec = if user.is_some() { tuirec.replace("ln -s", "cp") } else { tuirec.into() };
        scratch.sh(&format!("cc ../reach.c -o ../reach && chmod 755 .. && {tuirec}")).succeeds();
        if let Some(user) = user {
            scratch.sh(&format!("chown -R {user}:{user} . ~")).succeeds();
        }
        Self { scratch, user }
    }

    fn new() -> Self {
        Self::of(None)
    }

    /// Root tries an ordinary user too, and `nobody`, whose id stands for all that a namespace does not map.
    fn of_each_user() -> impl Iterator<Item = Self> {
        let others =
            [Some(54_321), Some(65_534)].into_iter().filter(|_| rustix::process::geteuid().is_root());
        [None].into_iter().chain(others).map(Self::of)
    }

    fn sh(&self, line: &str) -> Ran {
        let mut shell = self.scratch.command("sh");
        if let Some(user) = self.user {
            shell.uid(user).gid(user);
        }
        Ran::of(shell.args(["-c", &format!(r#"PATH="${{PWD%/*}}:$PATH"; {line}"#)]))
    }

    /// Records `sh app` as `r`. It gets a key once it shows `ready`.
    fn record(&self, flags: &str, app: &str) -> Ran {
        self.scratch.write("app", format!("echo ready; read -r key\n{app}\n"));
        self.sh(&format!(r#"tuirec record r --overwrite {flags} --exec 'wait-for ready; line j; wait-exit' -- sh "$PWD/app""#)).succeeds()
    }

    /// What goes before `tuirec` for Docker on a kernel with this version of Landlock.
    fn old_kernel(&self, version: u32) -> String {
        self.scratch.write("../old.c", include_str!("../programs/old_landlock.c"));
        self.scratch.sh("cc -shared -fPIC ../old.c -o ../old.so -ldl").succeeds();
        format!(r#"LD_PRELOAD="${{PWD%/*}}/old.so" LANDLOCK_VERSION={version} {DOCKER}"#)
    }

    fn files(&self) -> String {
        let all = r#"find . ~ -name .tuirec -prune -o -name recordings -prune -o -type f -exec cksum {} + -o -print"#;
        self.scratch.sh(&format!("{all} | sort")).succeeds().stdout
    }

    /// Checks that the command changes no file of the project or of HOME.
    #[track_caller]
    fn harmless(&self, line: &str) -> Ran {
        let before = self.files();
        let ran = self.sh(line);
        assert_eq!(self.files(), before, "{ran}");
        ran
    }
}

const EDITS: &str = r#"cat notes; echo "${WORD:-two}" >> notes; rm -r out; mkdir new; echo 1 > new/file; ls
    printf '\0x' >> data; cksum data; mv script renamed; ./renamed; rm link; echo x >> ~/.app_history"#;

fn record_edits(project: &Project) {
    let files = r#"echo one > notes; mkdir out; echo old > out/old; printf '\0' > data; ln -s notes link
        echo 'echo ran' > script; chmod +x script"#;
    project.sh(files).succeeds();
    project.record("", EDITS).says("data, link, new, new/file, notes, out, out/old, renamed, script");
    assert_eq!(project.scratch.read("notes"), "one\ntwo\n");
}

fn assert_edits_replay(project: &Project, wrapper: &str) {
    project.harmless(&format!("{wrapper} tuirec replay --diff")).succeeds();
    project.sh("mkdir -p out; echo mine > out/thesis.txt; echo later > notes").succeeds();
    project.harmless(&format!("{wrapper} tuirec replay --diff")).succeeds();
    let broken = project.harmless(&format!("{wrapper} tuirec replay --json --env WORD=junk")).exits(1);
    assert_eq!(broken.findings(), "3 file: the file notes differs\n    one\n  - two\n  + junk\n");
}

#[test]
#[ignore = "needs user namespaces"]
fn files_start_as_recorded_and_stay_as_they_are() {
    for project in Project::of_each_user() {
        record_edits(&project);
        assert_edits_replay(&project, "../reach no-landlock");
    }
}

#[test]
#[ignore = "needs Landlock"]
fn the_same_holds_without_a_namespace() {
    for project in Project::of_each_user() {
        record_edits(&project);
        assert_edits_replay(&project, DOCKER);
        assert_edits_replay(&project, UBUNTU);
        assert_edits_replay(&project, &project.old_kernel(1));
    }
}

/// Recording, its check and the audit log are restricted too. The hour would not pass in real time.
#[test]
#[ignore = "needs Landlock and unshare"]
fn the_main_job_works_in_docker_and_with_user_namespaces_switched_off() {
    let app = r#"echo Name?; read -r name; sleep 3600; echo "$name" >> guests; echo "${WORD:-Hello} $name"
        [ -z "$WORD" ] || rm -f thesis ~/diary "$ROOT/thesis" "$ROOT/../home/diary""#;
    for (wrapper, refusal) in [(DOCKER, "not permitted"), (SWITCHED_OFF, "No space")] {
        for project in Project::of_each_user() {
            let restricted = |line: &str| format!("{wrapper} {line}");
            project.sh(&restricted("unshare --user true")).exits(1).says(refusal);
            project.scratch.write("app", app);
            project.sh("git init -q; rm tuirec.toml; mkdir fx; echo mine | tee thesis ~/diary").succeeds();
            for (name, flags) in [("here", ""), ("copied", "--fixture fx")] {
                let steps = "wait-for Name; line Ada; wait-exit 0 2h";
                let record = format!(r#"tuirec record {name} {flags} --exec '{steps}' -- sh "$PWD/app""#);
                project.sh(&format!("TUIREC_NO_CHECK= {}", restricted(&record))).succeeds();
                let replay = restricted(&format!("tuirec replay {name} --json"));
                let same = project.harmless(&format!("{replay} --no-audit")).succeeds().json();
                assert_eq!(
                    [&same["results"][0]["verdict"], &same["results"][0]["clock"]],
                    ["same", "virtual"]
                );
                let broken = format!(r#"{replay} --env WORD=Bye --env ROOT="$PWD""#);
                project.harmless(&format!("{broken} --no-audit")).exits(1).prints("Bye Ada");
                project.sh(&broken).exits(1);
            }
            assert_eq!(project.scratch.read("guests"), "Ada\n");
            assert_eq!(project.sh(&restricted("tuirec audit log --json")).succeeds().json_lines().len(), 4);
        }
    }
}

#[test]
#[ignore = "needs user namespaces and Landlock"]
fn a_key_that_meets_another_menu_deletes_nothing() {
    for project in Project::of_each_user() {
        project.sh("mkdir fx; echo mine | tee thesis ~/diary").succeeds();
        let app = r#"[ "$NEW" ] && rm "${0%/*}/thesis" "${0%/*}/../home/diary"; echo "picked $NEW""#;
        for (flags, wrapper) in [("", ""), ("", DOCKER), ("--fixture fx", ""), ("--fixture fx", DOCKER)] {
            project.record(flags, app);
            project
                .harmless(&format!("{wrapper} tuirec replay --diff --env NEW=delete"))
                .exits(1)
                .prints("delete");
        }
    }
}

#[test]
#[ignore = "needs user namespaces and Landlock"]
fn every_command_that_runs_a_recording_has_the_view() {
    let project = Project::new();
    project.record("--stabilize", "echo entry >> ledger; echo entry >> ~/ledger; cat ledger");
    assert_eq!([project.scratch.read("ledger"), project.scratch.read("../home/ledger")], ["entry\n"; 2]);
    for wrapper in ["", DOCKER] {
        for command in [
            "stabilize r",
            "bisect r --versions a,b --env V={}",
            "edit r --replace 'key Enter' 'key k; key Enter'",
            "replay",
        ] {
            let ran = project.harmless(&format!("{wrapper} tuirec {command}"));
            assert!(
                ran.code == Some(0) || command.starts_with("bisect") && ran.to_string().contains("same"),
                "{ran}"
            );
        }
    }
    let before = project.files();
    tuirec::Replay::new("r")
        .current_dir(&project.scratch.root)
        .env("HOME", project.scratch.home.to_str().unwrap())
        .run()
        .unwrap()
        .assert_same();
    assert_eq!(project.files(), before);
}

#[test]
#[ignore = "needs user namespaces and Landlock"]
fn setup_side_commands_and_state_share_the_programs_view() {
    for project in Project::of_each_user() {
        let setup = r##"--setup 'printf "#!/bin/sh\n. ./app" > built; chmod +x built'"##;
        project.scratch.write(
            "app",
            r#"echo $$ > pid; echo "{\"pid\": 1}" > "$TUIREC_STATE"; echo ready; read -r key; cat sent"#,
        );
        let steps =
            r#"wait-for ready; shell "test -s pid && echo hello > sent"; line j; wait-for hello; wait-exit"#;
        project
            .sh(&format!(
                "tuirec record r {setup} --state state.json --ignore-files pid --exec '{steps}' -- ./built"
            ))
            .succeeds();
        project.sh("rm built pid sent state.json").succeeds();
        for wrapper in ["", DOCKER] {
            project.harmless(&format!("{wrapper} tuirec replay --diff")).succeeds();
        }
    }
}

#[test]
#[ignore = "needs user namespaces and Landlock"]
fn writable_is_the_way_out() {
    for project in Project::of_each_user() {
        project.record("", r#"[ "$COVER" ] && echo run >> "$COVER/runs"; echo x >> log"#);
        for wrapper in ["", DOCKER] {
            project.sh(&format!("{wrapper} tuirec replay --writable cov --env COVER=cov")).succeeds();
        }
        project
            .sh(r#"sed -i '1i writable = ["~/cache"]' tuirec.toml; tuirec replay --env COVER=$HOME/cache"#)
            .succeeds();
        let read = ["cov/runs", "../home/cache/runs", "log"].map(|path| project.scratch.read(path));
        assert_eq!(read, ["run\nrun\n", "run\n", "x\n"]);

        // A real file is not put back, and so not compared.
        project
            .sh("tuirec replay --writable log")
            .succeeds()
            .prints("log could not start as in the recording");
        assert_eq!(project.scratch.read("log"), "x\nx\n");
    }
}

#[test]
#[ignore = "needs user namespaces and Landlock"]
fn a_link_leads_no_write_out_of_the_view() {
    let project = Project::new();
    project.sh("mkdir data ~/real; echo one > data/notes; echo mine > ~/real/notes").succeeds();
    project.record("", "echo two >> data/notes");
    project.sh("rm -r data; ln -s ~/real data").succeeds();
    for wrapper in ["", DOCKER] {
        project.harmless(&format!("{wrapper} tuirec replay"));
        project.harmless(&format!("{wrapper} tuirec replay --writable ~/real -- true"));
    }
}

#[test]
#[ignore = "needs user namespaces and Landlock"]
fn a_file_whose_earlier_content_is_lost_is_named_and_not_compared() {
    let project = Project::new();
    project.sh(r"printf '\0' > data").succeeds();
    project.record("", r#"echo "$WORD" >> data"#);
    project.harmless("tuirec replay --env WORD=junk").exits(1).prints("the file data differs");
    fs::remove_dir_all(project.scratch.path(".tuirec")).unwrap();
    project.harmless("tuirec replay").succeeds().prints("data could not start as in the recording");
    project.sh(r"printf '\0' > data").succeeds();
    project.harmless("tuirec replay --env WORD=junk").exits(1).prints("the file data differs");
}

#[test]
#[ignore = "needs user namespaces and Landlock"]
fn a_file_that_was_saved_unchanged_or_under_a_varying_name_is_compared() {
    let project = Project::new();
    project.sh("echo one > notes; mkdir sub").succeeds();
    project.record(
        "--cwd sub --mask 'draft-\\d+'",
        r#"echo "${WORD:-one}" > ../notes; echo "${DRAFT:-x}" > draft-$$"#,
    );
    project.harmless("tuirec replay").succeeds();
    project.harmless("tuirec replay --env WORD=junk").exits(1).prints("the file ../notes differs");
    project.harmless("tuirec replay --env DRAFT=junk").exits(1).prints("the file draft-");
}

#[test]
#[ignore = "needs user namespaces"]
fn temporary_files_terminals_and_sockets_work() {
    for project in Project::of_each_user() {
        let _server = UnixListener::bind(project.scratch.path("socket")).unwrap();
        project.scratch.sh("chmod 777 socket; mkdir -m 777 ../other").succeeds();
        let app = r#"set -e; for folder in /tmp /var/tmp /dev/shm; do file=$(mktemp -p $folder); echo x > $file; rm $file; done
            : < /dev/ptmx; echo "$(tty | cut -c -9)" > "$(tty)"; ../reach unix socket; id -u; stat -c %a /tmp
            (: > /etc/tuirec-test) 2>&1 | grep -c denied; echo fine"#;
        // Root would really write there as it records.
        let is_root = project.sh("id -u").stdout == "0\n";
        project.record(
            "",
            &if is_root { app.replace("(: > /etc/tuirec-test)", "echo denied") } else { app.into() },
        );
        assert!(project.scratch.read("recordings/r.cast").contains("fine"));
        project.harmless("../reach no-landlock tuirec replay --diff").succeeds();
        project.harmless("HOME=/ ../reach no-landlock tuirec replay --diff").succeeds();
    }
}

#[test]
#[ignore = "needs user namespaces and Landlock"]
fn a_fixtures_copy_is_as_it_was_in_the_recording() {
    for project in Project::of_each_user() {
        project
            .sh("mkdir -p fx/old fx/bin; echo 'echo called' > fx/bin/tool; chmod +x fx/bin/tool")
            .succeeds();
        // Unlike `mv`, `ln` has no way around another mount.
        let app = r#"set -e; stat -c '%h %s' . .. old; draft=$(mktemp); ln "$draft" saved; rm "$draft"; tool; echo fine"#;
        project.record("--fixture fx --env PATH=bin:/usr/bin:/bin --probe tool", app);
        assert!(project.scratch.read("recordings/r.cast").contains("fine"));
        for replay in ["tuirec replay --diff", "tuirec replay --diff --confine"] {
            project.harmless(replay).succeeds();
        }
    }
}

#[test]
#[ignore = "needs user namespaces"]
fn a_named_file_outside_the_project_is_compared_by_its_hash() {
    let project = Project::new();
    project.scratch.write("app", r#"wc -l < "$1"; echo "${WORD:-later}" >> "$1""#);
    project.sh("echo private > ~/diary; tuirec record r -- sh app ~/diary").succeeds();
    let cast = project.scratch.read("recordings/r.cast");
    assert!(!cast.contains("private") && !cast.contains("later"), "{cast}");
    project.harmless("tuirec replay").succeeds();
    project.harmless("tuirec replay --env WORD=junk").exits(1).prints("diary differs");
}

#[test]
#[ignore = "needs user namespaces and Landlock"]
fn a_file_that_git_ignores_starts_as_it_was_on_the_machine_that_recorded() {
    let project = Project::new();
    project.sh("git init -q; echo local.txt > .gitignore; echo private > local.txt").succeeds();
    project.record("", r#"wc -l < local.txt; echo "${WORD:-later}" >> local.txt"#);
    assert!(!project.scratch.read("recordings/r.cast").contains("private"));
    for wrapper in ["", DOCKER] {
        project.harmless(&format!("{wrapper} tuirec replay")).succeeds();
        project
            .harmless(&format!("{wrapper} tuirec replay --env WORD=other"))
            .exits(1)
            .prints("local.txt differs");
    }
    project.sh(&format!("{DOCKER} tuirec replay --env WORD=other --update")).succeeds();
    assert!(!project.scratch.read("recordings/r.cast").contains("private"));
}

/// An overlay cannot copy a file of a group that the namespace lacks, so the view does that beforehand.
#[test]
#[ignore = "needs user namespaces"]
fn of_another_groups_files_the_program_is_copied_only_for_another_command() {
    for project in Project::of_each_user() {
        project.scratch.script("app", r#"echo "links: $(stat -c %h app)"; echo more >> "$1" && cat "$1""#);
        project.scratch.write("notes", "first\n");
        project.scratch.sh("ln app link").succeeds();
        if let Some(user) = project.user {
            project.scratch.sh(&format!("chown {user}:0 app notes")).succeeds();
        }
        project.sh("tuirec record r --exec 'wait-exit 0; screenshot -' -- ./app notes").prints("links: 2");
        project.harmless("tuirec replay").succeeds();

        project
            .sh("rm link; tuirec record s --setup 'chmod +x app' --exec 'wait-exit 0' -- ./app notes")
            .succeeds();
        project.harmless("tuirec replay s").succeeds();
    }
}

#[test]
#[ignore = "needs user namespaces and unshare"]
fn mounts_in_the_project_are_seen_and_kept() {
    for project in Project::of_each_user() {
        project.sh("mkdir -p 'a disk' ~/disk sub; echo one | tee notes sub/notes ~/disk/notes").succeeds();
        let app = "set -e; for file in notes sub/notes 'a disk/notes'; do echo two >> \"$file\"; cat \"$file\"; done";
        project.scratch.write("app", app);
        // A replay that cannot mount finds the mounts locked in its own namespace, as any ordinary user does.
        let inside = r#"mount --bind ~/disk "a disk" && tuirec record r --exec "wait-exit 0" -- sh app &&
            ../reach no-landlock setpriv --inh-caps -all --ambient-caps -all tuirec replay --diff &&
            ../reach no-landlock tuirec replay --diff"#;
        project.sh(&format!("unshare -Um --map-current-user --keep-caps sh -c '{inside}'")).succeeds();
        assert_eq!(
            ["notes", "sub/notes", "../home/disk/notes"].map(|it| project.scratch.read(it)),
            ["one\ntwo\n"; 3]
        );
    }
}

#[test]
#[ignore = "needs Landlock"]
fn without_a_namespace_a_passing_file_is_written_and_a_refusal_is_explained() {
    let project = Project::new();
    project.record("", r#"echo x > lock; rm lock; ls -F; [ "$NEW" ] && echo x >> ../reach.c; echo done"#);
    project.harmless(&format!("{DOCKER} tuirec replay --diff")).succeeds();
    project
        .harmless(&format!("{DOCKER} tuirec replay --env NEW=x"))
        .exits(1)
        .prints("--writable PATH allows them");
    assert_eq!(project.scratch.read("../reach.c"), include_str!("../programs/reach.c"));
}

#[test]
#[ignore = "needs Landlock"]
fn the_first_landlock_lets_no_file_be_truncated() {
    let project = Project::new();
    project.sh("echo mine > thesis").succeeds();
    project.record("", r#"[ "$NEW" ] && ../reach truncate thesis; echo "done $NEW""#);
    project.harmless(&format!("{} tuirec replay --env NEW=x", project.old_kernel(1))).exits(1);
}

#[test]
#[ignore = "needs user namespaces or Landlock"]
fn recordings_of_one_folder_run_at_once() {
    let project = Project::new();
    project.scratch.write("app", r#"[ "$MEET" ] && touch "$MEET/$$" && until [ "$(ls "$MEET" | wc -l)" = 2 ]; do sleep 0.01; done; echo met"#);
    project.sh("tuirec record a -- sh app && tuirec record b -- sh app").succeeds();
    project.sh("tuirec replay --jobs 2 --no-retry --timeout 60s --writable met --env MEET=met").succeeds();
}

#[test]
#[ignore = "needs user namespaces and Landlock"]
fn exploring_makes_do_with_an_older_kernel() {
    let project = Project::new();
    project.sh("mkdir fx; echo mine > thesis").succeeds();
    project.record("--fixture fx", r#"[ "$NEW" ] && rm "${0%/*}/thesis"; echo "done $NEW""#);
    let shrink = "tuirec shrink r --env NEW=x -o recordings/short.cast";
    for wrapper in ["../reach no-landlock".into(), project.old_kernel(1), project.old_kernel(4)] {
        let ran = project.harmless(&format!("rm -f recordings/short.cast; {wrapper} {shrink}"));
        ran.succeeds().says("it can signal your processes");
    }
    project
        .harmless(&format!("{} tuirec replay --confine", project.old_kernel(5)))
        .exits(2)
        .says("Linux 6.12");
    project.harmless(&format!("{NEITHER} tuirec explore")).exits(2).says("cannot confine a program");
}

#[test]
fn with_neither_a_recording_that_changes_files_is_refused() {
    let project = Project::new();
    project.record("", "echo entry >> ledger");
    let ran = project.harmless(&format!("{NEITHER} tuirec replay")).exits(2);
    ran.prints("the recording changes ledger, and this system cannot keep a replay from the real file");
    project
        .harmless(&format!("{NEITHER} tuirec edit r --replace 'key j' 'key k'; {NEITHER} tuirec stabilize"))
        .exits(2);
    project.sh(&format!("{NEITHER} tuirec replay --writable ledger")).succeeds();
    assert_eq!(project.scratch.read("ledger"), "entry\nentry\n");

    project.sh("git init -q").succeeds();
    project.record("", "git -c user.name=T -c user.email=t@example.invalid commit -q --allow-empty -m x");
    project.harmless(&format!("{NEITHER} tuirec replay")).exits(2).prints("the recording changes .git");
}

#[test]
fn with_neither_no_key_follows_a_mismatch() {
    let project = Project::new();
    project.sh("echo mine > thesis").succeeds();
    project.record("", r#"[ "$NEW" ] && rm thesis; echo done"#);
    project.harmless(&format!("{NEITHER} tuirec replay")).succeeds();
    project.sh("sed -i '1s/ready/ready $NEW/' app").succeeds();
    let ran = project.harmless(&format!("{NEITHER} tuirec replay --json --env NEW=x")).exits(1);
    assert_eq!(differences(&ran), ["1 text"]);
    assert_eq!(ran.json()["results"][0]["stopped"]["reason"], "unguarded");
}

#[test]
#[ignore = "needs user namespaces and Landlock"]
fn what_a_program_remembers_in_home_starts_as_it_was_and_stays_out_of_the_recording() {
    let project = Project::new();
    project.sh("echo private-line > ~/.apprc").succeeds();
    let remember = "echo more >> ~/.apprc; mkdir -p ~/.local/state/app; echo 2 > ~/.local/state/app/place";
    project.record(
        "",
        &format!("wc -l < ~/.apprc; cat ~/.local/state/app/place 2> /dev/null; echo $NEW; {remember}"),
    );
    assert!(!project.scratch.read("recordings/r.cast").contains("private-line"));
    for wrapper in ["", DOCKER] {
        project.harmless(&format!("{wrapper} tuirec replay --diff")).succeeds();
        project.harmless(&format!("{wrapper} tuirec replay --env NEW=1")).exits(1);
    }
}

#[test]
#[ignore = "needs user namespaces, Landlock, git, vim, less, bash, python3 and tmux"]
fn real_programs_pass_and_leave_git_status_alone() {
    for project in Project::of_each_user() {
        let commit = "git add -A; git -c user.name=T -c user.email=t@example.invalid commit -qm start";
        project.sh(&format!("git init -q; printf 'milk\\neggs\\n' > todo.txt; {commit}")).succeeds();
        let tmux = "env SHELL=/bin/sh tmux -L tuirec-test-$$ -f /dev/null new 'tmux set status off; echo ready; head -n 1'";
        for (name, steps, command) in [
            ("look", "wait-for eggs; line :q; wait-exit 0", "vim todo.txt"),
            ("less", "wait-for eggs; line /e; key q; wait-exit 0", "less todo.txt"),
            ("bash", "line \"pwd; echo ~\"; line exit; wait-exit 0", "bash --norc"),
            ("python", "wait-for >>>; line 6*7; wait-for 42; line exit(); wait-exit 0", "python3 -q"),
            ("tmux", "wait-for ready; key Enter; wait-exit 0", tmux),
        ] {
            project.sh(&format!("tuirec record {name} --exec '{steps}' -- {command}")).succeeds();
        }
        for wrapper in ["", DOCKER, &project.old_kernel(1)] {
            project.harmless(&format!("{wrapper} tuirec replay --diff")).succeeds();
        }
        project
            .sh("tuirec record save --exec 'wait-for eggs; type jyyp; line :wq; wait-exit 0' -- vim todo.txt")
            .succeeds();
        let status = project.sh("git status --porcelain").succeeds().prints(" M todo.txt").stdout;
        for wrapper in ["", DOCKER] {
            project.harmless(&format!("{wrapper} tuirec replay save --diff --repeat 10")).succeeds();
        }
        assert_eq!(project.sh("git status --porcelain").stdout, status);
    }
}
