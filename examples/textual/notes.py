"""A Textual app that tells tuirec what its screen does not: the focus, the selection and the widget tree."""

import json
import os
from pathlib import Path

from textual.app import App, ComposeResult
from textual.containers import Horizontal
from textual.widget import Widget
from textual.widgets import Input, OptionList


def tree(widget: Widget) -> dict[str, object]:
    return {"type": type(widget).__name__, "id": widget.id, "children": [tree(child) for child in widget.children]}


class Notes(App[None]):
    AUTO_FOCUS = "#editor"
    CSS = "#sidebar { width: 20; } #editor { width: 1fr; }"

    def compose(self) -> ComposeResult:
        with Horizontal():
            yield OptionList("shopping", "ideas", id="sidebar")
            editor = Input(id="editor")
            editor.cursor_blink = False
            yield editor

    def post_display_hook(self) -> None:
        """Textual calls this after each redraw."""
        path = os.environ.get("TUIREC_STATE")
        if path and self.is_running and self.query("#editor"):
            Path(path).write_text(json.dumps(self.state()))

    def state(self) -> dict[str, object]:
        return {
            "focus": self.focused.id if self.focused else None,
            "note": self.query_one(OptionList).highlighted,
            "text": self.query_one(Input).value,
            "selection": list(self.query_one(Input).selection),
            "widgets": tree(self.screen),
        }


if __name__ == "__main__":
    Notes().run()
