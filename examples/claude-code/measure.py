"""Measures how well sessions of Claude Code replay. docs/claude-code.md has the figures.

It installs three versions from npm (1 GB), and runs them only in a network namespace that has nothing but loopback,
with an emptied environment, a throwaway HOME and a fake key. It needs Linux, tuirec, npm, unshare and ip.
"""

import argparse
import json
import shutil
import socket
import statistics
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path
from typing import Any

import mock_model

HERE = Path(__file__).resolve().parent
OLD, RECENT, NEWER = "2.1.118", "2.1.321", "2.1.358"


def binary(versions: Path, version: str) -> Path | None:
    return next(versions.glob(f"{version}/node_modules/@anthropic-ai/claude-code-linux-*/claude"), None)


def install(versions: Path, version: str) -> None:
    if not binary(versions, version):
        package = f"@anthropic-ai/claude-code@{version}"
        install = ["npm", "install", "--silent", "--ignore-scripts"]
        subprocess.run([*install, "--prefix", versions / version, package], check=True)


def record(name: str, claude: str) -> None:
    flags = "--preset claude-code --http --fixture project --secret ANTHROPIC_API_KEY --size 100x40"
    command = ["tuirec", "record", name, *flags.split(), "--script", str(HERE / "two-turns.steps")]
    if mock_model.serve([*command, "--", claude, "--permission-mode", "default"]) != 0:
        sys.exit(f"{name} was not recorded")


def replay(name: str, *flags: str) -> dict[str, Any]:
    ran = subprocess.run(["tuirec", "replay", name, "--json", *flags], stdout=subprocess.PIPE, check=False)
    with open("replays.jsonl", "ab") as log:
        log.write(ran.stdout)
    result: dict[str, Any] = json.loads(ran.stdout)["results"][0]
    return result


def tell(what: str, result: dict[str, Any]) -> None:
    kinds = Counter(difference["kind"] for difference in result["differences"])
    print(f"{what}: {result['verdict']}, stopped: {result['stopped']}, differences: {dict(kinds)}", flush=True)


def measure(versions: Path, runs: int) -> None:
    for version in (OLD, RECENT):
        record(f"v{version.replace('.', '-')}", str(binary(versions, version)))
    for version in (OLD, RECENT):
        results = [replay(f"v{version.replace('.', '-')}") for _ in range(runs)]
        same = [result for result in results if result["verdict"] == "same"]
        print(
            f"{version}: {len(same)} of {runs} same, {sum(result['retried'] for result in results)} retried; "
            f"at least {min(result['checked'] for result in results)} of {results[0]['steps']} steps checked; "
            f"median {statistics.median(result['elapsed_ms'] for result in results):.0f} ms, "
            f"recorded {results[0]['recorded_ms']} ms",
            flush=True,
        )
    name = f"v{RECENT.replace('.', '-')}"
    newer = ["--bin", str(binary(versions, NEWER))]
    events = [json.loads(line) for line in Path("recordings", f"{name}.cast").read_text().splitlines()[1:]]
    files = [path for _, code, data in events if code == "l" for path in json.loads(data)]
    tell(f"{RECENT} on {NEWER}, which must write {files}", replay(name, *newer, "--html", "newer.html"))
    for file, old, new in [("CLAUDE.md", "short", "long"), (".claude/settings.json", "Friday", "Monday")]:
        path = Path("project", file)
        original = path.read_text()
        path.write_text(original.replace(old, new))
        result = replay(name)
        path.write_text(original)
        tell(f"{file} changed; the diff {'shows' if new in json.dumps(result['differences']) else 'LACKS'} it", result)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--runs", type=int, default=20)
    parser.add_argument("--versions", type=Path, default=HERE / ".versions", help="where the versions are installed")
    parser.add_argument("--keep", type=Path, help="a new folder that keeps the recordings and the results")
    parser.add_argument("--isolated", action="store_true", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    versions = arguments.versions.resolve()
    if arguments.isolated:
        if [name for _, name in socket.if_nameindex()] != ["lo"]:
            sys.exit("this network has more than loopback")
        subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
        measure(versions, arguments.runs)
        return
    for version in (OLD, RECENT, NEWER):
        install(versions, version)
    tuirec = Path(shutil.which("tuirec") or sys.exit("tuirec is not on PATH"))
    with tempfile.TemporaryDirectory() as home:
        project = arguments.keep or Path(home, "measure")
        shutil.copytree(HERE / "project", project / "project")
        (project / "tuirec.toml").write_text("[audit]\nenabled = false\n")
        unshare = ["unshare", "--net", "--map-current-user", "--keep-caps"]
        isolated = [*unshare, sys.executable, "-B", str(HERE / "measure.py")]
        flags = ["--isolated", "--runs", str(arguments.runs), "--versions", str(versions)]
        env = {"PATH": f"{tuirec.parent}:/usr/bin:/bin:/usr/sbin:/sbin", "HOME": home, "LANG": "C.UTF-8"}
        sys.exit(subprocess.run(isolated + flags, cwd=project, env=env, check=False).returncode)


if __name__ == "__main__":
    main()
