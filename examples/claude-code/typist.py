"""typist.py STEPS COMMAND...: runs the command in a tmux of its own, and types the steps as a person would."""

import random
import re
import shlex
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

PATIENCE_SECONDS = 600
# An answer is over once the screen has stood for so long.
READING_SECONDS = 2


def wait_until(has_come: Callable[[], object]) -> None:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not has_come():
        if time.monotonic() > deadline:
            raise TimeoutError
        time.sleep(0.1)


class Window:
    def __init__(self, folder: Path, command: list[str]) -> None:
        self.folder = folder
        options = ["set", "-g", "default-terminal", "xterm-256color", ";", "set", "-g", "status", "off", ";"]
        script = '"$@" 2> "$0/notices"; echo $? > "$0/status"; exec cat'
        self.tmux(*options, "new-session", "-d", "-x", "100", "-y", "40", "sh", "-c", script, str(folder), *command)

    def tmux(self, *arguments: str) -> str:
        tmux = ["tmux", "-u", "-f", "/dev/null", "-S", str(self.folder / "socket")]
        return subprocess.run([*tmux, *arguments], capture_output=True, text=True, check=True).stdout

    def screen(self) -> str:
        return self.tmux("capture-pane", "-p")

    def stands_with(self, regex: str) -> bool:
        before = self.screen()
        time.sleep(READING_SECONDS)
        return before == self.screen() and re.search(regex, before) is not None

    def follow(self, step: str, *words: str) -> None:
        if step in ("line", "key"):
            for key in [*" ".join(words), "Enter"] if step == "line" else words:
                time.sleep(random.uniform(0.07, 0.2))
                self.tmux("send-keys", "--", key)
        elif step == "wait":
            time.sleep(float(words[0].removesuffix("s")))
        elif step == "wait-for":
            wait_until(lambda: re.search(words[0], self.screen()))
        elif step == "wait-output":
            wait_until(lambda: self.stands_with(words[0]))
        elif step == "resize":
            cols, rows = words[0].split("x")
            self.tmux("resize-window", "-x", cols, "-y", rows)
        elif step == "wait-exit":
            wait_until(lambda: (self.folder / "status").exists())
        else:
            raise ValueError(f"the typist has no step {step}")


def main(steps: str, *command: str) -> int:
    with tempfile.TemporaryDirectory() as name:
        window = Window(Path(name), list(command))
        try:
            for line in Path(steps).read_text().splitlines():
                if words := shlex.split(line, comments=True):
                    window.follow(*words)
        except TimeoutError:
            print(window.screen())
            raise
        finally:
            window.tmux("kill-server")
            print(Path(name, "notices").read_text(), end="", flush=True)
        return int(Path(name, "status").read_text())


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
