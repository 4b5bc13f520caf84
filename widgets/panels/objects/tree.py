"""A game's objects as a tree. A refresh changes only the rows that differ, so selection and expansion stay."""

from collections.abc import Iterator
from functools import partial

from PySide6.QtCore import QAbstractItemModel, QModelIndex, QPersistentModelIndex, Qt, Signal
from PySide6.QtGui import QAction, QBrush, QColor, QIcon, QPixmap
from PySide6.QtWidgets import QApplication, QLineEdit, QStyledItemDelegate, QTreeWidget, QTreeWidgetItem, QWidget
from shiboken6 import isValid

from framescope.engine.debugger.queries import ObjectPage, ObjectRow, ObjectRows, RowsQuery, TreeNode
from framescope.engine.target.protocol import Reply, Status, Target

from ...common.controls import tooltip
from ...common.query_client import CommandSender, QueryClient
from ...common.theme import DARK
from ...viewport.pointer import as_pixmap

NAME, VALUE = range(2)
_MAX_EXPANDED = 400

Key = tuple[str, ...]
_Index = QModelIndex | QPersistentModelIndex

_NO_ROW = ObjectRow(name="", path="", type="", text="")
_UNEVALUATED_PROPERTY = "a property: double-click to run it"


def picture_of(row: ObjectRow) -> QPixmap:
    """Return the row's picture, a swatch of its colour, or else a null pixmap."""
    if row.picture is not None:
        return as_pixmap(row.picture)
    if not row.color:
        return QPixmap()
    swatch = QPixmap(12, 12)
    swatch.fill(QColor(*row.color[:3]))
    return swatch


def _name_of(row: ObjectRow) -> str:
    """Return the text of the Name column. A label replaces a serial number, and follows an index."""
    if not row.label or row.name.isidentifier():
        return row.name
    if row.name == row.path:
        return row.label
    return row.label if row.path.startswith("_object(") else f"{row.name} {row.label}"


class Item(QTreeWidgetItem):
    """One row of the tree. Its key is the path of row keys from the top."""

    def __init__(self, key: Key) -> None:
        super().__init__()
        self.key = key
        self.row = _NO_ROW
        self.children_by_key: dict[str, Item] = {}


class _ValueDelegate(QStyledItemDelegate):
    """Edits a value in place, and sends it with `poke`."""

    def __init__(self, tree: "ObjectTree") -> None:
        super().__init__(tree)
        self._tree = tree

    def createEditor(self, parent: QWidget, option: object, index: _Index) -> QWidget:
        item = self._tree.itemFromIndex(index)
        if index.column() != VALUE or not isinstance(item, Item):
            return None  # type: ignore[return-value]
        editor = QLineEdit(item.row.literal or "", parent)
        editor.setProperty("path", item.row.path)
        editor.selectAll()
        return editor

    def setEditorData(self, editor: QWidget, index: _Index) -> None:
        """Do nothing. Qt calls this whenever the row changes, which would erase what is being typed."""

    def setModelData(self, editor: QWidget, model: QAbstractItemModel, index: _Index) -> None:
        assert isinstance(editor, QLineEdit)
        if editor.isModified() and editor.hasFocus():  # A click elsewhere abandons it.
            editor.setModified(False)
            self._tree.run("poke", editor.property("path"), editor.text())


class ObjectTree(QTreeWidget):
    """Shows the game's objects, and fetches the children of expanded rows only."""

    panel_requested = Signal(str, str)  # as a `Panel`'s
    replied = Signal(Reply)

    def __init__(self, target: Target, marks_changes: bool) -> None:
        super().__init__()
        self.theme = DARK
        self.top: str | None = ""  # the path whose contents are the top rows; "" for the game's roots
        self.pinned: list[str] = []  # the paths of the objects that are shown above those rows
        self._target = target
        self._marks_changes = marks_changes
        self.queries = QueryClient(self, target, self._rows_arrived, self._rows_failed)
        self._marker = CommandSender(target)
        self._revision = -1
        self._frame = -1
        self._is_running = False  # While the game runs, only the visible rows are updated.
        self._top_items: dict[str, Item] = {}
        self._expanded_keys: set[Key] = set()
        self._queried_keys: list[Key] = []
        self._has_expanded_first_row = False
        self._property_values: dict[str, str] = {}
        self.setHeaderLabels(["Name", "Value"])
        self.setUniformRowHeights(True)
        self.setIndentation(12)
        self.setColumnWidth(NAME, 135)
        self.setItemDelegate(_ValueDelegate(self))
        self.setEditTriggers(QTreeWidget.EditTrigger.NoEditTriggers)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
        self.itemExpanded.connect(self._expanded)
        self.itemCollapsed.connect(self._collapsed)
        self.itemActivated.connect(self._activate)
        self.commands = {
            "watch": "Watch",
            "trail": "Trail",
            "whoChanged": "Who Changed This?",
            "lastChange": "Last Change",
            "breakOnChange": "Break When It Changes",
            "repr": "Show Its repr",
            "copy": "Copy Path",
        }
        for name, title in self.commands.items():
            action = QAction(title, self)
            self.addAction(action)
            action.triggered.connect(partial(self.act, name))

    @property
    def current_row(self) -> ObjectRow:
        item = self.currentItem()
        return item.row if isinstance(item, Item) else _NO_ROW

    def refresh(self, status: Status) -> None:
        """Update the rows for the game's new status."""
        if status.frame != self._frame:
            self._frame = status.frame
            self._property_values = {}
        self._revision = status.revision
        self._is_running = status.state == "running"
        self.ask()

    def ask(self) -> None:
        """Query the rows that are expanded or pinned."""
        shown = [
            item
            for item in self._expanded_items(self._top_items)
            if not self._is_running or self._has_visible_children(item)
        ]
        del shown[_MAX_EXPANDED:]
        self._queried_keys = [item.key for item in shown]
        nodes = [TreeNode(item.row.path, *(item.row.items or ())) for item in shown]
        if self._marks_changes:
            # The command expires after some frames, so it is sent again whenever the frame changes.
            self._marker.send("markChanges", *map(_as_path, nodes), revision=self._frame)
        if self.top is not None:
            nodes.append(TreeNode(self.top))
        self.queries.ask(RowsQuery(tuple(nodes), tuple(self.pinned)), (self._revision, self._queried_keys))

    def pin(self, paths: list[str], is_open: bool = False) -> None:
        """Show the objects at PATHS at the top of the tree."""
        self.pinned = paths
        if is_open:
            self._expanded_keys |= {(f"={path}",) for path in paths}
        self.ask()

    def repaint_rows(self) -> None:
        """Show every row again, as after a change of theme."""
        for item in self._all_items(self._top_items):
            self._show(item, item.row)

    def run(self, *words: str) -> None:
        """Send a command, and emit `replied` with its reply."""
        self._target.send(*words, on_reply=self._emit_reply)

    def act(self, name: str, *_: object) -> None:
        """Apply one of `commands` to the current row."""
        path = self.current_row.path
        if not path:
            return
        if name == "copy":
            QApplication.clipboard().setText(path)
        elif name == "whoChanged":
            self.panel_requested.emit("why", path)
        elif name == "repr":
            self.run("eval", f"repr({path})")
        else:
            self.run(name, path)

    def _emit_reply(self, reply: Reply) -> None:
        if isValid(self):
            self.replied.emit(reply)

    def _expanded_items(self, items: dict[str, Item]) -> Iterator[Item]:
        for item in items.values():
            if item.key in self._expanded_keys and item.row.has_children:
                yield item
                yield from self._expanded_items(item.children_by_key)

    def _has_visible_children(self, item: Item) -> bool:
        """Return whether any of ITEM's children are visible, or it has none yet."""
        last = item.child(item.childCount() - 1)
        if last is None:
            return True
        return self.visualItemRect(item).top() < self.viewport().height() and self.visualItemRect(last).bottom() > 0

    def _all_items(self, items: dict[str, Item]) -> Iterator[Item]:
        for item in items.values():
            yield item
            yield from self._all_items(item.children_by_key)

    def _rows_failed(self, error: str) -> None:
        pages = tuple(ObjectPage(error=error) for _ in range(len(self._queried_keys) + 1))
        self._rows_arrived(ObjectRows(pages, ()))

    def _rows_arrived(self, result: ObjectRows) -> None:
        pages = result.pages
        tops = {f"={row.path}": row for row in result.rows}
        if self.top is not None:
            tops |= _by_key(pages[-1])
        if not self._has_expanded_first_row and self.top == "" and pages[-1].rows:
            self._has_expanded_first_row = True
            first_key = next(iter(_by_key(pages[-1])))
            self._expanded_keys.add((first_key,))
        self._fill(self.invisibleRootItem(), self._top_items, (), tops)
        for key, page in zip(self._queried_keys, pages, strict=False):
            if (item := self._item_at(key)) is not None:
                self._fill(item, item.children_by_key, key, _by_key(page))
        self.ask()  # A row that was expanded before may have come back, and needs its children.

    def _item_at(self, key: Key) -> Item | None:
        item = None
        items = self._top_items
        for part in key:
            item = items.get(part)
            if item is None:
                return None
            items = item.children_by_key
        return item

    def _fill(self, parent: QTreeWidgetItem, items: dict[str, Item], key: Key, rows: dict[str, ObjectRow]) -> None:
        if list(items) != list(rows):
            for name in items.keys() - rows.keys():
                parent.removeChild(items[name])
            updated = {name: items.get(name) or Item((*key, name)) for name in rows}
            for place, (name, item) in enumerate(updated.items()):
                if name not in items:
                    parent.insertChild(min(place, parent.childCount()), item)
            items.clear()
            items.update(updated)
        for name, row in rows.items():
            item = items[name]
            if item.row != row or row.type == "property":
                self._show(item, row)

    def _show(self, item: Item, row: ObjectRow) -> None:
        old = item.row
        item.row = row
        theme = self.theme
        is_property = row.type == "property"
        text = self._property_values.get(row.path, _UNEVALUATED_PROPERTY) if is_property else row.text
        item.setText(NAME, _name_of(row))
        item.setText(VALUE, text)
        if old is _NO_ROW and not text:
            item.setFirstColumnSpanned(True)
        for column in (NAME, VALUE):
            item.setToolTip(column, tooltip(row.path, row.type, text))
        is_dim = is_property or not row.path or text.startswith("<")
        color = theme.dim if is_dim else theme.text
        item.setForeground(VALUE, QColor(theme.warning if row.changed else color))
        tint = QColor(theme.warning)
        tint.setAlpha(36)
        item.setBackground(VALUE, tint if row.changed else QBrush())
        if (old.picture, old.color) != (row.picture, row.color):
            item.setIcon(VALUE, QIcon(picture_of(row)))
        if (old.literal is None, old.has_children) != (row.literal is None, row.has_children):
            policies = QTreeWidgetItem.ChildIndicatorPolicy
            editable = Qt.ItemFlag.ItemIsEditable
            item.setFlags(item.flags() | editable if row.literal is not None else item.flags() & ~editable)
            item.setChildIndicatorPolicy(policies.ShowIndicator if row.has_children else policies.DontShowIndicator)
            if row.has_children and item.key in self._expanded_keys:
                self.blockSignals(True)
                item.setExpanded(True)
                self.blockSignals(False)

    def _expanded(self, item: Item) -> None:
        self._expanded_keys.add(item.key)
        self.ask()

    def _collapsed(self, item: Item) -> None:
        self._expanded_keys.discard(item.key)
        self.ask()

    def _activate(self, item: Item, column: int) -> None:
        row = item.row
        if row.type == "property":
            self._target.send("eval", row.path, on_reply=partial(self._property_ran, row.path))
        elif row.literal is not None and (column == VALUE or not row.has_children):
            self.editItem(item, VALUE)

    def _property_ran(self, path: str, reply: Reply) -> None:
        self._property_values[path] = (reply.error or reply.text)[:200]
        if isValid(self):
            self.repaint_rows()


def _by_key(page: ObjectPage) -> dict[str, ObjectRow]:
    """Key the rows by path, so that each keeps its state as others come and go. An error becomes the only row."""
    if page.error:
        return {"": _NO_ROW._replace(text=page.error)}
    return {row.path + row.name if row.items else row.path: row for row in page.rows}


def _as_path(node: TreeNode) -> str:
    return node.path if node.stop is None else f"{node.path}[{node.start}:{node.stop}]"
