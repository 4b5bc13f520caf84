"""Queries: the typed, read-only way in which a panel or another client gets data from the engine.

To add one, declare it in the feature's `queries.py`, answer it with an `@answers` method, and pass that method's object
to `engine.features.add(queries=...)`. It then works over `framescope attach` too.
"""

from collections.abc import Callable, Generator
from typing import Any, Generic, NamedTuple, TypeVar, get_args

from .errors import CommandError, FatalError
from .jobs import Job
from .service import Service

T = TypeVar("T")

_MAX_PENDING = 200


class Query(Generic[T]):
    """A request for data of type T. Each kind is a frozen dataclass whose fields are its arguments.

    Unlike a command, a query changes nothing, is not logged, and waits in no command queue. Its fields and its result
    must be of types that msgspec can encode.
    """

    @classmethod
    def result_type(cls) -> Any:
        """Return the T that this kind of query was declared with."""
        return get_args(vars(cls)["__orig_bases__"][0])[0]


Handler = Callable[[Any, Any], T | Job[T]]


def answers(query_type: Callable[..., Query[T]]) -> Callable[[Handler[T]], Handler[T]]:
    """Mark a method as the handler of QUERY_TYPE. It takes the query, and returns the result or a job that does."""

    def mark(method: Handler[T]) -> Handler[T]:
        vars(method)["query_type"] = query_type
        return method

    return mark


class _Pending(NamedTuple):
    job: Job[Any]
    on_answer: Callable[[Any], None]
    on_error: Callable[[str], None] | None


class QueryRegistry(Service):
    """Holds the handler of each kind of query, and advances those that have to wait for the game."""

    def __init__(self) -> None:
        self.types: dict[str, type[Query[Any]]] = {}  # by class name
        self._handlers: dict[type, Callable[[Any], Any]] = {}
        self._pending: list[_Pending] = []

    def add(self, provider: object) -> None:
        """Register each `@answers` method of PROVIDER."""
        for name, member in vars(type(provider)).items():
            query_type = getattr(member, "query_type", None)
            if query_type is None:
                continue
            if query_type.__name__ in self.types:
                raise ValueError(f"there is already a query named {query_type.__name__}")
            self.types[query_type.__name__] = query_type
            self._handlers[query_type] = getattr(provider, name)

    def ask(self, query: Query[T], on_answer: Callable[[T], None], on_error: Callable[[str], None] | None) -> bool:
        """Answer QUERY now if that is possible. Return True if it has to wait for a tick instead."""
        try:
            result = self._handlers[type(query)](query)
            if isinstance(result, Generator) and len(self._pending) >= _MAX_PENDING:
                raise CommandError("too many queries are waiting")
        except Exception as error:
            _report(error, on_error)
            return False
        if isinstance(result, Generator):
            self._pending.append(_Pending(result, on_answer, on_error))
            return True
        on_answer(result)
        return False

    def tick_ended(self) -> None:
        if not self._pending:
            return
        due, self._pending = self._pending, []
        for pending in due:
            try:
                next(pending.job)
                self._pending.append(pending)
            except StopIteration as done:
                pending.on_answer(done.value)
            except Exception as error:
                _report(error, pending.on_error)


def _report(error: Exception, on_error: Callable[[str], None] | None) -> None:
    """Pass on any error, because a query may have come over a socket and must not stop the ticks."""
    if on_error is not None:
        is_expected = isinstance(error, CommandError | FatalError)
        on_error(str(error) if is_expected else f"the query cannot be answered: {error!r}")
