//! What recording costs: in a flood, and for each key.

use std::time::{Duration, Instant};

use crate::measure::{median, print_against_tuirec, project, shell, side_by_side};
use crate::window::Window;

const KEYS: usize = 500;

/// Each stores input, output and timing, of the command that stands for `{}`.
const RECORDERS: [(&str, &str); 3] = [
    ("tuirec", "tuirec record out.cast --overwrite -- sh -c '{}'"),
    ("script", "script -q -T timing -B log -c '{}'"),
    ("asciinema", "asciinema rec -q --capture-input --overwrite -c '{}' out.cast"),
];

pub fn run() {
    let folder = project();
    let open = |recorder: &str, command| Window::open(folder.path(), &recorder.replace("{}", command));
    let names = RECORDERS.map(|(name, _)| name);

    shell(
        folder.path(),
        "seq -f 'line %.0f of a build log, which says little and is about as long as most' 2000000 | head -c 100000000 > flood",
    );
    let times = side_by_side(5, &RECORDERS, |(_, recorder)| {
        shell(folder.path(), "rm -f out.cast log; sync");
        open(recorder, "cat flood").run(|_| {})
    });
    print_against_tuirec("100 MB of output, median of 5", names, &times);

    let with_none: Vec<_> = RECORDERS.into_iter().chain([("no recorder", "sh -c '{}'")]).collect();
    let times = side_by_side(7, &with_none, |(_, recorder)| {
        echo_time(open(recorder, "stty raw -echo; echo ready; exec dd bs=1 count=500"))
    });
    println!("| A key's echo, median of 7 x {KEYS} | Time | Added |\n|---|---|---|");
    for ((name, _), time) in with_none.iter().zip(&times) {
        println!("| {name} | {time:.0?} | {:.0?} |", time.saturating_sub(times[RECORDERS.len()]));
    }
}

fn echo_time(mut window: Window) -> Duration {
    window.read_until("ready");
    let mut round_trip = |_| {
        std::thread::sleep(Duration::from_millis(2));
        let start = Instant::now();
        window.keyboard.write_all(b"#").unwrap();
        window.read_until("#");
        start.elapsed()
    };
    let time = median((0..KEYS).map(&mut round_trip).collect());
    window.run(|_| {});
    time
}
