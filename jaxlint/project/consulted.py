"""Spells what an analysis can depend on, within the files that it reads.

A top-level name stands for all the statements that bind it, less the bodies of functions and
methods, and for what other files register in its object. The rest are spelt so that no name is.
"""

# In place of a method's name.
ANY_METHOD = "*"


def body_of(name: str) -> str:
    """The body of `function` or of `Class.method`."""
    return name + "()"


def all_of(path: str) -> str:
    return "*" + path


def imports_of(path: str) -> str:
    """Which modules a file imports by their full names."""
    return "import " + path


def imports_in(name: str) -> str:
    """Which imported names a function or a method uses."""
    return "import in " + name


def mention_of(name: str) -> str:
    """Whether the analysed module's own code refers to a name."""
    return "?" + name


def owners_of(member: str) -> str:
    """Which classes have a member, and what they derive from."""
    return "." + member


def descendants_of(cls: str) -> str:
    return "<" + cls


def ancestors_of(cls: str) -> str:
    return ">" + cls
