//! `show --format script` and `edit`.

use insta::assert_snapshot;
use serde_json::{Value, json};

use crate::support::{Scratch, Window, quirky};

/// A list: `a` adds a line, `DELETE` removes the last one, and `q` exits.
const TODO: &str = r#"stty -icanon -echo; items=; n=0
key() { k=$(dd bs=1 count=1 2>/dev/null); }
draw() { printf '\033[H\033[JTasks, %s removed:%s\n%s' "$n" "$items" "$1"; }
while draw; key; do case $k in
  a) t=; while draw "add: $t"; key; [ -n "$k" ]; do t=$t$k; done; items="$items [$t]";;
  DELETE) ASK items=${items% \[*}; n=$((n + 1));;
  p) draw "pid $$"; key;;
  z) kill -SEGV $$;;
  q) exit;;
esac; done"#;

fn project() -> Scratch {
    let scratch = Scratch::new();
    scratch.script("todo", &TODO.replace("DELETE", "d").replace("ASK", ""));
    scratch
}

fn add_dialog(scratch: &Scratch, key: &str) {
    let ask = r#"printf '\033[H\033[JReally delete?'; key; [ "$k" = y ] || continue;"#;
    scratch.script("todo", &TODO.replace("DELETE", key).replace("ASK", ask));
}

/// Without comments.
fn steps(scratch: &Scratch, name: &str) -> String {
    let script = scratch.tuirec(&["show", name, "--format", "script"]).succeeds().stdout;
    let lines = script.lines().skip(1);
    lines.map(|line| line.split(" # ").next().unwrap().trim_end()).collect::<Vec<_>>().join("; ")
}

fn screen(scratch: &Scratch, name: &str) -> String {
    scratch.tuirec(&["show", name]).succeeds().stdout
}

fn header(scratch: &Scratch, name: &str) -> Value {
    serde_json::from_str(scratch.read(&format!("recordings/{name}.cast")).lines().next().unwrap()).unwrap()
}

#[test]
fn a_new_dialog_and_a_renamed_key_are_repaired_in_one_command() {
    let scratch = project();
    scratch.write("tuirec.toml", "[variants.narrow]\nsize = '50x10'\n");
    scratch.record("chores", "key a; line 'feed dog'; key a; line d; key d q; wait-exit", &["./todo"]);
    scratch.record("twice", "key d d; expect '2 removed'", &["./todo"]);
    scratch.record("other", "key a; line 'add d'", &["./todo"]);
    scratch.tuirec(&["replay", "--update"]).succeeds();
    let other = scratch.read("recordings/other.cast");
    add_dialog(&scratch, "D");

    let repair = ["edit", "--replace", "key d", "key D", "--insert", "Really delete", "key y"];
    let ran = scratch.tuirec(&repair).succeeds().says("Nothing to change in other.");
    assert_snapshot!(ran.stdout, @r"
    edited  chores
      - key d
      + key D
      + key y
    renewed chores@narrow
    edited  twice
      - key d
      - key d
      + key D
      + key y
      + key D
      + key y
    renewed twice@narrow
    ");
    assert_snapshot!(screen(&scratch, "chores"), @"Tasks, 1 removed: [feed dog]");
    assert_eq!(scratch.read("recordings/other.cast"), other);
    scratch.tuirec(&repair).succeeds().says("Nothing to change in chores, other, twice.");

    scratch.sh("git add . && git -c user.name=T -c user.email=t@example.invalid commit -qm Next").succeeds();
    scratch.sh("tuirec replay && tuirec audit check && tuirec audit verify").succeeds();
    scratch.tuirec(&["edit", "twice@narrow"]).exits(2).says("edit twice");
}

#[test]
fn an_editor_cuts_a_mistake_and_appends_and_no_failure_loses_the_text() {
    let scratch = project();
    scratch.record("r", "key a; line oops; key a; line milk; key q; wait-exit", &["./todo"]);
    let recorded = scratch.read("recordings/r.cast");
    let edit = |change: &str| scratch.sh(&format!("EDITOR=\"sed -i '{change}'\" tuirec edit r -m 'No oops'"));
    edit("").succeeds().says("Nothing to change in r.");
    edit("2,/oops/d; s/^key q/key a; lyne eggs; key q/")
        .exits(2)
        .says("did you mean `line`?")
        .says("are kept in");
    edit("s/lyne eggs/line eggs; expect ham/").exits(1).says("expected `ham`").says("are kept in");
    edit("s/expect ham; key q/key z/; s/wait-exit any//").exits(1).says("the program crashed");
    assert_eq!(scratch.read("recordings/r.cast"), recorded);

    edit("s/key z/key q/").succeeds().prints("- line oops").prints("+ line eggs");
    assert_snapshot!(screen(&scratch, "r"), @"Tasks, 0 removed: [milk] [eggs]");
    assert_eq!(scratch.entries()[0]["message"], "No oops");
    assert_eq!(std::fs::read_dir(scratch.path(".tuirec/edit")).unwrap().count(), 0);
    scratch.tuirec(&["replay"]).succeeds();
}

#[test]
fn every_kind_of_step_comes_back_and_gives_the_same_screens() {
    let scratch = Scratch::new();
    let script = r#"wait-for Quirky 20s; key j j Up Ctrl+A ';'; mark "it's here"; click 3 2; click 4 1 Ctrl+right; drag 1 1 5 1; scroll down 2; move 2 2; scroll up 1; raw '\x1b[1~'; resize 60x12; wait 100ms; shell 'true && true'; check 'echo "$HOME" | wc -l'; key i; type 'a "b" #c'; paste 'more text'; key Enter; expect 'submitted \d+'; key q; wait-exit 0"#;
    scratch.record_quirky("a", "", script);
    assert_eq!(steps(&scratch, "a"), script.replace("j j Up Ctrl+A ';'", "j j; key Up; key Ctrl+A; key ';'"));
    scratch.tuirec(&["show", "a", "--format", "script", "-o", "a.steps"]).succeeds();
    scratch.tuirec(&["record", "b", "--script", "a.steps", "--", &quirky()]).succeeds();
    scratch.tuirec(&["diff", "a", "b"]).succeeds();
}

#[test]
fn a_hand_typed_recording_gets_the_waits_that_it_needs() {
    let scratch = Scratch::new();
    // It reads keys while it loads, and its last child keeps it from ever being at rest.
    scratch
        .script("app", "sleep 600 & echo ready; read a; (sleep 0.7; echo loaded $a) & read b; echo bye $b");
    let mut window = Window::open(&scratch, "tuirec record a -- ./app");
    window
        .shows("ready")
        .press("h")
        .press("i")
        .press("\r")
        .shows("loaded hi")
        .press("x")
        .press("\r")
        .exits(0);
    let listed = steps(&scratch, "a").replace("wait-for ready; ", "");
    assert_snapshot!(listed, @"line hi; wait-for 'loaded hi'; line x; wait-exit 0");
    scratch
        .sh("tuirec show a --format script > a.steps && tuirec record b --script a.steps -- ./app")
        .succeeds();
    assert_eq!(screen(&scratch, "a"), screen(&scratch, "b"));

    scratch.tuirec(&["edit", "a", "--replace", "line x", "line y"]).succeeds();
    assert_snapshot!(screen(&scratch, "a").replace('\n', "|"), @"ready|hi|loaded hi|y|bye y|");
    assert!(scratch.data_of("a", "v").is_empty(), "a derived wait has become an assertion");
}

#[test]
fn a_late_answer_gets_a_wait_unless_the_program_was_only_at_work() {
    let scratch = Scratch::new();
    let listed = |awaited: &str, seconds: f64| {
        let events = [
            json!({ "version": 3, "term": { "cols": 20, "rows": 2 }, "tuirec": { "argv": ["app"] } }),
            json!([0.0, "o", "add: "]),
            json!([0.1, "i", "o"]),
            json!([seconds, "o", "o"]),
            json!([0.0, "w", format!(r#"{{{awaited}"found":"at-rest"}}"#)]),
            json!([0.0, "i", "k"]),
            json!([0.0, "o", "k"]),
            json!([0.1, "i", "\r"]),
        ];
        scratch.write("recordings/r.cast", events.map(|event| format!("{event}\n")).concat());
        steps(&scratch, "r")
    };
    assert_eq!(listed("", 0.3), "line ok");
    assert_eq!(listed("", 2.0), "type o; wait-rest; line k");
    assert_eq!(listed(r#""timers":1,"#, 0.3), "type o; wait-rest; line k");
    assert_eq!(listed(r#""sockets":1,"#, 0.3), "type o; wait-rest; line k");
}

#[test]
fn a_text_is_one_step_to_an_edit_though_waits_part_it() {
    let scratch = Scratch::new();
    scratch.script(
        "todo",
        &TODO.replace("DELETE", "d").replace("ASK", "").replace("t=$t$k", "t=$t$k; sleep 0.2"),
    );
    scratch.record("r", "key a; line ok; key d", &["./todo"]);
    assert_snapshot!(steps(&scratch, "r"), @"key a; type o; wait-rest; type k; wait-rest; key Enter; key d");

    let ran = scratch.tuirec(&["edit", "r", "--replace", "key d", "key d d"]).succeeds();
    assert!(ran.stdout.starts_with("edited  r\n  + key d\n"), "{}", ran.stdout);
    let ran = scratch.tuirec(&["edit", "r", "--replace", "line ok", "line no"]).succeeds();
    assert!(ran.stdout.starts_with("edited  r\n  - line ok\n  + line no\n"), "{}", ran.stdout);
    scratch.tuirec(&["edit", "r", "--insert", "add:", "line no"]).succeeds().says("Nothing to change in r.");
}

#[test]
fn masks_and_holds_stay_with_their_steps() {
    let scratch = project();
    let mask = ["--mask", r"\d\d+", "--mask-steps", "3"];
    scratch
        .tuirec(&[&["record", "r", "--exec", "key d p x q"], &mask[..], &["--", "./todo"]].concat())
        .succeeds();
    let held = r#""tuirec":{"holds":[{"step":4,"ms":30}],"#;
    scratch.write("recordings/r.cast", scratch.read("recordings/r.cast").replacen(r#""tuirec":{"#, held, 1));
    scratch.tuirec(&["edit", "r", "--replace", "key d", "key d d d"]).succeeds();
    let recipe = &header(&scratch, "r")["tuirec"];
    assert_eq!(
        (&recipe["masks"][0]["steps"], &recipe["holds"]),
        (&json!("5"), &json!([{ "step": 6, "ms": 30 }]))
    );
    scratch.tuirec(&["replay"]).succeeds();

    // The marker now finds the masked screen too.
    scratch.tuirec(&["edit", "r", "--replace", "key x", "mark pid; key x"]).succeeds();
    scratch.tuirec(&["replay"]).succeeds();
    scratch.script("todo", &TODO.replace("DELETE", "d").replace("ASK", "").replace("n + 1", "n + 11"));
    scratch.replay_changed(&[]).exits(1);

    scratch.script("todo", &TODO.replace("DELETE", "d").replace("ASK", ""));
    scratch.write("short.steps", "\u{feff}key q\r\n");
    scratch.tuirec(&["edit", "r", "--script", "short.steps"]).succeeds().says("Dropped with its steps");
    assert_eq!(header(&scratch, "r")["tuirec"]["masks"], Value::Null);
}

#[test]
fn the_keyboard_is_handed_over_where_a_replay_loses_its_way_and_handed_back() {
    let scratch = project();
    scratch.record("r", "key a; line milk; key a; line eggs; key d; key p x q; wait-exit 0", &["./todo"]);
    scratch.tuirec(&["edit", "r", "--replace", "key p", "", "--replace", "key x", ""]).succeeds();
    add_dialog(&scratch, "d");
    scratch.replay_changed(&[]).exits(1).prints("tuirec edit r --from step:14");
    scratch.tuirec(&["edit", "r", "--from", "step:14"]).exits(2).says("needs a terminal");

    let mut window = Window::open(&scratch, "tuirec edit r --from step:14");
    window
        .shows("Really delete?")
        .shows("which is key q")
        .press("y")
        .shows("1 removed")
        .press("\x1cd")
        .exits(0);
    assert_snapshot!(steps(&scratch, "r"), @"key a; line milk; key a; line eggs; key d; key y; key q; wait-exit 0");
    scratch.tuirec(&["replay"]).succeeds();

    let mut window = Window::open(&scratch, "tuirec edit r --from step:4");
    window.shows("which is line lk").press("\x1cx").shows("which is key a").press("x").press("\r");
    window.shows("[mix]").press("\x1cq").exits(0);
    assert_snapshot!(steps(&scratch, "r"), @"key a; line mix");

    let mut window = Window::open(&scratch, "tuirec edit r --from end");
    window.shows("which is the end").press("q").exits(0);
    assert_snapshot!(steps(&scratch, "r"), @"key a; line mix; key q; wait-exit 0");
    scratch.tuirec(&["replay"]).succeeds();
}

#[test]
fn secrets_stay_gaps_and_are_not_typed_at_another_prompt() {
    let scratch = Scratch::new();
    scratch
        .script("app", "echo name; read n; stty -echo; echo pin; read p; stty echo; echo $n ${#p}; read x");
    let run = |line: &str| scratch.sh(&format!("PIN=tr0ub4dor-and-3 tuirec {line}"));
    run("record r --exec 'line ann; secret PIN; key Enter; check test tr0ub4dor-and-3 = tr0ub4dor-and-3' -- ./app").succeeds();
    assert_snapshot!(steps(&scratch, "r"), @"line ann; secret PIN; key Enter; check 'test ${PIN} = ${PIN}'");
    run("edit r --replace 'line ann' ''").exits(1).says("not at its prompt");
    run("edit r --replace 'line ann' 'line bob'").succeeds();
    assert!(screen(&scratch, "r").contains("bob 15"));
    run("replay").succeeds();
    scratch.holds_nowhere("tr0ub4dor-and-3");
}

#[cfg(feature = "http")]
#[test]
fn an_edit_is_served_the_recorded_answers_and_asks_no_server() {
    use crate::support::server::Server;

    let server = Server::start(|asked, reply| {
        reply.whole(200, "", format!("answer {} to {}", asked.number, asked.path))
    });
    let site = crate::http::Site::of(server);
    let client = std::path::Path::new(&quirky()).with_file_name("fetch").display().to_string();
    let [one, two, new] =
        ["one", "two", "new"].map(|name| format!("DO_{name}=GET {}/{name}", site.server.url("https")));
    let script = "wait-for ready; line one; wait-for 'to /one'; line two; wait-for 'to /two'";
    let record = ["record", "r", "--http", "--env", &one, "--env", &two, "--env", &new, "--exec", script];
    site.tuirec(&[], &[&record[..], &["--", &client]].concat()).succeeds();
    let answer = screen(&site.project, "r").lines().last().unwrap().to_owned();

    site.tuirec(&[], &["edit", "r", "--replace", "line two", "line new; line two"])
        .exits(1)
        .says("no answer to GET");
    site.tuirec(&[], &["edit", "r", "--replace", "line one", "", "--replace", "wait-for 'to /one'", ""])
        .succeeds();
    assert!(screen(&site.project, "r").contains(&answer));
    site.is_same();
    assert_eq!(site.server.asked().len(), 2);
}

#[test]
fn an_edit_can_bring_in_a_secret() {
    let scratch = project();
    scratch.record("a", "key a; line word", &["./todo"]);
    scratch.sh("PW=hunter-22 tuirec edit a --replace 'line word' 'secret PW; key Enter'").succeeds();
    assert_snapshot!(screen(&scratch, "a"), @"Tasks, 0 removed: [*********]");
    scratch.sh("PW=hunter-22 tuirec replay a").succeeds();
    scratch.holds_nowhere("hunter-22");
}

#[test]
fn an_edit_that_makes_a_value_a_secret_takes_it_out_of_the_title_and_of_its_report() {
    let scratch = project();
    scratch
        .sh("tuirec record a --no-audit --title 'as hunter-22' --exec 'key a; line hunter-22' -- ./todo")
        .succeeds();
    let edit = "PW=hunter-22 tuirec edit a --replace 'line hunter-22' 'secret PW; key Enter'";
    let edited = scratch.sh(edit).succeeds().prints("- line *********");
    assert!(!edited.to_string().contains("hunter-22"), "{edited}");
    assert_eq!(header(&scratch, "a")["title"], "as *********");
    scratch.holds_nowhere("hunter-22");
}

#[test]
fn a_script_that_is_written_in_parts_has_each_step_once() {
    let (scratch, keys) = (Scratch::new(), "abc".repeat(1500));
    let events = keys.chars().map(|key| format!("[0.1, \"i\", \"{key}\"]\n"));
    let header = r#"{"version": 3, "term": {"cols": 20, "rows": 2}}"#;
    scratch.write(
        "recordings/long.cast",
        format!("{header}\n{}[0.1, \"x\", \"0\"]\n", String::from_iter(events)),
    );
    let expected = Vec::from_iter(keys.chars().map(|key| format!("key {key}"))).join("; ");
    assert_eq!(steps(&scratch, "long"), expected + "; wait-exit 0");
    scratch.tuirec(&["show", "long", "--format", "script"]).prints("# step 2001\n").prints("# step 4500\n");
}
