"""The entry point of a hosted game's process. It joins the host to the toolkits, which the host does not import."""

from collections.abc import Sequence

from .host.host import Host
from .host.output import finish_short_writes
from .host.system import connect
from .toolkits.registry import LOADERS, register_type_adapters


def main(arguments: Sequence[str]) -> None:
    """Host one game. ARGUMENTS name the channels to the engine."""
    system = connect(arguments)
    finish_short_writes()
    register_type_adapters()
    Host(system, LOADERS).run()
