"""Describes a cvar in words, for `help`."""

from ...core.commands.parser import quote
from ...core.cvars.value_types import Boolean, Integer, Number
from ...core.cvars.variable import Variable


def describe_cvar(variable: Variable) -> str:
    """Return a cvar's value, type, default, limits and flags, followed by its help and where it is declared."""
    value_type = variable.type
    traits = [value_type.name, f"default {quote(value_type.format(variable.default))}"]
    if isinstance(value_type, Integer | Number):
        if variable.minimum is not None:
            traits.append(f"from {value_type.format(variable.minimum)}")
        if variable.maximum is not None:
            traits.append(f"up to {value_type.format(variable.maximum)}")
    elif not isinstance(value_type, Boolean) and value_type.completions():
        traits.append("one of " + " ".join(value_type.completions()))
    traits += variable.flag_names
    heading = f"{variable.name} is {quote(variable.text)} ({', '.join(traits)})"
    return "\n".join(line for line in (heading, variable.help, variable.origin) if line)
