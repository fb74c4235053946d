"""What has changed between two versions of a file, in the terms that analyses consult."""

from __future__ import annotations

from typing import NamedTuple

from jaxlint.project import consulted
from jaxlint.project.index.layout import changed_parts, rows_of
from jaxlint.project.index.summary import (
    Summary,
    binds_names_by_code,
    imported_in,
    packages_in,
    words_in,
)


class Edit(NamedTuple):
    path: str
    # An analysis that consulted any of these must be made again.
    names: frozenset[str]
    # So must the module's own analysis, for these.
    mentions: frozenset[str]
    # The top-level names that are bound by statements which the old version lacked.
    rebound: frozenset[str]
    # By the old row, for the code that is as it was.
    rows: dict[int, int]
    # The rows of the other code.
    fresh_rows: frozenset[int]


def edit_between(path: str, old: Summary, new: Summary) -> Edit | None:
    """None if the change may bear on any name."""
    changed = changed_parts(old.layout, new.layout)
    if "" in changed or not (old.layout and new.layout):
        return None
    names = {*changed, consulted.all_of(path)}
    # An import counts wherever it stands, for the questions that the index answers.
    aliases = {name for name, _ in old.aliases.items() ^ new.aliases.items()}
    for name, definition in new.definitions.items() if aliases else ():
        if any(one.partition(".")[0] in aliases for one in definition.references):
            names.add(consulted.body_of(name) if definition.kind == "function" else name)
    for name in old.definitions.keys() & new.definitions.keys():
        if consulted.body_of(name) in names and imported_in(old, name) != imported_in(new, name):
            names.add(consulted.imports_in(name))
    owners = {name.partition(".")[0] for name in names if "." in name}
    names |= aliases | {consulted.body_of(f"{owner}.{consulted.ANY_METHOD}") for owner in owners}
    if packages_in(old) != packages_in(new):
        names.add(consulted.imports_of(path))
    then, now = (rows_of(p for p in one.layout if p[0] not in changed) for one in (old, new))
    return Edit(
        path,
        frozenset(names),
        frozenset(map(consulted.mention_of, words_in(old) ^ words_in(new))),
        frozenset(name for name, *_ in new.layout if name in changed and name.isidentifier()),
        dict(zip(then, now, strict=True)),
        frozenset(rows_of(part for part in new.layout if part[0] in changed)),
    )


def is_linked_alike(old: Summary, new: Summary) -> bool:
    """Whether two versions differ at most in their references, and in new top-level names."""
    if _links(old) != _links(new) or not old.definitions.keys() <= new.definitions.keys():
        return False
    for name, now in new.definitions.items():
        then = old.definitions.get(name)
        if then is None:
            if now.kind == "class" or not name.isidentifier():
                return False
        elif (then.kind, then.mutates) != (now.kind, now.mutates):
            return False
    return True


def _links(summary: Summary) -> tuple[Summary, bool]:
    actions = [(0, names) for _, names in summary.actions]
    bare = summary._replace(definitions={}, actions=actions, layout=())
    return bare, binds_names_by_code(summary)
