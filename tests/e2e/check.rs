//! The check that ends `record`: what it learns, what still fails after it, and that it harms nothing.

use std::io::ErrorKind;
use std::net::TcpListener;

use crate::support::{Ran, Scratch, Window, differences, wait_until};

const RECORD: &str = "TUIREC_NO_CHECK= tuirec record a";

/// `random` prints a large number, and `pick N` one from 0 to N - 1.
const FUNCTIONS: &str = r#"random() { od -An -N4 -tu4 /dev/urandom | tr -d ' '; }
id() { od -An -N8 -tx8 /dev/urandom | tr -d ' '; }
pick() { echo $(( $(random) % $1 )); }
"#;

fn recorded(body: &str, flags: &str, steps: &str) -> (Scratch, Ran) {
    let scratch = Scratch::new();
    scratch.script("app", &format!("{FUNCTIONS}{body}"));
    scratch.write("fx/notes", "milk\n");
    let ran = scratch.sh(&format!("{RECORD} --fixture fx {flags} --exec \"{steps}\" -- ./app")).succeeds();
    (scratch, ran)
}

#[track_caller]
fn passes(scratch: &Scratch) {
    scratch.sh("tuirec replay --no-audit --no-retry --repeat 5 --diff").succeeds();
}

#[track_caller]
fn fails_with(scratch: &Scratch, variable: &str, kind: &str) {
    let found =
        differences(&scratch.sh(&format!("tuirec replay --no-audit --json --env '{variable}'")).exits(1));
    assert!(found.iter().any(|one| one.ends_with(kind)), "{variable}: {found:?}");
}

#[test]
fn a_plain_recording_passes_and_says_what_it_ignores_in_one_entry() {
    let (scratch, ran) = recorded(r#"printf "pid ${COLOUR}$$\033[m of ${TOTAL:-1500}\n""#, "", "wait-exit");
    ran.says("Ignoring the pid in row 0.");
    assert_eq!(scratch.entries().len(), 1);
    passes(&scratch);
    fails_with(&scratch, "TOTAL=1501", "text");
    fails_with(&scratch, r"COLOUR=\033[8m", "style");
}

#[test]
fn the_flag_and_the_key_leave_the_check_out() {
    let scratch = Scratch::new();
    scratch.sh(&format!("{RECORD} --no-check --exec wait-exit -- sh -c 'echo pid $$'")).succeeds();
    scratch.sh("tuirec replay").exits(1);
    scratch.write("tuirec.toml", "no_check = true");
    scratch.sh(&format!("{RECORD} --overwrite --exec wait-exit -- sh -c 'echo pid $$'")).succeeds();
    scratch.sh("tuirec replay").exits(1);
    scratch
        .sh(&format!("{RECORD} --overwrite --stabilize --exec wait-exit -- sh -c 'echo pid $$'"))
        .succeeds();
    passes(&scratch);
}

#[test]
fn what_varies_in_files_is_learnt_for_that_file_and_line() {
    let body = r#"printf 'session %s\nbalance %s\n' $(id) "${BALANCE:-1500}" > "save-$(random).txt"
echo "session ${OTHER:-00000000000000aa}" > other
for word in a b c d e f ${WORD:-g}; do echo $(random) $word; done | sort | cut -d' ' -f2 > shuffled
head -c ${SIZE:-300} /dev/urandom > data; echo saved"#;
    let (scratch, _) = recorded(body, "", "wait-exit");
    passes(&scratch);
    for change in ["BALANCE=1501", "OTHER=00000000000000ab", "WORD=h", "SIZE=100"] {
        fails_with(&scratch, change, "file");
    }
}

#[test]
fn what_varies_in_the_state_and_in_a_check_is_learnt() {
    let body = r#"echo "{\"a\": {\"id\": \"$(id)\"}, \"b\": {\"id\": \"${B:-00000000000000aa}\"}}" > "$TUIREC_STATE"
echo "row $(id) ${ROW:-ok}" > .home/row; echo ready; read line"#;
    let (scratch, ran) =
        recorded(body, "--state .home/state", "wait-for ready; check 'cat .home/row'; key Enter; wait-exit");
    ran.says("an id in the output of a check and in the state");
    passes(&scratch);
    fails_with(&scratch, "B=00000000000000ab", "state");
    fails_with(&scratch, "ROW=bad", "assertion");
}

#[test]
fn a_tip_and_a_notice_with_two_forms_are_learnt_apart_and_a_third_form_differs() {
    let body = r#"echo "Tip: $(id | tr 0-9 g-p) is $(id | tr 0-9 g-p | cut -c1-$((2 + $(pick 9)))) |${END}"
echo "The list of all that is to be done"
if [ -n "$NOTICE" ]; then echo "$NOTICE"; elif [ -e "$TURN" ]; then rm "$TURN"; echo "2 agents"; else : > "$TURN"; echo "no updates"; fi"#;
    let scratch = Scratch::new();
    scratch.script("app", &format!("{FUNCTIONS}{body}"));
    scratch.write("turns/.keep", "");
    scratch
        .sh(&format!(
            "{RECORD} --env TURN=turns/turn --ignore-files turn --writable turns --exec wait-exit -- ./app"
        ))
        .succeeds()
        .says("a phrase in row 0");
    for notice in ["2 agents", "no updates"] {
        scratch.sh(&format!("tuirec replay --no-retry --env 'NOTICE={notice}'")).succeeds();
    }
    fails_with(&scratch, "NOTICE=3 agents", "text");
    fails_with(&scratch, "END=x", "text");
}

#[test]
fn a_tip_may_have_a_colour_that_no_run_has_shown_and_the_text_beside_it_may_not() {
    let body = r#"printf "${LABEL}Tip:\033[m ${TIP}$(id | tr 0-9 g-p) is $(id | tr 0-9 g-p | cut -c1-$((2 + $(pick 9))))\033[m |\n""#;
    let (scratch, _) = recorded(body, "", "wait-exit");
    scratch.sh(r"tuirec replay --no-retry --diff --env 'TIP=\033[33m'").succeeds();
    fails_with(&scratch, r"LABEL=\033[33m", "style");
}

#[test]
fn one_place_that_cannot_be_explained_does_not_void_the_rest() {
    let body = r#"echo "pid $$"; read line; for row in 1 2 3 4 5 6 7 8 9; do echo $(id) $(id); done"#;
    let (scratch, ran) = recorded(body, "", "wait-for pid; key Enter; wait-exit");
    ran.says("the pid in row 0").says("masks would hide most of the screen at step 2");
    assert_eq!(differences(&scratch.sh("tuirec replay --json").exits(1)), ["2 text"]);
    scratch
        .sh(&format!("{RECORD} --overwrite --stabilize --fixture fx --exec 'key Enter; wait-exit' -- ./app"))
        .exits(1);
}

#[test]
fn an_address_that_wraps_is_masked_whole() {
    let body = r#"echo "$(printf %070d 0 | tr 0 x) 0x7f$(id | cut -c1-7)${LOW:-2a0} ${END:-ok}""#;
    let (scratch, _) = recorded(body, "", "wait-exit");
    scratch.sh("tuirec replay --no-retry --env LOW=b10").succeeds();
    fails_with(&scratch, "END=no", "text");
}

#[test]
fn only_the_recorded_build_is_learnt_from() {
    let scratch = Scratch::new();
    let app = |due: &str| scratch.write("app.sh", format!("{FUNCTIONS}. ./lib.sh; echo due {due}"));
    app("$DUE");
    scratch.write("lib.sh", "DUE=1500");
    scratch
        .sh(&format!("{RECORD} --exec wait-exit -- sh app.sh; tuirec record b --exec wait-exit -- sh app.sh"))
        .succeeds();
    let before = ["a", "b"].map(|name| scratch.read(&format!("recordings/{name}.cast")));
    app("$(random)");
    scratch.sh("tuirec stabilize b").exits(1).says("app.sh has changed since the recording");
    scratch.sh("tuirec replay b").exits(1).prints("app.sh has changed since the recording");
    app("$DUE");
    scratch.write("lib.sh", "DUE=$(random)");
    scratch.sh("tuirec stabilize a").exits(1).says("it is a change and no variation");
    scratch.sh("tuirec replay a").exits(1).prints("own file is as recorded");
    assert_eq!(["a", "b"].map(|name| scratch.read(&format!("recordings/{name}.cast"))), before);
}

#[test]
fn a_failure_names_a_changed_fixture_and_its_line_ends() {
    let (scratch, _) = recorded("od -c notes; basename $PWD", "", "wait-for work; wait-exit");
    scratch.write("fx/notes", "eggs\n");
    scratch.sh("tuirec replay").exits(1).prints("the fixture fx has changed");
    scratch.write("fx/notes", "milk\r\n");
    scratch.sh("tuirec replay").exits(1).prints("core.autocrlf");

    scratch.write("fx/notes", "milk\n");
    scratch.sh("tuirec init && git add -A").succeeds();
    scratch.git(&["commit", "-qm", "All"]).succeeds();
    scratch.sh("git clone -q -c core.autocrlf=true . ../clone && cd ../clone && cp -p \"$OLDPWD/app\" . && tuirec replay").succeeds();
}

#[test]
fn a_failure_names_the_branch_of_the_log() {
    let scratch = Scratch::new();
    scratch.git(&["commit", "-qm", "First", "--allow-empty"]).succeeds();
    scratch.sh(&format!("{RECORD} --exec wait-exit -- git --no-pager branch")).succeeds();
    scratch.sh("tuirec replay").exits(1).prints("the branch of tuirec's own log");
}

#[test]
#[cfg(target_os = "linux")]
fn the_check_reaches_no_server_and_writes_no_real_file() {
    let (scratch, server) = (Scratch::new(), TcpListener::bind("127.0.0.1:0").unwrap());
    server.set_nonblocking(true).unwrap();
    let port = server.local_addr().unwrap().port();
    scratch.write("tuirec.toml", "writable = ['cache']");
    scratch.write("cache/log", "");
    scratch.script(
        "app",
        &format!("echo once >> cache/log; bash -c ': > /dev/tcp/127.0.0.1/{port}'; echo sent"),
    );
    let ran = scratch.sh(&format!("{RECORD} --exec wait-exit -- ./app")).succeeds();
    ran.says(&format!("The check is left out: the program needs 127.0.0.1:{port}"));
    assert!(server.accept().is_ok());
    assert_eq!(server.accept().unwrap_err().kind(), ErrorKind::WouldBlock);
    assert_eq!(scratch.read("cache/log"), "once\n");
}

#[test]
#[ignore = "needs Linux 6.12 with Landlock"]
fn the_check_signals_no_process_outside() {
    let scratch = Scratch::new();
    scratch.script("daemon", "trap 'echo hup >> log' HUP; trap 'echo end >> log; exit' USR1; echo $$ > pid; while :; do sleep 0.02; done");
    let mut daemon = scratch.command(scratch.path("daemon")).spawn().unwrap();
    let pid = scratch.await_line("pid");
    scratch.sh(&format!("{RECORD} --ignore-files log --exec wait-exit -- sh -c 'kill -HUP {0}; echo done'; kill -USR1 {0}", pid.trim())).succeeds();
    daemon.wait().unwrap();
    assert_eq!(scratch.read("log"), "hup\nend\n");
}

#[test]
fn an_interrupt_keeps_the_recording() {
    let scratch = Scratch::new();
    scratch.write("flags/.keep", "");
    scratch.script("app", "if [ -e flags/first ]; then echo >> flags/checking; while :; do :; done; fi; : > flags/first; echo ready");
    let mut window =
        Window::open(&scratch, &format!("{RECORD} --writable flags --ignore-files flags -- ./app"));
    wait_until("the check runs", || scratch.path("flags/checking").exists());
    window.shows("Checking the recording").send("\x03").shows("The check was interrupted").exits(0);
    assert_eq!(scratch.entries().len(), 1);
    scratch.sh("rm flags/first; tuirec replay").succeeds();
}

/// Counts keys until a `q`. It draws each count `$LATE` seconds after it has read the key.
const COUNTER: &str = r#"stty -echo -icanon; count=0; echo "Press any key"
while key=$(dd bs=1 count=1 2>/dev/null) && [ "$key" != q ]; do
count=$((count + 1)); [ $count != 2 ] || sleep ${LAG:-0}; sleep ${LATE:-0}
printf '\rseen %s of them\033[K' $([ $count = "$WRONG" ] && echo no || echo $count); done; printf '\rthe end       \n'"#;

#[test]
fn checkpoints_are_the_screens_that_a_lagging_program_finishes() {
    for lag in ["LAG=2", "LATE=0.4"] {
        let scratch = Scratch::new();
        scratch.script("app", COUNTER);
        let mut window = Window::open(&scratch, &format!("{RECORD} --env {lag} -- ./app"));
        window.shows("Press any key");
        (0..6).for_each(|_| _ = window.press("j"));
        window.shows("seen 6").press("q").shows("that came early").exits(0);

        for speed in [lag, "LAG=0 --env LATE=0"] {
            let result =
                scratch.sh(&format!("tuirec replay --json --no-retry --env {speed}")).succeeds().json();
            assert_eq!(result["results"][0]["checked"], 8, "{lag}, {speed}");
        }
        assert_eq!(differences(&scratch.sh("tuirec replay --json --env WRONG=3").exits(1)), ["4 text"]);
        // A player still gets the keys ahead of their answers.
        let events = scratch.events("a");
        let place = |code: &str, data: &str| {
            events
                .iter()
                .enumerate()
                .filter(|(_, it)| it.0 == code && it.1.contains(data))
                .map(|(place, _)| place)
                .collect::<Vec<_>>()
        };
        assert!(place("i", "j")[2] < place("o", "seen 2")[0]);
    }
}

#[test]
fn a_key_that_is_meant_to_come_early_still_does() {
    let scratch = Scratch::new();
    scratch.script(
        "app",
        r#"stty -echo -icanon; echo "Press any key"; dd bs=1 count=1 > /dev/null 2>&1; sleep 2
stty min 0 time 0; [ -n "$(dd bs=1 count=1 2>/dev/null)" ] && echo "${WORD:-cancelled}" || echo finished"#,
    );
    let mut window = Window::open(&scratch, &format!("{RECORD} -- ./app"));
    window.shows("Press any key").press("s").press("c").shows("Checked in").exits(0);
    passes(&scratch);
    fails_with(&scratch, "WORD=finished", "text");
}

#[test]
fn a_spinner_and_a_clock_in_one_row_are_both_learnt() {
    let scratch = Scratch::new();
    scratch.script("app", r#"stty -echo -icanon; echo "Press any key"
while :; do for frame in '|' / - '\'; do printf '\r%s %s %s' "$frame" "${WORD:-working}" $(date +%T); sleep 0.04; done; done &
while key=$(dd bs=1 count=1 2>/dev/null) && [ "$key" != q ]; do :; done; kill $!; wait; printf '\r\033[Kthe end\n'"#);
    let mut window = Window::open(&scratch, &format!("{RECORD} -- ./app"));
    window.shows("working");
    for key in "abcdefgq".chars() {
        std::thread::sleep(std::time::Duration::from_millis(150));
        window.press(key.to_string());
    }
    window.shows("Checked in").exits(0);
    passes(&scratch);
    fails_with(&scratch, "WORD=waiting", "text");
}

#[test]
#[ignore = "needs user namespaces, and unshare"]
fn another_user_on_another_host_at_a_longer_path_passes() {
    let scratch = Scratch::new();
    scratch.script("app", r#"echo "${WHO:-$(id -un)} on $(uname -n), in the folder $PWD as before"; ls -l app | cut -d' ' -f3,4"#);
    scratch.sh(&format!("{RECORD} --exec wait-exit -- ./app")).succeeds().says("Nothing varied");
    let far = "../a-folder-with-a-name-that-is-long-enough-to-make-the-row-wrap";
    let elsewhere = "unshare --map-user=1 --map-group=1 --uts --keep-caps sh -c 'hostname build-7.example; \"$@\"' - tuirec replay --diff";
    scratch.sh(&format!("cp -a . {far}; cd {far}; {elsewhere}")).succeeds();
    scratch.sh(&format!("cd {far}; {elsewhere} --env WHO=nobody")).exits(1);
}

#[test]
fn review_stores_a_mask_for_one_change_and_keeps_the_others_pending() {
    let scratch = Scratch::new();
    scratch.script("app", r#"echo "${FREE:-120} blocks free, ${TOTAL:-5} in ${WHAT:-all}""#);
    scratch.record("a", "wait-gone never", &["./app"]);
    let replayed = scratch.sh("FREE=97 TOTAL=6 tuirec replay --json").exits(1).json();
    let id_of = |text: &str| {
        let change = replayed["changes"]
            .as_array()
            .unwrap()
            .iter()
            .find(|it| it["summary"].as_str().unwrap().contains(text));
        change.unwrap()["id"].as_str().unwrap().to_owned()
    };
    scratch
        .tuirec(&["review", "--mask", &id_of("97")])
        .succeeds()
        .says("Ignoring a number in row 0")
        .says("Still failing");
    assert_eq!(scratch.entries()[0]["kind"], "stabilize");
    scratch.tuirec(&["review", "--accept", &id_of("`6`")]).succeeds().says("accepted");
    scratch.sh("FREE=3 TOTAL=6 tuirec replay").succeeds();
    scratch.sh("FREE=3 TOTAL=5 tuirec replay").exits(1);

    let crashed = scratch.sh("tuirec replay --json -- sh -c 'TOTAL=6 ./app; exit 3'").exits(1).json();
    scratch
        .tuirec(&["review", "--mask", crashed["changes"][0]["id"].as_str().unwrap()])
        .exits(2)
        .says("no mask is fit");
}

#[test]
fn edit_stores_a_mask_and_runs_nothing() {
    let scratch = Scratch::new();
    scratch.script("app", r#"echo "pid $$ ${END:-ok}""#);
    scratch.record("a", "wait-exit", &["./app"]);
    scratch.sh("tuirec edit a --mask '('").exits(2).says("not a valid regex");
    scratch.sh(r"END=bad tuirec edit a --mask '\d+' --mask-rows 0").succeeds();
    passes(&scratch);
    fails_with(&scratch, "END=bad", "text");
}

#[test]
fn lines_that_scroll_off_in_varying_numbers_are_left_out_at_that_step_alone() {
    let body = r#"seq -f 'half a frame %g' $((3 + $(pick 200))); seq 30; echo "${FIRST:-one}"; read -r line
echo "${SECOND:-two}"; seq 30; echo end"#;
    let (scratch, ran) = recorded(body, "", "wait-for one; key Enter; wait-exit");
    ran.says("what comes in lines that scrolled off");
    passes(&scratch);
    fails_with(&scratch, "FIRST=one!", "text");
    fails_with(&scratch, "SECOND=three", "scrollback");
}

#[test]
fn what_the_check_cannot_explain_is_told_under_the_name_of_the_recording_that_is_replaced() {
    let (scratch, _) = recorded("echo ready; exit $(pick 256)", "", "wait-exit");
    let ran = scratch.sh(&format!("{RECORD} --overwrite --exec wait-exit -- ./app")).succeeds();
    ran.says("DIFFERS a\n");
}
