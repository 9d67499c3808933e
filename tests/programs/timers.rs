//! Waits in the ways of Rust and tokio for as many milliseconds as its argument says, and prints whether each took that long.

use std::sync::mpsc;
use std::time::{Duration, Instant};

fn main() {
    let length = Duration::from_millis(std::env::args().nth(1).unwrap().parse().unwrap());
    let timed = |name: &str, wait: &dyn Fn()| {
        let began = Instant::now();
        wait();
        println!("{name} {}", (length..length + Duration::from_secs(600)).contains(&began.elapsed()));
    };
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    let (_sender, receiver) = mpsc::channel::<()>();
    timed("sleep", &|| std::thread::sleep(length));
    timed("channel", &|| _ = receiver.recv_timeout(length));
    timed("tokio sleep", &|| runtime.block_on(async { tokio::time::sleep(length).await }));
    timed("tokio socket", &|| {
        runtime.block_on(async {
            let (one, _other) = tokio::net::UnixStream::pair().unwrap();
            tokio::time::timeout(length, one.readable()).await.unwrap_err();
        })
    });
}
