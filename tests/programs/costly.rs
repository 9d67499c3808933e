//! Echoes each key, at a cost. The variable `COST`, and after it the file `cost`, have words such as `key_ms=150`:
//! `start_ms` and `key_ms` are processor time, and `key_mb` is memory that it keeps.

use std::io::{Read, stdin};
use std::time::Duration;

use rustix::termios::{self, OptionalActions};
use rustix::time::{ClockId, clock_gettime};

fn setting(name: &str) -> u64 {
    let words = format!("{} {}", std::env::var("COST").unwrap(), std::fs::read_to_string("cost").unwrap());
    let mut values = words.split_whitespace().filter_map(|word| word.strip_prefix(name)?.strip_prefix('='));
    values.next_back().map_or(0, |value| value.parse().unwrap())
}

/// By its own processor time, so that it costs the same on every machine.
fn work(millis: u64) {
    let used = || Duration::try_from(clock_gettime(ClockId::ProcessCPUTime)).unwrap();
    let end = used() + Duration::from_millis(millis);
    while used() < end {
        (0..100_000).for_each(|number| _ = std::hint::black_box(number));
    }
}

fn main() {
    let mut mode = termios::tcgetattr(stdin()).unwrap();
    mode.make_raw();
    termios::tcsetattr(stdin(), OptionalActions::Now, &mode).unwrap();
    work(setting("start_ms"));
    println!("ready");
    let (mut kept, mut key) = (Vec::new(), [0]);
    while stdin().read_exact(&mut key).is_ok() {
        work(setting("key_ms"));
        kept.push(vec![1u8; (setting("key_mb") as usize) << 20]);
        std::hint::black_box(&kept);
        println!("{}", char::from(key[0]));
    }
}
