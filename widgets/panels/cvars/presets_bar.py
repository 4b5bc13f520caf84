"""The two bars under the cvars: one for presets and saving, and one that offers a replay from the start."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import (
    QDialog,
    QDialogButtonBox,
    QFileDialog,
    QInputDialog,
    QMenu,
    QSizePolicy,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from framescope.engine.target.protocol import Reply, Status, Target
from framescope.engine.target.queries import CvarView

from ...common.controls import label, menu_text, row, tool_button, tooltip, with_system_keys
from ...common.panel import Panel


class RestartBar(QWidget):
    """Says which edits have not reached all of the game, and offers to replay it with them from the start."""

    def __init__(self, target: Target, report: Callable[[Reply], None]) -> None:
        super().__init__()
        self._target = target
        self._report = report
        self.note = label(tone="warning")
        self.note.setWordWrap(True)
        self.note.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.restart = tool_button(
            "restart", "Replay the same input to here, with your values from the start", "Replay"
        )
        self.restart.clicked.connect(self._replay)
        layout = row(self.note, self.restart, margins=(8, 4, 6, 2))
        self.setLayout(layout)
        layout.setStretch(0, 1)
        self.hide()

    def present(self, views: list[CvarView]) -> None:
        """Show the restart notes of VIEWS."""
        names = [view.label if "@" in view.name else view.name.rpartition(".")[2] for view in views]
        notes = [f"{name} needs a replay: {view.restart_note}." for name, view in zip(names, views, strict=True)]
        text = f"{notes[0]} So do {len(notes) - 1} more." if len(notes) > 2 else " ".join(notes)
        if text != self.note.text():
            self.note.setText(text)
            self.note.setToolTip(tooltip(*notes[:20]))
            self.setVisible(bool(views))

    def _replay(self) -> None:
        self._target.send("applyFromStart", on_reply=self._report)


class PresetsBar(QWidget):
    """Loads and saves presets, and offers the ways to keep tuned values."""

    def __init__(self, target: Target, report: Callable[[Reply], None]) -> None:
        super().__init__()
        self.dialog: QDialog | None = None
        self._target = target
        self._report = report
        self._current_preset = ""
        self.presets = tool_button("", "Save, load and export presets", "Presets")
        self.menu = QMenu(self)
        self.menu.setStyleSheet("QMenu { menu-scrollable: 1; }")  # Or a long list would spread over several columns.
        self.menu.aboutToShow.connect(self._list_presets)
        self.presets.setMenu(self.menu)
        self.presets.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        self.flip = tool_button("", with_system_keys("Switch between the last two presets (Ctrl+B)"), "A/B")
        self.flip.clicked.connect(partial(self._send, ("flipPresets",)))
        self.write = tool_button("", "Put the values that you changed into the game's files", "Write to Source...")
        self.write.clicked.connect(self._ask_for_diff)
        self.setLayout(row(self.presets, self.flip, None, self.write, margins=(6, 3, 6, 0)))
        self._fill_menu([])

    def present(self, status: Status) -> None:
        """Update the bar from the status."""
        self._current_preset = status.presets[0] if status.presets else ""
        self.presets.setText(menu_text(f"Preset: {self._current_preset[:14]}") if self._current_preset else "Presets")
        self.flip.setEnabled(len(status.presets) == 2)

    def _send(self, words: tuple[str, ...], _checked: bool = False) -> None:
        self._target.send(*words, on_reply=self._report)

    def _list_presets(self) -> None:
        self._target.send("listPresets", on_reply=self._presets_arrived)

    def _presets_arrived(self, reply: Reply) -> None:
        self._report(reply)
        self._fill_menu([preset["name"] for preset in reply.result or ()])
        if self.menu.isVisible():
            self._place_menu()

    def _place_menu(self) -> None:
        """Have Qt fit the menu on the screen again, because it placed it before the presets arrived."""
        with QSignalBlocker(self.menu):  # Or the presets would be asked for again.
            self.menu.popup(self.presets.mapToGlobal(self.presets.rect().bottomLeft()))

    def _fill_menu(self, names: list[str]) -> None:
        self.menu.clear()
        for name in names:
            action = self.menu.addAction(menu_text(name))
            action.setCheckable(True)
            action.setChecked(name == self._current_preset)
            action.triggered.connect(partial(self._send, ("loadPreset", name)))
        self.menu.addSeparator()
        self.menu.addAction("Save Changes as Preset...").triggered.connect(self._ask_for_name)
        if self._current_preset:
            self.menu.addAction(menu_text(f"Delete {self._current_preset}")).triggered.connect(
                partial(self._send, ("deletePreset", self._current_preset))
            )
            self.menu.addAction(menu_text(f"Export {self._current_preset}...")).triggered.connect(
                partial(self._ask_for_file, ("exportPreset", self._current_preset))
            )
        self.menu.addAction("Export All as Config...").triggered.connect(partial(self._ask_for_file, ("writeConfig",)))

    def _ask_for_name(self) -> None:
        dialog = QInputDialog(self)
        dialog.setWindowTitle("Save Preset")
        dialog.setLabelText("Name (a preset with the same name is replaced)")
        dialog.textValueSelected.connect(lambda name: self._send(("savePreset", name)))
        self._open(dialog)

    def _ask_for_file(self, words: tuple[str, ...], _checked: bool = False) -> None:
        dialog = QFileDialog(self, "Export as Config", filter="Configs (*.cfg)")
        dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
        dialog.setDefaultSuffix("cfg")
        dialog.fileSelected.connect(lambda path: self._send((*words, path)))
        self._open(dialog)

    def _ask_for_diff(self) -> None:
        self._target.send("diffSource", on_reply=self._show_diff)

    def _show_diff(self, reply: Reply) -> None:
        self._report(reply)
        if not reply.ok:
            return
        from pygments.lexers.diff import DiffLexer  # Slow to import, and rarely needed.

        from ...common.code_view import CodeView

        dialog = QDialog(self)
        diff = CodeView(DiffLexer)
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
        dialog.setWindowTitle("Write to Source")
        panel = self.parentWidget()
        assert isinstance(panel, Panel)
        diff.hide_gutter()
        diff.set_theme(panel.theme)
        diff.show_text(reply.result)
        buttons.addButton("Write", QDialogButtonBox.ButtonRole.AcceptRole)
        buttons.accepted.connect(dialog.accept)
        buttons.rejected.connect(dialog.reject)
        dialog.accepted.connect(partial(self._send, ("writeSource",)))
        layout = QVBoxLayout(dialog)
        layout.addWidget(diff)
        layout.addWidget(buttons)
        dialog.resize(760, 420)
        self._open(dialog)

    def _open(self, dialog: QDialog) -> None:
        self.dialog = dialog
        dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        dialog.open()
