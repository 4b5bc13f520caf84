"""Applies the edited statements in the body of a module or class, where that is safe while the game runs."""

from __future__ import annotations

import ast
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from .changes import MISSING, ancestors, members
from .constants import add_member, assign_new, reassign
from .definitions import gains_post_init, has_other_fields, heading_of, why_decorator_persists
from .imports import imported_namespaces, imports_name, update_imported_copies
from .namespaces import Namespace, names_read
from .pairing import pair
from .purity import is_data, is_pure
from .report import ReloadReport, reporting_errors_at
from .scopes import LexicalScope, decorators_of
from .stale_frames import TOP_LEVEL_RUNNING, first_difference
from .statements import BLOCKS, DEFINITIONS, IMPORTS, Statement, statements_of
from .swapping import CodeSwap
from .versions import Version

_RAN_ONCE = "this ran once, at the start"


class Body:
    """Compares the old and new body of one module or class, and applies the differences to its live namespace."""

    def __init__(
        self,
        namespace: Namespace,
        old: LexicalScope,
        new: LexicalScope,
        swap: CodeSwap,
        report: ReloadReport,
        visit: Callable[[dict[str, Any]], None],
        at_line: int = 0,
    ) -> None:
        """VISIT reloads a module that this one imports.

        AT_LINE is the line that the module's top level is running, in its first version, or 0 if it has finished.
        """
        self._namespace = namespace
        self._scope = new
        self._swap = swap
        self._report = report
        self._visit = visit
        self._old_statements = list(statements_of(old.node.body, swap.before))
        if old is new:
            self._new_statements = self._old_statements
            self._pairs = {statement: statement for statement in self._old_statements}
        else:
            self._new_statements = list(statements_of(new.node.body, swap.after))
            self._pairs = pair(self._old_statements, self._new_statements, lambda _: True)
        self._reached: dict[Version, int] = {}  # the line that the running top level is at, in each version
        if at_line:
            first = (*swap.after.earlier, swap.after)[0]
            self._reached = {version: version.line_from(first, at_line) for version in (swap.before, swap.after)}
        self._is_frozen = False
        self._removed: list[Statement] = []
        if old is not new:
            self._find_removed()

    def apply(self, is_frozen: bool = False) -> None:
        """Apply each statement in order, and report those that need a restart. IS_FROZEN skips all assignments."""
        self._is_frozen = is_frozen
        done: set[Statement] = set()  # blocks that have been run whole
        for statement in self._new_statements:
            if done.isdisjoint(statement.blocks):
                with reporting_errors_at(self._namespace.module.file, statement.line):
                    if self._run_new_block(statement):
                        done.add(statement)
                    else:
                        self._apply(statement)
        for old in self._removed:
            if why := self._why_removal_needs_restart(old):
                self._note(self._swap.after.line_from(old.version, old.line), why)
        for scope in self._scope.walk():
            self._swap.set_defaults(scope, self._namespace if scope.parent is self._scope else self._namespace.top)

    def _find_removed(self) -> None:
        """List the old statements that ran and have no counterpart in the new body.

        A statement that was moved out of a branch which did not run counts as new.
        """
        with self._report.bindings_undone():
            skipped = {statement for statement in self._old_statements if self._ran(statement) is False}
        for new, old in list(self._pairs.items()):
            if old in skipped and old.label != new.label and not isinstance(old.node, ast.ClassDef):
                del self._pairs[new]
        self._old_statements = [statement for statement in self._old_statements if statement not in skipped]
        paired = set(self._pairs.values())
        self._removed = [statement for statement in self._old_statements if statement not in paired]

    def _why_removal_needs_restart(self, old: Statement) -> str:
        """Return why the removed statement OLD still affects the game, or "" if that does not matter."""
        namespace = self._namespace
        if not old.is_binding and not isinstance(old.node, BLOCKS):
            return TOP_LEVEL_RUNNING if self._is_yet_to_run(old) else "what was removed here ran once, at the start"
        if isinstance(old.node, ast.ClassDef):
            with self._report.bindings_undone():
                inside = namespace.inside(old.node.name)
            if inside is not None and self._swap.has_instance(inside.holder):
                return f"objects that exist are still of the class {old.node.name} that was here"
        if not namespace.classes:
            return ""
        for name in old.binds:
            is_inherited = any(name in members(base) for base in ancestors(namespace.holder)[1:])
            if is_inherited and not any(name in statement.binds for statement in self._new_statements):
                return f"{namespace.classes[-1]}.{name} was removed, but still hides the one that it inherits"
        return ""

    def _removed_after(self, statement: Statement) -> list[Statement]:
        """Return the removed statements that overwrote a name of STATEMENT's, as a second `SPEED = 9` does."""
        old = self._pairs.get(statement)
        later = (
            removed for removed in self._removed if old and removed.line > old.line and not self._is_yet_to_run(removed)
        )
        return [
            removed
            for removed in later
            if any(self._binds(statement, name) and not self._is_bound_later(statement, name) for name in removed.binds)
        ]

    def _apply(self, statement: Statement) -> None:
        old = self._pairs.get(statement)
        node = statement.node
        ran = self._ran(statement)
        is_edited = old is None or old.shape != statement.shape
        if ran is False:
            return
        if isinstance(node, IMPORTS):
            # A module that is imported for the first time may copy from those that come after it.
            candidates = [statement, *self._later(statement)] if old is None else [statement]
            for other in candidates:
                if isinstance(other.node, IMPORTS) and self._ran(other) is not False:
                    for imported in imported_namespaces(other.node, self._namespace.module.namespace):
                        self._visit(imported)
        hiding = self._removed_after(statement)
        if not (is_edited or self._is_yet_to_run(old or statement)) and self._report.calls_new_code(
            self._namespace, *statement.parts
        ):
            self._note(statement.line, f"{_RAN_ONCE}, with the old code")
        if self._is_yet_to_run(old or statement):
            if is_edited:
                line = first_difference(old.version, old.node, statement.version, node) if old else statement.line
                self._note(line, TOP_LEVEL_RUNNING)
        elif isinstance(node, ast.ClassDef) and old is not None:
            self._update_class(old, statement)
        elif isinstance(node, (*DEFINITIONS, *IMPORTS)):
            must_run = is_edited or self._report.is_outdated(self._namespace, *decorators_of(node))
            if old is not None and (why := why_decorator_persists(self._namespace, old, statement)):
                self._note(statement.line, why)
            self._define(statement, ran, must_run)
            if hiding and ran and not must_run:
                self._run(statement, {name for other in hiding for name in other.binds})
        elif hiding:
            self._assign(hiding[-1] if hiding[-1].names else None, statement, ran)
        elif is_edited or self._report.is_outdated(self._namespace_at(statement), *statement.parts):
            if statement.names:
                self._assign(old, statement, ran)
            elif not (old and self._takes_same_branch(old, statement)):
                self._note(statement.line, _RAN_ONCE if is_edited else f"{_RAN_ONCE}, with the old values")

    def _define(self, statement: Statement, ran: bool | None, must_run: bool) -> None:
        """Apply a `def`, a new `class` or an import."""
        node = statement.node
        if isinstance(node, DEFINITIONS) and not isinstance(node, ast.ClassDef):
            self._swap.set_defaults(statement.version.by_node[id(node)], self._namespace)
        if must_run and ran:
            self._run(statement)
        elif must_run:
            self._note(statement.line, _RAN_ONCE)
        elif isinstance(node, ast.ImportFrom):
            update_imported_copies(self._namespace, node, partial(self._is_bound_later, statement), self._report)

    def _run(self, statement: Statement, only: set[str] | None = None) -> None:
        """Run STATEMENT and bind the names that it produces, or just those in ONLY."""
        is_import = isinstance(statement.node, IMPORTS)
        for name, value in self._namespace.run(statement.node, statement.version).items():
            if value is self._namespace.get(name) or (only is not None and name not in only):
                continue
            is_superseded = self._is_bound_later if is_import else self._is_defined_later
            if is_superseded(statement, name):
                continue
            if is_import and self._is_state(name):
                self._note_state(statement, name)
            else:
                add_member(self._namespace, name, value, self._report)

    def _run_new_block(self, statement: Statement) -> bool:
        """Run a block that is wholly new and only binds names, such as `try: import x`. Return whether it was run."""
        if (
            not isinstance(statement.node, BLOCKS)
            or statement in self._pairs
            or self._is_yet_to_run(statement)
            or self._is_frozen
        ):
            return False
        inside = [inner for inner in self._new_statements if statement in inner.blocks]
        for inner in inside:
            if inner in self._pairs or not (inner.is_binding or isinstance(inner.node, BLOCKS)):
                return False
            if any(map(self._is_state, inner.names)):
                return False
        if not self._ran(statement):
            return False
        self._run(statement)
        return True

    def _assign(self, old: Statement | None, statement: Statement, ran: bool | None) -> None:
        """Apply an assignment, unless that would overwrite the game's state."""
        namespace = self._namespace_at(statement)
        names = set(statement.names)
        if self._is_frozen:
            if old is not None and old.shape == statement.shape:  # If it was edited, its class has said so.
                self._note(statement.line, f"{_RAN_ONCE}, with the old values")
            return
        old = old or next((other for other in reversed(self._old_statements) if names.intersection(other.names)), None)
        read = {name.id for name in names_read(statement.node.value) if isinstance(name, ast.Name)}
        builds_on_itself = not read.isdisjoint(names.difference(namespace.unbound))
        if builds_on_itself or "__slots__" in names or any(self._is_assigned_later(statement, name) for name in names):
            self._note(statement.line, _RAN_ONCE)
        elif old is not None:
            reassign(namespace, old, statement, self._report)
        elif any(map(self._is_state, statement.names)):
            self._note_state(statement, *statement.names)
        elif ran:
            assign_new(namespace, statement, self._report)
        else:
            self._note(statement.line, _RAN_ONCE)

    def _update_class(self, old: Statement, statement: Statement) -> None:
        old_node = old.node
        new_node = statement.node
        inside = self._namespace.inside(new_node.name)
        is_outdated = self._report.is_outdated(
            self._namespace, *new_node.bases, *new_node.keywords, *decorators_of(new_node)
        )
        if is_outdated or heading_of(old) != heading_of(statement):
            self._note(statement.line, f"the bases and decorators of {new_node.name} cannot change while the game runs")
        if inside is None:
            if old.shape != statement.shape:
                self._note(statement.line, _RAN_ONCE)
            return
        is_frozen = has_other_fields(inside.holder, old, statement)
        if is_frozen:
            self._note(statement.line, f"the fields of {new_node.name} cannot change while the game runs")
        if gains_post_init(inside.holder, new_node):
            self._note(statement.line, f"{new_node.name}() was made without a __post_init__, and does not call it")
        is_frozen |= "_member_map_" in members(inside.holder)  # An Enum.
        scopes = old.version.by_node[id(old_node)], statement.version.by_node[id(new_node)]
        Body(inside, *scopes, self._swap, self._report, self._visit).apply(is_frozen)

    def _takes_same_branch(self, old: Statement, statement: Statement) -> bool:
        """Return whether STATEMENT is an `if` whose test gives the same result as before the reload."""
        if not isinstance(statement.node, ast.If):
            return False
        with self._report.bindings_undone():
            before = self._outcome(old.node.test, old)
        return before is not None and before == self._outcome(statement.node.test, statement)

    def _ran(self, statement: Statement) -> bool | None:
        """Return whether a fresh start of its version would run STATEMENT, or None if that is not known."""
        outcomes = [(test and self._outcome(test, statement), required) for test, required in statement.guards]
        if any(outcome is (not required) for outcome, required in outcomes):
            return False
        return None if any(outcome is None for outcome, _ in outcomes) else True

    def _outcome(self, test: ast.expr, statement: Statement) -> bool | None:
        """Return the truth of TEST, or None if it cannot be evaluated without side effects."""
        try:
            value = self._namespace.evaluate(test, statement.version) if is_pure(test, self._namespace) else MISSING
            return bool(value) if is_data(value) else None
        except Exception:
            return None

    def _is_yet_to_run(self, statement: Statement) -> bool:
        """Return whether the module's top level is still running and has not yet passed STATEMENT."""
        if not self._reached:
            return False
        reached = self._reached[statement.version]
        return statement.last_line >= reached if statement.version is self._swap.before else statement.line > reached

    def _is_state(self, name: str) -> bool:
        """Return whether NAME exists and the game may assign it as it runs."""
        if self._namespace.get(name) is MISSING:
            return False
        is_assigned = not self._namespace.classes and name in self._swap.after.changing_names
        return is_assigned or any(name in version.changing_attributes for version in self._report.versions)

    def _namespace_at(self, statement: Statement) -> Namespace:
        """Return the namespace as STATEMENT saw it: in a class, without the names that are bound later."""
        if not self._namespace.classes:
            return self._namespace
        index = self._new_statements.index(statement)
        earlier = {name for other in self._new_statements[:index] for name in other.binds}
        later = {name for other in self._new_statements[index:] for name in other.binds}
        return replace(self._namespace, unbound=frozenset(later - earlier))

    def _later(self, statement: Statement) -> list[Statement]:
        return self._new_statements[self._new_statements.index(statement) + 1 :]

    def _is_assigned_later(self, statement: Statement, name: str) -> bool:
        return any(name in other.binds and self._has_run(other) for other in self._later(statement))

    def _is_bound_later(self, statement: Statement, name: str) -> bool:
        """Return whether a later statement that has run binds NAME, counting imports."""
        return any(self._binds(other, name) and self._has_run(other) for other in self._later(statement))

    def _is_defined_later(self, statement: Statement, name: str) -> bool:
        """Return whether a later definition replaces NAME. A decorated one, such as a setter, extends it."""
        later = (
            other for other in self._later(statement) if isinstance(other.node, DEFINITIONS) and name in other.binds
        )
        return any(not decorators_of(other.node) and self._has_run(other) for other in later)

    def _binds(self, statement: Statement, name: str) -> bool:
        if isinstance(statement.node, IMPORTS):
            return imports_name(statement.node, name, self._namespace.module.namespace)
        return name in statement.binds

    def _has_run(self, statement: Statement) -> bool:
        return bool(self._ran(statement)) and not self._is_yet_to_run(self._pairs.get(statement, statement))

    def _note_state(self, statement: Statement, *names: str) -> None:
        self._note(statement.line, f"the game has set {', '.join(names)} already, so its value is kept")

    def _note(self, line: int, why: str) -> None:
        self._report.needs_restart(self._namespace.module, line, why)
