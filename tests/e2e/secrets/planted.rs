//! A secret is planted in any places, becomes known at any time, and must then be nowhere.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};

use crate::sessions::Sessions;
use crate::support::{Scratch, kill, wait_until};

/// Where the value gets into a run. The tests' shell has it in `$V`.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Place {
    Argument,
    Variable,
    Setup,
    Mask,
    Label,
    ResumeCommand,
    Output,
    OutputInPieces,
    Title,
    Typed,
    Marker,
    SideCommand,
    ProbeCall,
    File,
    FileName,
    State,
    /// A request's body, which the server sends back.
    #[cfg(feature = "http")]
    Http,
}

use Place::*;

#[rustfmt::skip]
const PLACES: &[Place] = &[
    Argument, Variable, Setup, Mask, Label, ResumeCommand, Output, OutputInPieces, Title, Typed, Marker, SideCommand,
    ProbeCall, File, FileName, State, #[cfg(feature = "http")] Http,
];

/// How tuirec comes to know that the value is a secret.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Known {
    Flag,
    Step,
    PasswordPrompt,
    Shape,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Maker {
    Record,
    Session,
    /// Suspended and resumed between the planting and the telling.
    ResumedSession,
    KilledSession,
}

#[derive(Clone, Debug)]
struct Case {
    /// In the order of their steps.
    places: Vec<Place>,
    known: Known,
    is_told_first: bool,
    maker: Maker,
}

const HALVES: [&str; 2] = ["Zq7Lm2Xc9Vb4Nk8Jh3", "Gf6Dp5Sw1Ty0Ur8Ie2"];

/// Does what each line says with the value, which it finds outside the project.
const APP: &str = r#"v=$(cat "$SOURCE"); echo "ready $BUILD"
while read -r order rest; do
  case $order in
    print) echo "<$v>" ;;
    pieces) printf '%s\033[m%s\n' "${v%??????????????????}" "${v#"${v%??????????????????}"}" ;;
    title) printf '\033]2;%s\007' "$v" ;;
    probe) "$TUIREC" probe --name tool "$v" < /dev/null ;;
    file) echo "$v $BUILD" > saved ;;
    name) : > "$v.txt" ;;
    state) echo "{\"secret\": \"$v\", \"$v\": \"$BUILD\"}" > new; mv new "$TUIREC_STATE" ;;
    post) echo a | DO_a="POST $SERVER/$v {\"note\":\"$v $BUILD\"}" "$FETCH" > /dev/null ;;
    ask) stty -echo; printf 'Password: '; read -r word; stty echo ;;
  esac
  echo "did $order"
done"#;

impl Place {
    fn flags(self) -> &'static str {
        match self {
            Variable => r#"--env "NOTE=about-$V-here""#,
            Setup => r#"--setup "true $V""#,
            Mask => r#"--mask "id-$V""#,
            Label => r#"--label "run-$V""#,
            State => "--state state.json",
            #[cfg(feature = "http")]
            Http => r#"--http --env "SERVER=$SERVER" --env "FETCH=$FETCH""#,
            _ => "",
        }
    }

    fn steps(self) -> Option<String> {
        let order = match self {
            Output => "print",
            OutputInPieces => "pieces",
            Title => "title",
            ProbeCall => "probe",
            File => "file",
            FileName => "name",
            State => "state",
            #[cfg(feature = "http")]
            Http => "post",
            Typed => return Some("line 'typed $V'; wait-for did.typed".into()),
            Marker => return Some("mark at-$V".into()),
            SideCommand => return Some("shell true $V".into()),
            _ => return None,
        };
        Some(format!("line {order}; wait-for did.{order}"))
    }
}

struct Trial {
    scratch: Sessions,
    /// Holds the value for the program, where nothing is searched.
    outside: tempfile::TempDir,
    value: String,
    #[cfg(feature = "http")]
    server: crate::support::server::Server,
    /// All that tuirec printed since it knew the secret.
    printed: String,
}

impl Trial {
    /// A shell line that runs tuirec.
    fn line(&self, arguments: &str) -> String {
        let (value, source) = (&self.value, self.outside.path().join("value"));
        let mut exports = format!("export V={value} SOURCE='{}'", source.display());
        #[cfg(feature = "http")]
        {
            let fetch = std::path::Path::new(&crate::support::quirky()).with_file_name("fetch");
            exports += &format!(" SERVER={} FETCH='{}'", self.server.url("http"), fetch.display());
        }
        // Only a replay has the numbered variables, or the value would be known from the start.
        if arguments.starts_with("replay") || arguments == "mcp" {
            exports.extend((1..9).map(|number| format!(" TUIREC_SECRET_{number}={value}")));
        }
        format!("{exports}; exec tuirec {arguments}")
    }

    #[cfg(feature = "mcp")]
    fn ask_over_mcp(&mut self) {
        use serde_json::json;
        let mut agent =
            crate::support::Agent::connect(self.scratch.command("sh").args(["-c", &self.line("mcp")]));
        let differing =
            json!({ "env": { "BUILD": "3" }, "no_retry": true, "keep_going": true, "timeout": "200ms" });
        for (tool, arguments) in [
            ("replay", differing),
            ("review", json!({})),
            ("list", json!({ "steps_of": "s" })),
            ("audit_log", json!({ "id": "latest" })),
        ] {
            self.printed += &agent.call(tool, arguments);
        }
    }

    #[track_caller]
    fn run(&mut self, arguments: &str, code: i32) -> String {
        let ran = self.scratch.sh(&self.line(arguments)).exits(code);
        self.printed += &ran.to_string();
        ran.stdout
    }

    fn record(&mut self, case: &Case) {
        let has = |place| case.places.contains(&place);
        let mut flags: Vec<_> = case.places.iter().map(|place| place.flags()).collect();
        flags.push(r#"--fixture fx --env "SOURCE=$SOURCE" --env "TUIREC=$(command -v tuirec)""#);
        flags.extend((case.known == Known::Flag).then_some("--secret V"));
        let (flags, command) = (flags.join(" "), if has(Argument) { "./app $V" } else { "./app" });
        let planting = case.places.iter().filter_map(|place| place.steps()).collect::<Vec<_>>().join("; ");
        let telling = match case.known {
            Known::Step => "type 'told '; secret V; key Enter; wait-for did.told",
            Known::PasswordPrompt => "line ask; wait-for Password; line $V; wait-for did.ask",
            Known::Flag | Known::Shape => "",
        };
        let [first, second] = if case.is_told_first { [telling, &planting] } else { [&planting, telling] }
            .map(|steps| format!("wait-for ready; {steps}"));
        if case.maker == Maker::Record {
            let code = if has(OutputInPieces) { 2 } else { 0 };
            self.run(&format!(r#"record s {flags} --exec "{first}; {second}" -- {command}"#), code);
            return;
        }
        let resume = if has(ResumeCommand) { r#"--resume-with "./app again $V""# } else { "" };
        self.run(&format!("session start s {flags} {resume} -- {command}"), 0);
        self.run(&format!(r#"session do s "{first}""#), 0);
        // A resumed program cannot be given a typed password again, so the secret is told after it.
        if case.maker == Maker::ResumedSession && !case.is_told_first && !telling.is_empty() {
            self.run("session suspend s", 0);
            self.run("session resume s", 0);
        }
        self.run(&format!(r#"session do s "{second}""#), 0);
        self.run("session do s 'screenshot - all; debug -; screenshot shot.svg'", 0);
        self.run("session do s 'expect missing'", 1);
        let listed: serde_json::Value = serde_json::from_str(&self.run("session ls --json", 0)).unwrap();
        if case.maker == Maker::KilledSession {
            kill(&listed["pid"], rustix::process::Signal::KILL);
            wait_until("the host is gone", || self.run("session ls", 0).contains("suspended"));
        }
        self.search(has(OutputInPieces));
        self.run("session close s", 0);
    }

    /// Casts are the only files that may hold a secret that was drawn in pieces.
    fn search(&self, casts_hold_it: bool) {
        let objects = self.scratch.git(&["cat-file", "--batch-all-objects", "--batch"]).succeeds().stdout;
        let mut texts = vec![("git".to_owned(), objects), ("the output".to_owned(), self.printed.clone())];
        let files = [&self.scratch.root, &self.scratch.home].into_iter().flat_map(walkdir::WalkDir::new);
        for file in files.flatten().filter(|file| file.file_type().is_file()) {
            let name = file.path().display().to_string();
            if !(casts_hold_it && name.ends_with(".cast")) {
                let text =
                    String::from_utf8_lossy(&std::fs::read(file.path()).unwrap_or_default()).into_owned();
                texts.push((name.clone(), name + &text));
            }
        }
        for (place, text) in texts {
            assert!(!HALVES.iter().any(|half| text.contains(half)), "{place} has the secret:\n{text}");
        }
    }
}

fn try_out(case: Case) {
    let value = format!("{}{}", if case.known == Known::Shape { "ghp_" } else { "" }, HALVES.concat());
    let (scratch, outside) = (Sessions(Scratch::new()), tempfile::tempdir().unwrap());
    std::fs::write(outside.path().join("value"), &value).unwrap();
    scratch.script("app", APP);
    scratch.write("fx/.gitkeep", "");
    let mut trial = Trial {
        scratch,
        outside,
        value,
        #[cfg(feature = "http")]
        server: crate::support::server::Server::start(|asked, reply| reply.whole(200, "", &asked.body)),
        printed: String::new(),
    };
    trial.record(&case);
    if case.places.contains(&OutputInPieces) {
        // As an earlier release would have left it.
        assert!(!trial.scratch.path("recordings/s.cast").exists() || case.maker == Maker::ResumedSession);
        trial.scratch.sh("mkdir -p recordings && cp .tuirec/failed/* recordings").succeeds();
    }
    let reports = "--html page.html --junit report.xml --markdown report.md";
    let differing = "--env BUILD=2 --no-retry --keep-going --timeout 200ms";
    trial.run(&format!("replay s --diff {differing} {reports}"), 1);
    trial.run(&format!("replay s --json {differing}"), 1);
    trial.search(case.places.contains(&OutputInPieces));
    trial.scratch.tuirec(&["review"]).stdout.lines().for_each(|line| trial.printed += line);
    #[cfg(feature = "mcp")]
    trial.ask_over_mcp();
    trial.run("review --reject-all", 0);
    trial.run("audit show latest", 0);
    trial.run("audit probes", 0);
    trial.search(case.places.contains(&OutputInPieces));
}

const KNOWN: [Known; 4] = [Known::Flag, Known::Step, Known::PasswordPrompt, Known::Shape];
const MAKERS: [Maker; 4] = [Maker::Record, Maker::Session, Maker::ResumedSession, Maker::KilledSession];

#[test]
fn a_secret_in_every_place_at_once_is_kept_nowhere() {
    let places: Vec<_> = PLACES.iter().copied().filter(|place| *place != OutputInPieces).collect();
    for (known, maker) in KNOWN.into_iter().zip(MAKERS).chain([(Known::Step, Maker::Record)]) {
        try_out(Case { places: places.clone(), known, is_told_first: false, maker });
    }
}

#[test]
fn a_secret_in_any_places_and_order_is_kept_nowhere() {
    let places = prop::sample::subsequence(PLACES, 1..6).prop_shuffle();
    let cases = (places, prop::sample::select(&KNOWN[..]), any::<bool>(), prop::sample::select(&MAKERS[..]))
        .prop_map(|(places, known, is_told_first, maker)| Case { places, known, is_told_first, maker });
    let seeded = Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() };
    let result = TestRunner::new(Config { cases: 16, max_shrink_iters: 0, ..seeded }).run(&cases, |case| {
        try_out(case);
        Ok(())
    });
    result.unwrap_or_else(|failure| panic!("{failure}"));
}
