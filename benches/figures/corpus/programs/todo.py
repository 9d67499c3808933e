#!/usr/bin/env python3
"""A to-do list, with Textual's defaults: a cursor that blinks, a toast and the command palette."""

from pathlib import Path

from textual.app import App, ComposeResult
from textual.widgets import Footer, Header, Input, OptionList


class Todo(App[None]):
    def compose(self) -> ComposeResult:
        yield Header()
        yield Input(placeholder="What next?")
        yield OptionList("Water the plants", "Fix the bike")
        yield Footer()

    def on_input_submitted(self, event: Input.Submitted) -> None:
        self.query_one(OptionList).add_option(event.value)
        self.notify(f"Added {event.value}", timeout=2)
        event.input.clear()


if __name__ == "__main__":
    Todo(css_path=Path("todo.tcss").resolve()).run()
