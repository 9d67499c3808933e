//! `--http` with real clients, against TLS servers on loopback.

use crate::http::Site;
use crate::support::Ran;
use crate::support::server::Server;

/// Records a shell command, checks its screen, and replays it. `$S` is the server.
fn check(site: &Site, variables: &[(&str, &str)], command: &str, shown: &str) {
    site.project.write("fixture/.gitkeep", "");
    let server = format!("S={}", site.server.url("https"));
    let record =
        ["record", "r", "--http", "--fixture", "fixture", "--env", &server, "--exec", "wait-exit 0 60s"];
    site.tuirec(variables, &[&record[..], &["--", "sh", "-c", command]].concat()).succeeds();
    assert!(site.screen().contains(shown), "{}", site.screen());
    site.is_same();
}

fn echoing() -> Site {
    Site::of(Server::start(|asked, reply| {
        reply.whole(200, "X-Mixed-CASE: 1\r\n", format!("{} got {} bytes\n", asked.path, asked.body.len()))
    }))
}

#[test]
fn git_clones_a_repository() {
    let origin = crate::support::Scratch::new();
    origin.write("hello.txt", "from the origin\n");
    origin.git(&["add", "."]).succeeds();
    origin.git(&["commit", "-qm", "first"]).succeeds();
    let site = Site::of(Server::start(move |asked, reply| {
        let (kind, mut body, flags): (_, _, &[_]) = match asked.body.is_empty() {
            true => ("advertisement", b"001e# service=git-upload-pack\n0000".to_vec(), &["--advertise-refs"]),
            false => ("result", Vec::new(), &[]),
        };
        origin.write(".git/asked", &asked.body);
        let mut git = origin.command("git");
        git.args(["upload-pack", "--stateless-rpc"]).args(flags).arg(".");
        body.extend(git.stdin(std::fs::File::open(origin.path(".git/asked"))?).output()?.stdout);
        reply.whole(200, &format!("Content-Type: application/x-git-upload-pack-{kind}\r\n"), body)
    }));
    check(&site, &[], "git clone -q $S/origin.git && cat origin/hello.txt", "from the origin");
}

#[test]
#[ignore = "needs curl"]
fn the_certificate_is_valid_at_any_time_of_the_clock() {
    for time in ["1971-01-01", "2199-01-01"] {
        let site = echoing();
        site.project.write("tuirec.toml", format!("clock = '{time}'"));
        check(&site, &[], "date +%Y; curl -sS $S/then", &format!("{}\n/then got 0 bytes", &time[..4]));
    }
}

#[test]
#[ignore = "needs curl"]
fn curl_posts_a_form_with_a_password() {
    let site = echoing();
    let command =
        "head -c 1100000 /dev/zero > f; curl -si -u ada:pass-word-1 -F file=@f $S/upload; curl -sI $S/head";
    check(&site, &[], command, "/upload got 1100");
    assert!(!site.project.read("recordings/r.cast").contains("pass-word-1"));
}

#[test]
#[ignore = "needs Python with requests"]
fn python_asks_with_urllib_and_with_requests() {
    let site = echoing();
    let program = "
import os, requests, ssl, urllib.request
strict = ssl.create_default_context()
strict.verify_flags |= ssl.VERIFY_X509_STRICT
print(urllib.request.urlopen(os.environ['S'] + '/urllib', context=strict).read().decode(), end='')
with requests.Session() as session:
    for n in (1, 22):
        print(session.post(os.environ['S'] + '/requests', json=n).text, end='')";
    let python =
        Ran::of(std::process::Command::new("python3").args(["-c", "import sys; print(sys.executable)"]));
    let command = format!("{} -c \"{program}\"", python.stdout.trim());
    check(&site, &[], &command, "/urllib got 0 bytes\n/requests got 1 bytes\n/requests got 2 bytes");
}

/// Go uses no proxy for loopback, so it reaches the server by a name that only the user's proxy knows.
#[test]
#[ignore = "needs Go"]
fn a_go_program_gets_a_page() {
    let site = echoing();
    site.project.write("get.go", include_str!("../programs/get.go"));
    let mut build = std::process::Command::new("go");
    Ran::of(
        build.args(["build", "-o", "get", "get.go"]).env("CGO_ENABLED", "0").current_dir(&site.project.root),
    )
    .succeeds();
    let command = format!("'{}' https://api.test/go", site.project.path("get").display());
    check(&site, &[("HTTPS_PROXY", &site.server.url("http"))], &command, "/go got 0 bytes");
}
