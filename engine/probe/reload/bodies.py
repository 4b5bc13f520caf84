"""Goes through the body of a module or class, and runs the statements that are safe to run now."""

from __future__ import annotations

import ast
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from .changes import MISSING, ancestors, members
from .constants import add_member, assign_new, reassign
from .definitions import gains_post_init, has_other_fields, heading_of, lasting_decoration
from .imports import follow_copies, imported_namespaces, imports_name
from .namespaces import Namespace, names_read
from .pairing import pair
from .purity import is_data, is_plain
from .report import ReloadReport, blaming
from .scopes import Scope, decorators_of
from .stale_frames import TOP_LEVEL_RUNNING, first_difference
from .statements import BLOCKS, DEFINITIONS, IMPORTS, Statement, steps_of
from .swapping import Swap

_RAN_ONCE = "this ran once, at the start"


class Body:
    def __init__(
        self,
        place: Namespace,
        old: Scope,
        new: Scope,
        swap: Swap,
        progress: ReloadReport,
        visit: Callable[[dict[str, Any]], None],
        at_line: int = 0,
    ) -> None:
        """VISIT reloads a module that it imports. AT_LINE is how far its first version has got, if it is running."""
        self._place, self._scope, self._swap, self._progress, self._visit = place, new, swap, progress, visit
        self._olds = list(steps_of(old.node.body, swap.before))
        self._news = self._olds if old is new else list(steps_of(new.node.body, swap.after))
        self._pairs = (
            {step: step for step in self._olds} if old is new else pair(self._olds, self._news, lambda _: True)
        )
        first = (*swap.after.earlier, swap.after)[0]
        self._reached = {each: each.line_from(first, at_line) for each in (swap.before, swap.after) if at_line}
        self._is_frozen = False
        self._removed: list[Statement] = []
        if old is not new:
            self._find_removed()

    def apply(self, is_frozen: bool = False) -> None:
        """The assignments of a class that IS_FROZEN are left alone."""
        self._is_frozen, done = is_frozen, set[Statement]()
        for step in self._news:
            if done.isdisjoint(step.blocks):
                with blaming(self._place.module.file, step.line):
                    if self._run_new_block(step):
                        done.add(step)
                    else:
                        self._apply(step)
        for old in self._removed:
            if why := self._why_it_stays(old):
                self._note(self._swap.after.line_from(old.version, old.line), why)
        for scope in self._scope.walk():
            self._swap.set_defaults(scope, self._place if scope.parent is self._scope else self._place.top)

    def _find_removed(self) -> None:
        """A step that has been moved out of a branch which did not run is as good as new."""
        with self._progress.as_before():
            skipped = {step for step in self._olds if self._ran(step) is False}
        for new, old in list(self._pairs.items()):
            if old in skipped and old.label != new.label and not isinstance(old.node, ast.ClassDef):
                del self._pairs[new]
        self._olds = [step for step in self._olds if step not in skipped]
        kept = set(self._pairs.values())
        self._removed = [step for step in self._olds if step not in kept]

    def _why_it_stays(self, old: Statement) -> str:
        """Nothing, if it makes no difference that a removed step is still in force."""
        place = self._place
        if not old.is_binding and not isinstance(old.node, BLOCKS):
            return TOP_LEVEL_RUNNING if self._is_ahead(old) else "what was removed here ran once, at the start"
        if isinstance(old.node, ast.ClassDef):
            with self._progress.as_before():
                inside = place.inside(old.node.name)
            if inside is not None and self._swap.has_instance(inside.holder):
                return f"objects that exist are still of the class {old.node.name} that was here"
        for name in old.binds if place.classes else ():
            is_inherited = any(name in members(base) for base in ancestors(place.holder)[1:])
            if is_inherited and not any(name in step.binds for step in self._news):
                return f"{place.classes[-1]}.{name} was removed, but still hides the one that it inherits"
        return ""

    def _removed_after(self, step: Statement) -> list[Statement]:
        """Those that hid what STEP binds, as a second `SPEED = 9` does."""
        old = self._pairs.get(step)
        later = (each for each in self._removed if old and each.line > old.line and not self._is_ahead(each))
        return [
            each
            for each in later
            if any(self._binds(step, name) and not self._is_bound_later(step, name) for name in each.binds)
        ]

    def _apply(self, step: Statement) -> None:
        old, node, ran = self._pairs.get(step), step.node, self._ran(step)
        is_edited = old is None or old.shape != step.shape
        if ran is False:
            return
        if isinstance(node, IMPORTS):
            # A module that is imported for the first time may copy from those that come after it.
            for each in [step, *self._later(step)] if old is None else [step]:
                if isinstance(each.node, IMPORTS) and self._ran(each) is not False:
                    for namespace in imported_namespaces(each.node, self._place.module.namespace):
                        self._visit(namespace)
        hiding = self._removed_after(step)
        if not (is_edited or self._is_ahead(old or step)) and self._progress.calls_new_code(self._place, *step.parts):
            self._note(step.line, f"{_RAN_ONCE}, with the old code")
        if self._is_ahead(old or step):
            if is_edited:
                line = first_difference(old.version, old.node, step.version, node) if old else step.line
                self._note(line, TOP_LEVEL_RUNNING)
        elif isinstance(node, ast.ClassDef) and old is not None:
            self._update_class(old, step)
        elif isinstance(node, (*DEFINITIONS, *IMPORTS)):
            must_run = is_edited or self._progress.is_outdated(self._place, *decorators_of(node))
            if old is not None and (why := lasting_decoration(self._place, old, step)):
                self._note(step.line, why)
            self._define(step, ran, must_run)
            if hiding and ran and not must_run:
                self._run(step, {name for each in hiding for name in each.binds})
        elif hiding:
            self._assign(hiding[-1] if hiding[-1].names else None, step, ran)
        elif is_edited or self._progress.is_outdated(self._place_of(step), *step.parts):
            if step.names:
                self._assign(old, step, ran)
            elif not (old and self._goes_the_same_way(old, step)):
                self._note(step.line, _RAN_ONCE if is_edited else f"{_RAN_ONCE}, with the old values")

    def _define(self, step: Statement, ran: bool | None, must_run: bool) -> None:
        node = step.node
        if isinstance(node, DEFINITIONS) and not isinstance(node, ast.ClassDef):
            self._swap.set_defaults(step.version.by_node[id(node)], self._place)
        if must_run and ran:
            self._run(step)
        elif must_run:
            self._note(step.line, _RAN_ONCE)
        elif isinstance(node, ast.ImportFrom):
            follow_copies(self._place, node, partial(self._is_bound_later, step), self._progress)

    def _run(self, step: Statement, only: set[str] | None = None) -> None:
        is_import = isinstance(step.node, IMPORTS)
        for name, value in self._place.run(step.node, step.version).items():
            if value is self._place.get(name) or (only is not None and name not in only):
                continue
            if self._is_bound_later(step, name) if is_import else self._is_defined_later(step, name):
                continue
            if is_import and self._is_state(name):
                self._note_state(step, name)
            else:
                add_member(self._place, name, value, self._progress)

    def _run_new_block(self, step: Statement) -> bool:
        """As `try: import x` is, when all of it is new and only binds names."""
        if not isinstance(step.node, BLOCKS) or step in self._pairs or self._is_ahead(step) or self._is_frozen:
            return False
        inside = [each for each in self._news if step in each.blocks]
        for each in inside:
            if each in self._pairs or not (each.is_binding or isinstance(each.node, BLOCKS)):
                return False
            if any(map(self._is_state, each.names)):
                return False
        if not self._ran(step):
            return False
        self._run(step)
        return True

    def _assign(self, old: Statement | None, step: Statement, ran: bool | None) -> None:
        place, names = self._place_of(step), set(step.names)
        if self._is_frozen:
            if old is not None and old.shape == step.shape:  # If it was edited, its class has said so.
                self._note(step.line, f"{_RAN_ONCE}, with the old values")
            return
        old = old or next((each for each in reversed(self._olds) if names.intersection(each.names)), None)
        read = {name.id for name in names_read(step.node.value) if isinstance(name, ast.Name)}
        builds_on_itself = not read.isdisjoint(names.difference(place.unbound))
        if builds_on_itself or "__slots__" in names or any(self._is_assigned_later(step, name) for name in names):
            self._note(step.line, _RAN_ONCE)
        elif old is not None:
            reassign(place, old, step, self._progress)
        elif any(map(self._is_state, step.names)):
            self._note_state(step, *step.names)
        elif ran:
            assign_new(place, step, self._progress)
        else:
            self._note(step.line, _RAN_ONCE)

    def _update_class(self, old: Statement, step: Statement) -> None:
        was, now, inside = old.node, step.node, self._place.inside(step.node.name)
        is_outdated = self._progress.is_outdated(self._place, *now.bases, *now.keywords, *decorators_of(now))
        if is_outdated or heading_of(old) != heading_of(step):
            self._note(step.line, f"the bases and decorators of {now.name} cannot change while the game runs")
        if inside is None:
            if old.shape != step.shape:
                self._note(step.line, _RAN_ONCE)
            return
        if is_frozen := has_other_fields(inside.holder, old, step):
            self._note(step.line, f"the fields of {now.name} cannot change while the game runs")
        if gains_post_init(inside.holder, now):
            self._note(step.line, f"{now.name}() was made without a __post_init__, and does not call it")
        is_frozen |= "_member_map_" in members(inside.holder)
        scopes = old.version.by_node[id(was)], step.version.by_node[id(now)]
        Body(inside, *scopes, self._swap, self._progress, self._visit).apply(is_frozen)

    def _goes_the_same_way(self, old: Statement, step: Statement) -> bool:
        if not isinstance(step.node, ast.If):
            return False
        with self._progress.as_before():
            before = self._outcome(old.node.test, old)
        return before is not None and before == self._outcome(step.node.test, step)

    def _ran(self, step: Statement) -> bool | None:
        """Whether a start from this version would come to STEP. None if there is no telling."""
        outcomes = [(test and self._outcome(test, step), wanted) for test, wanted in step.guards]
        if any(outcome is (not wanted) for outcome, wanted in outcomes):
            return False
        return None if any(outcome is None for outcome, _ in outcomes) else True

    def _outcome(self, test: ast.expr, step: Statement) -> bool | None:
        try:
            value = self._place.evaluate(test, step.version) if is_plain(test, self._place) else MISSING
            return bool(value) if is_data(value) else None
        except Exception:
            return None

    def _is_ahead(self, step: Statement) -> bool:
        if not self._reached:
            return False
        reached = self._reached[step.version]
        return step.last_line >= reached if step.version is self._swap.before else step.line > reached

    def _is_state(self, name: str) -> bool:
        if self._place.get(name) is MISSING:
            return False
        is_assigned = not self._place.classes and name in self._swap.after.changing_names
        return is_assigned or any(name in version.changing_attributes for version in self._progress.versions)

    def _place_of(self, step: Statement) -> Namespace:
        if not self._place.classes:
            return self._place
        index = self._news.index(step)
        earlier, later = (
            {name for each in part for name in each.binds} for part in (self._news[:index], self._news[index:])
        )
        return replace(self._place, unbound=frozenset(later - earlier))

    def _later(self, step: Statement) -> list[Statement]:
        return self._news[self._news.index(step) + 1 :]

    def _is_assigned_later(self, step: Statement, name: str) -> bool:
        return any(name in each.binds and self._has_run(each) for each in self._later(step))

    def _is_bound_later(self, step: Statement, name: str) -> bool:
        """By an import too."""
        return any(self._binds(each, name) and self._has_run(each) for each in self._later(step))

    def _is_defined_later(self, step: Statement, name: str) -> bool:
        """Not by a property's setter, which builds on it."""
        later = (each for each in self._later(step) if isinstance(each.node, DEFINITIONS) and name in each.binds)
        return any(not decorators_of(each.node) and self._has_run(each) for each in later)

    def _binds(self, step: Statement, name: str) -> bool:
        if isinstance(step.node, IMPORTS):
            return imports_name(step.node, name, self._place.module.namespace)
        return name in step.binds

    def _has_run(self, step: Statement) -> bool:
        return bool(self._ran(step)) and not self._is_ahead(self._pairs.get(step, step))

    def _note_state(self, step: Statement, *names: str) -> None:
        self._note(step.line, f"the game has set {', '.join(names)} already, so its value is kept")

    def _note(self, line: int, why: str) -> None:
        self._progress.needs_restart(self._place.module, line, why)
