//! `--http` with real clients, against TLS servers on loopback.

use std::io::{BufRead, BufReader, Read};
use std::process::Stdio;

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

#[test]
#[ignore = "needs curl"]
fn curl_and_its_server_see_each_other_as_they_are() {
    let mut squeezed = Vec::new();
    let encoder = flate2::GzBuilder::new().filename("a name that no other encoder would write");
    encoder.read(&b"squeezed"[..], flate2::Compression::best()).read_to_end(&mut squeezed).unwrap();
    let site = Site::of(Server::start(move |asked, reply| {
        match &*asked.path {
        "/gzip" => reply.whole(200, "Content-Encoding: gzip\r\n", &squeezed),
        "/unended" => {
            reply.0.write_all(b"HTTP/1.1 200 OK\r\n\r\nto the end\n")?;
            reply.0.flush()?;
            Err(std::io::ErrorKind::Other.into())
        }
        _ => reply.0.write_all(
            b"HTTP/1.1 200 Quite Fine\r\nX-Name: caf\xe9 caf\xc3\xa9\r\nTrailer: X-Sum\r\nTransfer-Encoding: chunked\r\n\r\n\
              3\r\nok\n\r\n0\r\nX-Sum: 7\r\n\r\n",
        ),
    }
    }));
    let command = "curl -sS -D head -H 'accept-encoding: gzip' -H 'x-MiXed: 1' \"$S/?q=size>5\"; \
                   sed -n '/Fine/,$p' head | cat -v; curl -sS $S/gzip | cksum; curl -sS $S/unended";
    site.project.write("direct/.gitkeep", "");
    let mut direct = site.project.command("sh");
    direct.args(["-c", command]).current_dir(site.project.path("direct"));
    direct.env("S", site.server.url("https")).env("CURL_CA_BUNDLE", site.project.home.join("ca.pem"));
    let direct = Ran::of(&mut direct).stdout;
    assert!(
        direct.contains("Quite Fine") && direct.contains("X-Sum: 7") && direct.contains("cafM-i"),
        "{direct}"
    );
    check(&site, &[], &format!("{command}; rm head"), direct.trim());
    let asked = site.server.asked();
    assert_eq!(asked[0].head, asked[3].head);
}

#[test]
#[ignore = "needs curl"]
fn a_direct_connection_still_trusts_the_users_certificates() {
    let site = echoing();
    let (server, direct) = (site.server.url("https"), "--env=NO_PROXY=127.0.0.1");
    let run = ["run", "--http", direct, "--exec", "wait-exit 0; expect '/ got 0'", "--", "sh", "-c"];
    let command = format!("! curl -sv {server}/ 2>&1 | grep CONNECT && curl -sS {server}/");
    site.tuirec(&[], &[&run[..], &[&command]].concat()).succeeds();
}

#[test]
#[ignore = "needs curl and Python"]
#[cfg(target_os = "linux")]
fn a_programs_own_server_runs_for_real() {
    let site = echoing();
    let port = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
    site.project.write("fixture/page", "a good page\n");
    let command = format!(
        "(sleep 0.3; exec python3 -m http.server -b 127.0.0.1 {port} > /dev/null 2>&1) & \
         until curl -s http://127.0.0.1:{port}/page; do sleep 0.1; done; curl -s $S/outside; kill $!"
    );
    check(&site, &[], &command, "a good page\n/outside got 0 bytes");
    site.project.write("fixture/page", "a broken page\n");
    site.replay(&["--diff"]).exits(1).prints("a broken page");
}

#[test]
#[ignore = "needs curl and Node"]
fn a_server_that_speaks_only_http2_is_reached() {
    let site = echoing();
    let made = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap();
    std::fs::write(site.project.home.join("ca.pem"), made.cert.pem()).unwrap();
    let program = "const [cert, key] = process.argv.slice(1).map(text => text.trim());
        const server = require('http2').createSecureServer({cert, key}, (q, a) => a.end(`HTTP/${q.httpVersion} ${q.url}`));
        server.listen(0, '127.0.0.1', () => console.log(`${server.address().port}`));
        process.stdin.resume().on('end', () => process.exit())";
    let mut node = std::process::Command::new("node");
    node.args([
        "-e",
        program,
        &format!(" {}", made.cert.pem()),
        &format!(" {}", made.signing_key.serialize_pem()),
    ]);
    let mut node = node.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let port = BufReader::new(node.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    check(&site, &[], &format!("curl -sS https://127.0.0.1:{port}/a?b"), "HTTP/2.0 /a?b");
    drop(node.stdin.take());
    node.wait().unwrap();
}

#[test]
#[cfg(not(tuirec_fallback))]
#[ignore = "needs Linux, curl, and root, to be two other users"]
fn the_proxy_serves_no_other_user() {
    use std::os::unix::process::CommandExt;

    const OWNER: u32 = 54_321;
    let server = Server::start(|_, reply| reply.whole(200, "", "private"));
    let scratch = crate::support::Scratch::without_git();
    scratch.write("tuirec.toml", "[audit]\nenabled = false\n");
    scratch.write("app", "echo $http_proxy > address; until [ -e done ]; do sleep 0.01; done");
    scratch
        .sh(&format!(r#"chmod 755 .. && cp "$(command -v tuirec)" .. && chown -R {OWNER} . ~"#))
        .succeeds();
    let as_user =
        |user: u32, line: &str| Ran::of(scratch.command("sh").uid(user).gid(user).args(["-c", line]));
    std::thread::scope(|scope| {
        scope.spawn(|| as_user(OWNER, "../tuirec record r --http -- sh app < /dev/null"));
        let has_address = || std::fs::read(scratch.path("address")).is_ok_and(|text| text.ends_with(b"\n"));
        crate::support::wait_until("the proxy listens", has_address);
        let ask =
            format!("curl -s --noproxy '' -x {} {}", scratch.read("address").trim(), server.url("http"));
        let answers = [OWNER, OWNER + 1].map(|user| as_user(user, &ask).stdout);
        scratch.write("done", "");
        assert_eq!(answers, ["private", ""]);
    });
}
