"""Makes a method into a tool. Its docstring is the description, and its signature is the schema of the arguments."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from typing import Any, Literal, NamedTuple, TypeVar, cast

from mcp import types
from pydantic import TypeAdapter, ValidationError
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core import core_schema

from framescope.engine.core.errors import CommandError

Method = TypeVar("Method", bound=Callable[..., Any])
# What a tool may change: nothing, the running game, or files too.
Effect = Literal["none", "game", "files"]

_PAGE_SCHEMA = {"type": "integer", "minimum": 1, "default": 1, "description": "Which page of a long answer."}
_MAX_MISTAKES_SHOWN = 5


class Answer(NamedTuple):
    """What a tool gives back, if that is more than a text."""

    text: str
    png: bytes = b""


@dataclass(frozen=True)
class _Options:
    changes: Effect
    advice: str
    is_paged: bool


def tool(changes: Effect, advice: str, is_paged: bool = False) -> Callable[[Method], Method]:
    """Mark a method as a tool. ADVICE is added to its errors. One that IS_PAGED gains the argument `page`."""

    def mark(method: Method) -> Method:
        vars(method)["tool_options"] = _Options(changes, advice, is_paged)
        return method

    return mark


class _ShortSchema(GenerateJsonSchema):
    """Leaves out what would only cost the agent tokens: titles, and `null` for an argument that can be left out."""

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def nullable_schema(self, schema: core_schema.NullableSchema) -> JsonSchemaValue:
        return self.generate_inner(schema["schema"])

    def default_schema(self, schema: core_schema.WithDefaultSchema) -> JsonSchemaValue:
        is_empty = schema.get("default") in (None, "", ())
        return self.generate_inner(schema["schema"]) if is_empty else super().default_schema(schema)


class Tool:
    """One tool, as the server lists and calls it."""

    def __init__(self, method: Callable[..., str | Answer]) -> None:
        @wraps(method)
        def bind(**arguments: Any) -> Callable[[], str | Answer]:
            return lambda: method(**arguments)

        self.options: _Options = vars(method)["tool_options"]
        self._binder: TypeAdapter[Callable[[], str | Answer]] = TypeAdapter(cast(Any, bind))  # Validating calls it.
        schema = self._binder.json_schema(schema_generator=_ShortSchema)
        if self.options.is_paged:
            schema["properties"]["page"] = _PAGE_SCHEMA
        changes = self.options.changes
        self.listing = types.Tool(
            name=method.__name__,
            description=" ".join((inspect.getdoc(method) or "").split()),
            input_schema=schema,
            annotations=types.ToolAnnotations(read_only_hint=changes == "none", destructive_hint=changes == "files"),
        )

    def split_page(self, arguments: dict[str, Any]) -> tuple[dict[str, Any], int]:
        """Return ARGUMENTS without `page`, and that page."""
        if not self.options.is_paged:
            return arguments, 1
        others = dict(arguments)
        page = others.pop("page", 1)
        if type(page) is not int or page < 1:
            raise CommandError("page: expected a whole number from 1")
        return others, page

    def bind(self, arguments: dict[str, Any]) -> Callable[[], str | Answer]:
        """Return the call of the tool with ARGUMENTS. Raise `CommandError` if they do not fit its schema."""
        try:
            return self._binder.validate_python({name: value for name, value in arguments.items() if value is not None})
        except ValidationError as error:
            mistakes = [f"{'.'.join(map(str, each['loc']))[:60]}: {each['msg']}" for each in error.errors()]
            names = ", ".join(self.listing.input_schema["properties"])
            raise CommandError(f"{'; '.join(mistakes[:_MAX_MISTAKES_SHOWN])}. The arguments are: {names}") from None


def tools_of(provider: object) -> dict[str, Tool]:
    """Return PROVIDER's marked methods as tools, by name."""
    marked = [name for name, member in vars(type(provider)).items() if hasattr(member, "tool_options")]
    return {name: Tool(getattr(provider, name)) for name in marked}
