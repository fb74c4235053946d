"""Whether a parameter can be static: what every caller passes, and how the function uses it."""

from __future__ import annotations

import ast
import re
from enum import Enum

from jaxlint.events import Argument, Crossed
from jaxlint.fixes.facts import kinds
from jaxlint.fixes.facts.jit_site import POSITIONAL, JitSite, crossings
from jaxlint.fixes.plan.planning import Decline, Plan
from jaxlint.fixes.safety import arguments, mutation
from jaxlint.fixes.source import scopes, syntax
from jaxlint.models.tracing import statics
from jaxlint.values import (
    STAGED,
    Array,
    Confidence,
    Const,
    Dict,
    Host,
    Instance,
    Seq,
    Site,
    Tracer,
    Unknown,
    Value,
    Wrap,
)

ARRAY_TYPE = r"Array|ndarray|Tensor|PyTree|\b(Float|Int|Bool|Shaped|Num|Real)\w*\["
UNHASHABLE_TYPE = r"^(list|List|dict|Dict|set|Set)\b"
PLAIN_TYPES = syntax.words(
    "bool int str float None Optional Union Literal tuple Tuple Static typing"
)
ARRAY_ATTRIBUTES = syntax.words("T astype at ndim ravel reshape shape size sum mean dtype item")
ARRAY_MAKERS = ("jax.numpy.", "jax.random.", "numpy.")


class Demand(Enum):
    """What the faulty use suggests that the value is, when no caller shows it."""

    # A flag, a size, an axis: nothing but a Python value would do.
    NUMBER = "number"
    # It could as well be a setting as data.
    EITHER = "either"
    DATA = "data"


class Statics:
    """The parameters that must become static for some values to be concrete."""

    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        # For each jit and parameter: where to declare it, and the Python types seen for it.
        self.found: dict[tuple[Site, str], tuple[JitSite, set[str]]] = {}

    def add(self, wrap: Wrap, name: str, demand: Demand) -> None:
        if (wrap.site, name) in self.found:
            return
        site = JitSite(self.plan, wrap)
        types: set[str] = set()
        self.found[wrap.site, name] = site, types
        self.plan.require(arguments.stay_distinct(self.plan, wrap, name))
        parameter = site.parameter(name)
        calls = [event for event in crossings(self.plan, wrap) if not event.assumed]
        passed = [(event, a) for event in calls for a in event.arguments if a.name == name]
        unseen = any(event.open for event in calls) or not passed
        for event, argument in passed:
            if site.word in POSITIONAL and argument.position is None:
                raise Decline
            if not self.add_value(argument.value, demand, types, argument):
                unseen |= not self._is_plain(event, argument)
        if parameter is not None:
            self._check_default(parameter)
            if types and types <= set(kinds.NUMBERS) and self._used_as_array(parameter):
                raise Decline
        if unseen:
            self._judge_unseen(name, parameter, demand, bool(types))
        if "float" in types:
            # A rewrite that keeps it traced spares a compilation for each new value.
            self.plan.last_resort = True

    def add_value(
        self, value: Value, demand: Demand, types: set[str], argument: Argument | None = None
    ) -> bool:
        """Require a value to be hashable and concrete. False if it is not known in full."""
        known = True
        self.plan.budget.spend()
        for one in kinds.options(value):
            if isinstance(one, Tracer):
                self._add_sources(one, demand, types)
            elif isinstance(one, Const | Host):
                types.add(str(kinds.dtype_of(one)))
                if one.varies and kinds.dtype_of(one) != "bool":
                    self.plan.doubt("it changes on every step of a loop, so every step compiles")
                    self.plan.last_resort = True
            elif isinstance(one, Seq) and one.type in ("tuple", "frozenset"):
                types.add("tuple")
                parts = one.members
                for part in parts:
                    known &= self.add_value(part, demand, set())
            elif isinstance(one, Array | Seq | Dict):
                raise Decline
            elif isinstance(one, Unknown):
                known = False
            else:
                types.add("object")
                mutation.check_static(self.plan, self._less_tracers(one, demand))
        return known

    def _less_tracers(self, value: Value, demand: Demand) -> Value:
        """A record without the fields that an outer jit traces, which must stop doing so."""
        if not isinstance(value, Instance) or statics.hashing(value) != "fields":
            return value
        plain = {}
        for name, field in value.fields.items():
            culprit, _ = statics.unhashable_part(field) or (None, "")
            if isinstance(culprit, Tracer):
                self.plan.doubt("every field of the record becomes a Python value, in each jit")
                self.add_value(field, demand, set())
            else:
                plain[name] = field
        is_whole = len(plain) == len(value.fields)
        return value if is_whole else value.with_fields(plain, value.born)

    def _add_sources(self, tracer: Tracer, demand: Demand, types: set[str]) -> None:
        # What unseen code returned is only guessed to be traced, because its arguments were.
        is_guess = tracer.op is not None and tracer.op.site == tracer.trace.wrap.site
        is_guess = is_guess and tracer.confidence <= Confidence.MAYBE
        if (tracer.op and not is_guess) or not tracer.sources or tracer.kinds != STAGED:
            raise Decline
        for origin in sorted(tracer.sources, key=lambda origin: origin.name):
            wrap = origin.trace.wrap
            if is_guess:
                if not _is_setting(JitSite(self.plan, wrap).parameter(origin.name)):
                    raise Decline
                self.plan.doubt(f"code that is out of sight may make an array of `{origin.name}`")
            self.add(wrap, origin.name, demand)
            types |= self.found[wrap.site, origin.name][1]

    def _is_plain(self, event: Crossed, argument: Argument) -> bool:
        """Whether an unknown argument is a parameter of the caller's that is annotated as plain."""
        node = argument.node
        if not isinstance(node, ast.Name):
            return False
        self.plan.node(event.site)
        found = scopes.reaching(node.id, node)
        return bool(found) and all(isinstance(b, ast.arg) and _annotated_plain(b) for b in found)

    def _check_default(self, parameter: ast.arg) -> None:
        if isinstance(syntax.default(parameter), ast.List | ast.Dict | ast.Set):
            self.plan.doubt(f"the default of `{parameter.arg}` suggests an unhashable value")

    def _judge_unseen(self, name: str, node: ast.arg | None, demand: Demand, seen: bool) -> None:
        """Go by the function alone, as some caller's argument is out of sight."""
        annotation = ast.unparse(node.annotation) if node and node.annotation else ""
        if self.plan.events[0].confidence <= Confidence.MAYBE:
            self.plan.doubt(f"a call that avoids this fault may be passing an array for `{name}`")
        if node is not None and _annotated_plain(node):
            self.plan.last_resort |= annotation == "float"
            return
        default = syntax.default(node) if node else None
        if isinstance(default, ast.Constant) and isinstance(default.value, bool | str):
            return
        function = re.match(r"\W*(\w+\[)?(\w+\.)*Callable", annotation)
        if not function and re.search(f"{ARRAY_TYPE}|{UNHASHABLE_TYPE}", annotation):
            raise Decline
        if not seen and not annotation and default is None:
            if demand is Demand.DATA or (node and self._used_as_array(node, demand)):
                raise Decline
            self.plan.last_resort |= demand is Demand.EITHER
        self.plan.doubt(
            f"every caller must pass a hashable Python value for `{name}`, not an array"
        )

    def _used_as_array(self, parameter: ast.arg, demand: Demand = Demand.NUMBER) -> bool:
        for read in scopes.reached(parameter.arg, parameter):
            above = syntax.parent(read)
            if isinstance(above, ast.Attribute) and above.attr in ARRAY_ATTRIBUTES:
                return True
            if isinstance(getattr(above, "op", None), ast.MatMult):
                return True
            if demand is Demand.EITHER and isinstance(above, ast.Subscript):
                return above.value is read
        return False

    def check_unseen_callers(self) -> None:
        """Doubt the fix if code that the analysis did not follow may pass something else."""
        for (_, name), (site, _) in self.found.items():
            parameter = site.parameter(name)
            for node in [] if self.plan.doubts else site.unseen_uses():
                if not self._is_harmless(node, name, site, parameter):
                    self.plan.doubt(f"{self.plan.unseen(node)} may pass an array for `{name}`")

    def _is_harmless(self, use: ast.AST, name: str, site: JitSite, node: ast.arg | None) -> bool:
        call = syntax.consumer(use)
        trusted = node is not None and _annotated_plain(node)
        if not isinstance(call, ast.Call):
            is_alias = isinstance(call, ast.Assign | ast.Return | ast.Tuple | ast.Attribute)
            return trusted or (is_alias and bool(kinds.values(self.plan, use)))
        if call.func is not use:
            followed = kinds.callee(self.plan, call).startswith(("jax.", "functools."))
            return followed or bool(self.plan.facts.callees.get(call))
        if syntax.is_spread(call):
            return trusted
        position = site.position(name)
        given = syntax.keyword(call, name)
        if given is None and position is not None:
            position -= site.wrap.names[:1] in (["self"], ["cls"]) and position > 0
            given = call.args[position] if position < len(call.args) else None
        value = given and scopes.resolved(given)
        if isinstance(value, ast.Call) and kinds.callee(self.plan, value).startswith(ARRAY_MAKERS):
            raise Decline
        if isinstance(value, ast.List | ast.Dict | ast.Set):
            raise Decline
        return trusted or value is None or syntax.is_literal(value)


def _is_setting(parameter: ast.arg | None) -> bool:
    default = parameter and syntax.default(parameter)
    is_plain = default and syntax.is_literal(default) and getattr(default, "value", 0) is not None
    return parameter is not None and bool(is_plain or _annotated_plain(parameter))


def _annotated_plain(parameter: ast.arg) -> bool:
    """Whether an annotation admits only Python's hashable scalars, and tuples of them."""
    if parameter.annotation is None:
        return False
    text = re.sub(r"Literal\[[^\]]*\]", "str", ast.unparse(parameter.annotation))
    words = set(re.findall(r"\w+", text))
    return words <= PLAIN_TYPES | {"jaxlint"} and bool(words & {"bool", "int", "str", "float"})
