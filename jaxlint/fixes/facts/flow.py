"""Follows one value through names, tuples, closures, calls and returns, to where it is used."""

from __future__ import annotations

import ast

from jaxlint.fixes.facts import callers
from jaxlint.fixes.plan.planning import Plan
from jaxlint.fixes.source import scopes, syntax

# Where the value lies inside nested tuples, the outermost position last.
Path = tuple[int, ...]


class Flow:
    """Where the value of an expression, or of a binding, goes."""

    def __init__(self, plan: Plan, node: ast.AST, path: Path = ()) -> None:
        self.plan = plan
        # Expressions that hold the value, and whose parents do something with it.
        self.ends: list[ast.expr] = []
        # Where it is returned to a transform, or to callers that are not in sight.
        self.returned: list[ast.AST] = []
        # Where it lies in each thing that is returned.
        self.exits: list[tuple[ast.AST, Path]] = []
        # Where it goes out of sight in any other way.
        self.lost: list[ast.AST] = []
        # Where other values may arrive too.
        self.shared: list[ast.AST] = []
        self._seen: set[tuple[ast.AST, Path]] = set()
        if isinstance(node, ast.arg) or isinstance(getattr(node, "ctx", None), ast.Store):
            self._bound(node, ())
        else:
            assert isinstance(node, ast.expr)
            self._onward(node, path)

    @property
    def gaps(self) -> list[ast.AST]:
        """The places that keep `ends` from being all the uses of this value and of no other."""
        return self.returned + self.lost + self.shared

    def _onward(self, node: ast.expr, path: Path) -> None:
        if (node, path) in self._seen:
            return
        self._seen.add((node, path))
        self.plan.budget.spend()
        above = syntax.parent(node)
        if isinstance(above, ast.Expr):
            return
        if len(path) > 4:
            self.lost.append(node)
        elif isinstance(above, ast.Assign):
            for target in above.targets:
                self._assign(node, target, path)
        elif isinstance(above, ast.AnnAssign | ast.NamedExpr):
            self._assign(node, above.target, path)
            if isinstance(above, ast.NamedExpr):
                self._onward(above, path)
        elif isinstance(above, ast.Return | ast.Lambda):
            self._return(node, path)
        elif isinstance(above, ast.Tuple) and _is_packed(above):
            self._onward(above, (*path, above.elts.index(node)))
        elif path and isinstance(above, ast.Subscript) and (syntax.integer(above.slice) or 0) >= 0:
            if syntax.integer(above.slice) is None:
                self.lost.append(node)
            elif syntax.integer(above.slice) == path[-1]:
                self._onward(above, path[:-1])
        elif not self._pass(node, path):
            if path:
                self.lost.append(node)
            else:
                self.ends.append(node)

    def _assign(self, node: ast.expr, target: ast.expr, path: Path) -> None:
        if isinstance(target, ast.Name):
            self._bound(target, path)
        elif not path:
            self.ends.append(node)
        elif isinstance(target, ast.Tuple | ast.List) and _is_plain(target, path[-1]):
            inner = target.elts[path[-1]]
            if isinstance(inner, ast.Name) or path[:-1]:
                self._assign(node, inner, path[:-1])
            else:
                self.lost.append(node)
        else:
            self.lost.append(node)

    def _bound(self, binding: ast.AST, path: Path) -> None:
        if not isinstance(binding, ast.Name | ast.arg):
            self.lost.append(binding)
            return
        name = binding.id if isinstance(binding, ast.Name) else binding.arg
        scope = scopes.owner(name, binding)
        if isinstance(scope, ast.Module | ast.ClassDef) or scope is not scopes.scope_of(binding):
            self.lost.append(binding)
        for read in scopes.reached(name, binding):
            if len(scopes.reaching(name, read)) > 1:
                self.shared.append(read)
            self._onward(read, path)

    def _return(self, node: ast.expr, path: Path) -> None:
        self.exits.append((node, path))
        function = scopes.function_of(node)
        if function is None or callers.decorators(function):
            self.returned.append(node)
            return
        uses = callers.uses(self.plan, function)
        if uses.others or not uses.calls:
            self.returned.append(node)
        exits = [n for n in ast.walk(function) if isinstance(n, ast.Return | ast.Yield)]
        if sum(scopes.function_of(n) is function for n in exits) > 1:
            self.shared.append(node)
        for call in uses.calls:
            if callers.entered(self.plan, call) is function:
                self._onward(call, path)
            else:
                self.returned.append(call)

    def _pass(self, node: ast.expr, path: Path) -> bool:
        """Follow an argument into a function of the project, if it is one."""
        call = syntax.consumer(node)
        if not isinstance(call, ast.Call) or call.func is node:
            return False
        function = callers.entered(self.plan, call)
        pairs = callers.pairing(self.plan, call, function) if function else None
        parameter = next((p for p, given in (pairs or {}).items() if given is node), None)
        if function is None or parameter is None:
            return False
        if callers.uses(self.plan, function) != ([call], []):
            self.shared.append(node)
        self._bound(parameter, path)
        return True


def _is_packed(node: ast.Tuple) -> bool:
    """Whether a tuple only carries its items, unlike the one in `x[i, j]`."""
    above = syntax.parent(node)
    index = isinstance(above, ast.Subscript) and above.slice is node
    return not index and not any(isinstance(item, ast.Starred) for item in node.elts)


def _is_plain(target: ast.Tuple | ast.List, position: int) -> bool:
    starred = any(isinstance(item, ast.Starred) for item in target.elts[: position + 1])
    return position < len(target.elts) and not starred
