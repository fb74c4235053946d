"""Whether anything but one variable would see an array change, were it changed in place."""

from __future__ import annotations

import ast

from jaxlint.fixes.facts import callers, hazards, kinds
from jaxlint.fixes.facts.flow import Flow
from jaxlint.fixes.facts.jit_site import crossed_nodes
from jaxlint.fixes.plan.planning import Decline, Plan
from jaxlint.fixes.source import scopes, syntax
from jaxlint.values import Seq

# In NumPy these may return their argument, or a view of it.
VIEWS = syntax.words(
    "T array_split asanyarray asarray atleast_1d atleast_2d atleast_3d broadcast_to diagonal "
    "expand_dims flip fliplr flipud hsplit imag moveaxis mT ravel real reshape rollaxis rot90 "
    "split squeeze swapaxes transpose view vsplit"
)
# So may these, for some arguments.
SOMETIMES_VIEWS = syntax.words(
    "broadcast_arrays conj conjugate diag diff double dsplit einsum float64 from_dlpack frombuffer "
    "ix_ matrix_power matrix_transpose permute_dims polyder polyint trim_zeros unstack"
)
_CONTAINERS = (ast.Tuple, ast.List, ast.Dict, ast.ListComp, ast.DictComp)
_CARRIERS = (ast.Call, ast.keyword, ast.IfExp, ast.BoolOp, ast.Starred)
# These keep no reference to an array.
_READS = (
    *(ast.BinOp, ast.UnaryOp, ast.Compare, ast.AugAssign, ast.Subscript, ast.FormattedValue),
    *(ast.Expr, ast.If, ast.While, ast.Assert, ast.Return),
)


def check_owned(plan: Plan, array: ast.expr, store: ast.stmt) -> None:
    """Decline if rebinding the array would lose the update, and doubt the fix if it might."""
    if not isinstance(array, ast.Name):
        holder = kinds.values(plan, getattr(array, "value", array))
        if not isinstance(array, ast.Attribute | ast.Subscript) or not holder:
            raise Decline
        if any(kinds.is_array(v) or (isinstance(v, Seq) and v.type == "tuple") for v in holder):
            raise Decline
        plan.doubt(f"other references to {syntax.brief(array)} will not see the update")
        return
    name = array.id
    if scopes.owner(name, array) is not scopes.scope_of(array):
        raise Decline
    later = [read for read in scopes.reads(name, array) if _may_follow(read, store)]
    if not any(not syntax.within(read, store) for read in later) and scopes.function_of(array):
        # It is changed only for the sake of another name, or of the caller.
        raise Decline
    for binding in scopes.reaching(name, array):
        _check_source(plan, binding, store)
    for read in scopes.reads(name, array):
        if _may_follow(store, read) and _is_kept(plan, read, store):
            plan.doubt(f"what {plan.line(read)} keeps of `{name}` will not see the update")


def check_augmented(plan: Plan, value: ast.expr) -> None:
    """`y += 1` changes a NumPy array in place, but only rebinds `y` once that is a JAX array."""
    for end in Flow(plan, value).ends:
        above = syntax.parent(end)
        if (
            isinstance(above, ast.AugAssign)
            and above.target is end
            and not kinds.scalar(plan, value)
        ):
            check_owned(plan, end, above)


def _may_follow(later: ast.AST, earlier: ast.AST) -> bool:
    if syntax.start(later) > syntax.start(earlier):
        return True
    if scopes.function_of(later) is not scopes.function_of(earlier):
        return True
    loops = (node for node in syntax.ancestors(later) if isinstance(node, syntax.Loop))
    return any(syntax.within(earlier, loop) for loop in loops)


def _check_source(plan: Plan, binding: ast.AST, store: ast.stmt) -> None:
    """Check that a binding gives the variable an array that nothing else holds."""
    if isinstance(binding, ast.arg):
        if not _is_handed_over(plan, binding):
            plan.doubt(f"the caller's array will not see the update to `{binding.arg}`")
        return
    if isinstance(syntax.parent(binding), ast.AugAssign):
        return
    value = scopes.assigned(binding)
    if value is None or len(getattr(syntax.parent(binding), "targets", ())) > 1:
        plan.doubt(f"{plan.line(binding)} may give it an array that is shared")
    elif not _is_fresh(plan, value, 0):
        viewed = [node for node in ast.walk(value) if isinstance(node, ast.Name)]
        for node in (node for node in viewed if kinds.numeric(plan, node)):
            others = [r for r in scopes.reads(node.id, node) if r is not node]
            distinct = node.id != getattr(binding, "id", "")
            if distinct and _is_view(plan, value) and any(_may_follow(r, store) for r in others):
                raise Decline
        plan.doubt(f"{syntax.brief(value)} may share its memory, which will not see the update")


def _is_view(plan: Plan, node: ast.expr) -> bool:
    if isinstance(node, ast.Call):
        return kinds.callee(plan, node).rpartition(".")[2] in VIEWS
    return isinstance(node, ast.Name | ast.Subscript | ast.Attribute)


def may_share(plan: Plan, call: ast.Call) -> bool:
    """Whether a library's call may return its NumPy argument or receiver, or a view of that."""
    name = kinds.callee(plan, call)
    word = name.rpartition(".")[2]
    copy = syntax.keyword(call, "copy")
    if word in VIEWS | SOMETIMES_VIEWS or (copy and getattr(copy, "value", None) is not True):
        return True
    # Only the functions that JAX has too are known to make a new array.
    return name.startswith(("numpy.", "scipy.")) and kinds.jax_function(plan, name) is None


def _is_fresh(plan: Plan, node: ast.expr, depth: int) -> bool:
    if isinstance(node, ast.BinOp | ast.UnaryOp | ast.Compare | ast.List | ast.ListComp):
        return True
    if not isinstance(node, ast.Call) or depth > 5:
        return False
    name = kinds.callee(plan, node)
    if _is_view(plan, node):
        viewed = getattr(node.func, "value", node) if name.startswith("jax.Array.") else None
        return _is_fresh(plan, viewed or (node.args or [node.func])[0], depth + 1)
    if hazards.is_update(node) or name.startswith(("jax.", "numpy.")):
        return not may_share(plan, node)
    function = callers.entered(plan, node)
    returns = [n.value for n in ast.walk(function or node) if isinstance(n, ast.Return) and n.value]
    made = [scopes.resolved(value) for value in returns]
    local = all(function and syntax.within(value, function) for value in made)
    names = (value for value in returns if isinstance(value, ast.Name))
    reads = (read for name in names for read in scopes.reads(name.id, name))
    if depth > 2 or any(_is_kept(plan, read, read, depth + 1) for read in reads):
        return False
    return bool(made) and local and all(_is_fresh(plan, value, depth + 1) for value in made)


def _is_handed_over(plan: Plan, parameter: ast.arg) -> bool:
    """Whether every caller passes an array that it never looks at again."""
    function = scopes.function_of(parameter)
    assert function is not None
    uses = callers.uses(plan, function)
    if not uses.calls or not crossed_nodes(plan).issuperset(uses.others):
        return False
    for call in uses.calls:
        given = (callers.pairing(plan, call, function) or {}).get(parameter)
        if given is None or not is_given_up(plan, given):
            return False
    return True


def is_given_up(plan: Plan, argument: ast.expr) -> bool:
    """Whether the caller keeps no reference to what it passes."""
    return _is_fresh(plan, argument, 0) or _is_last_use(plan, argument)


def _is_last_use(plan: Plan, node: ast.expr) -> bool:
    if not isinstance(node, ast.Name) or scopes.owner(node.id, node) is not scopes.scope_of(node):
        return False
    statement = syntax.statement(node)
    for binding in scopes.reaching(node.id, node):
        value = scopes.assigned(binding)
        if not syntax.within(binding, statement) and not (value and _is_fresh(plan, value, 0)):
            return False
        for read in scopes.reached(node.id, binding):
            rebound = ast.unparse(getattr(statement, "targets", [statement])[0]) == node.id
            if read is not node and (_is_kept(plan, read, node) or not rebound):
                return False
    looped = any(isinstance(above, syntax.Loop) for above in syntax.ancestors(node))
    return not looped or any(syntax.within(b, statement) for b in scopes.bindings(node.id, node))


def _is_kept(plan: Plan, read: ast.expr, store: ast.AST, depth: int = 0) -> bool:
    """Whether a read leaves a reference to the array, or to a view of it, that outlives a store."""
    node: ast.AST = read
    is_packed = False
    while True:
        above = syntax.parent(node)
        method = syntax.method_call(node)
        if isinstance(above, ast.Subscript) and above.value is node:
            if not isinstance(above.ctx, ast.Load) or kinds.scalar(plan, above):
                return False
        elif method and (method[0] in VIEWS or may_share(plan, method[1])):
            above = method[1]
        elif isinstance(above, ast.Attribute):
            if above.attr not in VIEWS:
                return False
        elif isinstance(above, ast.Call) and not may_share(plan, above):
            is_builtin = kinds.callee(plan, above).startswith("builtins.")
            if not is_builtin or kinds.scalar(plan, above):
                return not hazards.pure(plan, above.func) or not _only_reads(plan, above, depth)
            is_packed = True
        elif isinstance(above, ast.Assign):
            return any(_outlives(plan, target, store) for target in above.targets)
        elif isinstance(above, _CONTAINERS):
            is_packed = True
        elif isinstance(above, _READS):
            # An operator on a list, unlike one on an array, keeps the items.
            if not is_packed or not isinstance(above, ast.BinOp | ast.AugAssign):
                return False
        elif not isinstance(above, _CARRIERS):
            return True
        node = above


def _only_reads(plan: Plan, call: ast.Call, depth: int) -> bool:
    name = kinds.callee(plan, call)
    if name.startswith(callers.LIBRARIES) or hazards.is_update(call):
        return True
    function = callers.entered(plan, call)
    if function is None or not _is_fresh(plan, call, depth):
        return False
    reads = (read for p in syntax.parameters(function) for read in scopes.reads(p.arg, p))
    arrays = (read for read in reads if kinds.numeric(plan, read))
    return not any(_is_kept(plan, read, read, depth + 1) for read in arrays)


def _outlives(plan: Plan, target: ast.expr, store: ast.AST) -> bool:
    if isinstance(target, ast.Tuple | ast.List):
        return any(_outlives(plan, element, store) for element in target.elts)
    if not isinstance(target, ast.Name):
        # To store into an array copies the items.
        return not (isinstance(target, ast.Subscript) and kinds.numeric(plan, target.value))
    reads = scopes.reached(target.id, target)
    return any(syntax.start(read) > syntax.end(store) for read in reads) or (
        any(_may_follow(read, store) and not _may_follow(target, store) for read in reads)
    )
