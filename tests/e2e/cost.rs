//! Processor time and memory, of a real program.

use crate::support::{Ran, Scratch, example};

/// The check measures what it costs with these settings. tests/programs/costly.rs explains them.
fn recorded(variable: &str) -> Scratch {
    let scratch = Scratch::new();
    scratch.write("fx/cost", "");
    let steps = "wait-for ready; key a b c d; wait-for d";
    let program = example("costly");
    scratch
        .tuirec(&[
            "record",
            "r",
            "--stabilize",
            "--fixture=fx",
            "--env",
            variable,
            "--exec",
            steps,
            "--",
            &program,
        ])
        .succeeds();
    scratch
}

fn subjects(ran: &Ran) -> Vec<String> {
    let all = ran.json()["results"][0]["differences"].take();
    all.as_array().unwrap().iter().map(|one| one["subject"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn more_work_or_memory_at_each_key_is_a_difference_until_it_is_masked_or_accepted() {
    for (fault, subject) in [("key_ms=150", "cost: processor"), ("key_mb=40", "cost: memory")] {
        let scratch = recorded("COST=");
        scratch.tuirec(&["replay"]).succeeds();
        scratch.write("fx/cost", fault);
        let found = subjects(&scratch.tuirec(&["replay", "--json"]).exits(1));
        // To get memory takes processor time too.
        assert!(found.iter().any(|one| one == subject), "{found:?}");
        scratch.sh("tuirec diff recordings/r.cast .tuirec/pending/*.cast").exits(1).prints("the program ");
        scratch.tuirec(&["replay", "--mask", "cost: .*"]).succeeds();
        scratch.tuirec(&["replay", "--update"]).succeeds();
        scratch.tuirec(&["replay"]).succeeds();
    }
}

#[test]
#[cfg_attr(tuirec_fallback, ignore = "the recorded build runs unasked only where it can be isolated")]
fn a_machine_that_is_slower_at_everything_passes_unless_the_recorded_build_shows_that_it_is_not() {
    let scratch = recorded("COST=start_ms=40 key_ms=40");
    scratch.write("fx/cost", "start_ms=200 key_ms=200");
    scratch.tuirec(&["replay"]).succeeds();

    scratch.write("fx/cost", "start_ms=1300");
    scratch.tuirec(&["replay"]).succeeds();

    scratch.write("fx/cost", "");
    let slower = scratch.tuirec(&["replay", "--json", "--env", "COST=start_ms=200 key_ms=200"]);
    assert_eq!(subjects(&slower.exits(1)), ["cost: processor"]);
    scratch.tuirec(&["replay", "--env", "COST=start_ms=50 key_ms=60"]).succeeds();
    scratch.tuirec(&["replay", "--env", "COST=key_ms=200", "--wrap", "env"]).succeeds();
}

#[test]
fn a_review_masks_one_cost_and_leaves_the_other_compared() {
    let scratch = recorded("COST=");
    scratch.write("fx/cost", "key_ms=150");
    let id = scratch.tuirec(&["replay", "--json"]).exits(1).json()["changes"][0]["id"].take();
    scratch.tuirec(&["review", "--mask", id.as_str().unwrap()]).succeeds();
    scratch.tuirec(&["replay"]).succeeds();
    scratch.write("fx/cost", "key_mb=40");
    assert_eq!(subjects(&scratch.tuirec(&["replay", "--json"]).exits(1)), ["cost: memory"]);
}

#[test]
fn an_edit_keeps_the_cost_of_the_steps_that_it_keeps() {
    let scratch = recorded("COST=");
    scratch.tuirec(&["edit", "r", "--replace", "wait-for d", "wait-for d; key e; wait-for e"]).succeeds();
    scratch.write("fx/cost", "key_ms=150");
    assert_eq!(subjects(&scratch.tuirec(&["replay", "--json"]).exits(1)), ["cost: processor"]);
}

#[test]
fn the_work_on_a_secret_is_not_stored() {
    let scratch = Scratch::new();
    scratch.script("app", "stty -echo; printf 'Password: '; read password; echo in; read line");
    scratch
        .sh("PW=made-up-value-17 tuirec record r --stabilize --secret PW --exec 'wait-for Password; secret PW; key Enter; wait-for in' -- ./app")
        .succeeds();
    let header: serde_json::Value =
        serde_json::from_str(scratch.read("recordings/r.cast").lines().next().unwrap()).unwrap();
    let times = &header["tuirec"]["cost"]["processor_ms"];
    assert!(times[0].is_number() && times[1].is_null(), "{times}");
}

#[test]
fn the_recorded_build_runs_unasked_only_where_it_can_change_nothing() {
    let scratch = Scratch::new();
    scratch.write("fx/cost", "");
    scratch.write("out/.keep", "");
    let line =
        format!(r#"echo "$WHO" >> "{}"; exec "{}""#, scratch.path("out/runs").display(), example("costly"));
    let settings = ["--fixture=fx", "--env=COST=key_ms=40", "--env=WHO=old"];
    let steps = ["--exec", "wait-for ready; key a b c d; wait-for d", "--", "sh", "-c", &line];
    scratch.tuirec(&[&["record", "r"], &settings[..], &steps].concat()).succeeds();
    scratch.write("out/runs", "");
    scratch.tuirec(&["replay", "--env=WHO=new", "--writable=out"]).succeeds();
    assert_eq!(scratch.read("out/runs"), "new\n");
}
