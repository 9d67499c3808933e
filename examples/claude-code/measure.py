"""Measures how well sessions of agents replay. docs/benchmarks.md has the figures.

It installs the agents from npm (2 GB), and runs them only in a network namespace that has nothing but loopback,
with an emptied environment, a throwaway HOME and fake keys. It needs Linux, tuirec, tmux, npm, openssl, unshare and ip.
"""

import argparse
import json
import shutil
import socket
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any, NamedTuple

import mock_model

HERE = Path(__file__).resolve().parent


class Agent(NamedTuple):
    package: str
    program: str
    key: str
    arguments: tuple[str, ...] = ()
    steps: str = "two-turns.steps"


CLAUDE = "@anthropic-ai/claude-code-linux-*/claude"
AGENTS = {
    "claude-code": Agent(
        "@anthropic-ai/claude-code@2.1.321",
        CLAUDE,
        "ANTHROPIC_API_KEY",
        ("--permission-mode", "default"),
        "long-session.steps",
    ),
    "codex": Agent("@openai/codex@0.177.4", "@openai/codex-linux-*/vendor/*/bin/codex", "OPENAI_API_KEY"),
    "gemini": Agent("@google/gemini-cli@0.72.0", ".bin/gemini", "GEMINI_API_KEY", ("--yolo",)),
    "opencode": Agent("opencode-ai@1.19.5", "opencode-linux-*/bin/opencode", "ANTHROPIC_API_KEY"),
}
NEWER_CLAUDE = Agent("@anthropic-ai/claude-code@2.1.358", CLAUDE, "ANTHROPIC_API_KEY")
# Each stands for an upgrade that breaks a part of the set-up: a file, and what takes the place of a text in it.
FAULTS = {
    "CLAUDE.md is not sent": ("CLAUDE.md", "Keep notes short.", ""),
    "a hook does not run": (".claude/settings.json", '"hooks": {', '"disableAllHooks": true, "hooks": {'),
    "a skill is missing": (".claude/skills/tidy/SKILL.md", "name: tidy", "name: tidy\ndisable-model-invocation: true"),
    "an MCP server has other arguments": (".mcp.json", "ORIGINAL", "OTHER"),
}


def folder_of(agent: Agent, versions: Path) -> Path:
    return versions / agent.package.split("/")[-1].replace("@", "-")


def program_of(agent: Agent, versions: Path) -> Path | None:
    return min(folder_of(agent, versions).glob(f"node_modules/{agent.program}"), default=None)


def install(agent: Agent, versions: Path) -> None:
    if not program_of(agent, versions):
        npm = ["npm", "install", "--silent", "--ignore-scripts"]
        subprocess.run([*npm, "--prefix", folder_of(agent, versions), agent.package], check=True)


def record(name: str, agent: Agent, versions: Path) -> None:
    flags = f"--preset {name} --http --fixture project --secret {agent.key}"
    typist = [sys.executable, str(HERE / "typist.py"), str(HERE / agent.steps)]
    command = [*typist, "tuirec", "record", name, *flags.split()]
    if mock_model.serve([*command, "--", str(program_of(agent, versions)), *agent.arguments]) != 0:
        sys.exit(f"{name} was not recorded")


def replay(name: str, *flags: str) -> dict[str, Any]:
    ran = subprocess.run(["tuirec", "replay", name, "--json", *flags], stdout=subprocess.PIPE, check=False)
    with open("replays.jsonl", "ab") as log:
        log.write(ran.stdout)
    result: dict[str, Any] = json.loads(ran.stdout)["results"][0]
    return result


def repeat(name: str, runs: int) -> None:
    results = [replay(name) for _ in range(runs)]
    print(
        f"{name}: {sum(result['verdict'] == 'same' for result in results)} of {runs} same, "
        f"{sum(result['retried'] for result in results)} retried; "
        f"median {statistics.median(result['elapsed_ms'] for result in results):.0f} ms, "
        f"recorded {results[0]['recorded_ms']} ms",
        flush=True,
    )


def upgrade(what: str, versions: Path) -> None:
    newer = ["--bin", str(program_of(NEWER_CLAUDE, versions))]
    result = replay("claude-code", *newer, "--no-retry", "--only", "context,file,probe,assertion,exit")
    messages = [difference["message"] for difference in result["differences"]]
    print(f"{what}: {result['verdict']}, {len(result['notices'])} notices, {messages}", flush=True)


def measure(names: list[str], versions: Path, runs: int) -> None:
    for name in names:
        record(name, AGENTS[name], versions)
        repeat(name, runs)
    if "claude-code" in names:
        upgrade("a harmless upgrade", versions)
        for what, (file, old, new) in FAULTS.items():
            path = Path("project", file)
            original = path.read_text()
            path.write_text(original.replace(old, new))
            upgrade(what, versions)
            path.write_text(original)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--agent", action="append", choices=AGENTS, help="only this one (repeatable)")
    parser.add_argument("--runs", type=int, default=20)
    parser.add_argument("--versions", type=Path, default=HERE / ".versions", help="where the agents are installed")
    parser.add_argument("--keep", type=Path, help="a new folder that keeps the recordings and the results")
    parser.add_argument("--isolated", action="store_true", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    names, versions = arguments.agent or list(AGENTS), arguments.versions.resolve()
    if arguments.isolated:
        if [name for _, name in socket.if_nameindex()] != ["lo"]:
            sys.exit("this network has more than loopback")
        subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
        measure(names, versions, arguments.runs)
        return
    for agent in [AGENTS[name] for name in names] + [NEWER_CLAUDE] * ("claude-code" in names):
        install(agent, versions)
    tuirec = Path(shutil.which("tuirec") or sys.exit("tuirec is not on PATH"))
    with tempfile.TemporaryDirectory() as home:
        project = arguments.keep or Path(home, "measure")
        for part in ("project", "long-session"):
            shutil.copytree(HERE / part, project / "project", dirs_exist_ok=True)
        (project / "tuirec.toml").write_text("[audit]\nenabled = false\n")
        unshare = ["unshare", "--net", "--map-current-user", "--keep-caps"]
        isolated = [*unshare, sys.executable, "-B", str(HERE / "measure.py")]
        flags = ["--isolated", "--runs", str(arguments.runs), "--versions", str(versions)]
        flags += [f"--agent={name}" for name in names]
        env = {"PATH": f"{tuirec.parent}:/usr/bin:/bin:/usr/sbin:/sbin", "HOME": home, "LANG": "C.UTF-8"}
        sys.exit(subprocess.run(isolated + flags, cwd=project, env=env, check=False).returncode)


if __name__ == "__main__":
    main()
