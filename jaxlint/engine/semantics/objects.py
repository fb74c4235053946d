"""Classes and instances: definition, construction and attribute lookup."""

from __future__ import annotations

import ast

from jaxlint.engine.core.frame import Call, Frame
from jaxlint.engine.core.heap import OutOfSight, put
from jaxlint.engine.core.lattice import join_all, unknown_from
from jaxlint.engine.semantics import calls, virtual
from jaxlint.engine.semantics.modules import global_name, lookup, module_attribute
from jaxlint.values import (
    STR,
    UNKNOWN,
    Alias,
    AnyInstance,
    Array,
    Class,
    Confidence,
    Const,
    Descriptor,
    Dict,
    External,
    Function,
    Instance,
    Module,
    Native,
    Obscured,
    Partial,
    Probable,
    Scope,
    Seq,
    Tracer,
    Union,
    Unknown,
    Value,
    Wrap,
    unseen_field,
)

_PROPERTY_BUDGET = 300
_MAX_OUT_OF_SIGHT = 200


class Super(Value):
    __slots__ = ("owner", "receiver")

    def __init__(self, owner: Class, receiver: Value) -> None:
        self.owner = owner
        self.receiver = receiver


def define_class(frame: Frame, node: ast.ClassDef) -> Class:
    run = frame.run
    written = [frame.eval(base) for base in node.bases]
    bases = [base.origin if type(base) is Alias else base for base in written]
    cls = Class(node, frame.scope, bases, run.clock)
    cls.mro = _linearise(cls)
    body = Frame(run, Scope(frame.scope.module, frame.scope, run.clock))
    body.owner = cls
    body.execute(node.body)
    cls.attributes = {name: lookup(run, body.scope, name) for name in list(body.scope.vars)}
    for name in [name for name in cls.attributes if name.startswith("__")]:
        cls.attributes[mangled(body, name)] = cls.attributes[name]
    cls.traits.keywords = {
        keyword.arg or "": frame.eval(keyword.value) for keyword in node.keywords
    }
    for base in cls.mro[1:]:
        if type(base) is Class:
            base.traits.subclasses += (cls,)
    run.library.subclassed(frame, cls)
    hook = class_attribute(frame, cls, "__init_subclass__", after=cls)
    if isinstance(hook, (Function, Descriptor)):
        given = {name: value for name, value in cls.traits.keywords.items() if name != "metaclass"}
        calls.call(hook, Call(frame, node, [cls], given))
    return cls


def mangled(frame: Frame, name: str) -> str:
    """The name by which code in a class knows a private attribute."""
    if name[:2] != "__" or name.endswith("__"):
        return name
    owner = frame.owner or (frame.function and frame.function.owner)
    return f"_{owner.node.name.lstrip('_')}{name}" if owner else name


def class_attribute(
    frame: Frame, cls: Class | External, name: str, after: Class | None = None
) -> Value | None:
    """An attribute as the class, or an ancestor beyond `after`, stores it."""
    mro: list[Value] = cls.mro if type(cls) is Class else [cls]
    if after is not None and after in mro:
        mro = mro[mro.index(after) + 1 :]
    for base in mro:
        if type(base) is Class:
            if name in base.attributes:
                return base.attributes[name]
        elif type(base) is External:
            member = frame.run.library.member(base, name)
            if member is not None:
                return Descriptor("method", member)
    return None


def method(frame: Frame, node: ast.AST, instance: Instance, name: str) -> Value | None:
    found = class_attribute(frame, instance.cls, name)
    if found is None:
        return None
    bound = _bound(frame, node, found, instance, instance.cls)
    if type(instance.fallback) is not AnyInstance or type(instance.cls) is not Class:
        return bound
    if type(found) is Descriptor and "property" in found.kind:
        return UNKNOWN if virtual.is_abstract(found) else bound
    return virtual.overridable(frame, instance.cls, name, bound)


def own_method(frame: Frame, node: ast.AST, instance: Instance, name: str) -> Value:
    """A method as the instance's very class has it, whatever subclasses do."""
    found = class_attribute(frame, instance.cls, name)
    return UNKNOWN if found is None else _bound(frame, node, found, instance, instance.cls)


def instantiate(cls: Class, site: Call) -> Value:
    metaclass = cls.inherited(lambda traits: traits.keywords.get("metaclass"))
    if type(metaclass) is not Class or "__call__" not in metaclass.attributes:
        return _construct(cls, site)
    # The metaclass decides whether an object is built, and from what.
    run = site.frame.run
    before = run.context
    run.doubt(Confidence.MAYBE)
    try:
        return _construct(cls, site)
    finally:
        run.context = before


def _construct(cls: Class, site: Call) -> Value:
    frame = site.frame
    instance: Value = Instance(cls, {}, frame.run.clock)
    maker = next((b for b in cls.mro if type(b) is Class and "__new__" in b.attributes), None)
    if maker is not None:
        new = maker.attributes["__new__"]
        instance = calls.call(new, site.with_args([cls, *site.args]))
        if isinstance(new, Native):
            return instance
    if type(instance) is not Instance or cls not in getattr(instance.cls, "mro", ()):
        if not isinstance(instance, Unknown):
            return instance
        return Probable(instance.about, None, frame.run.library.synthetic_instance(frame.run, cls))
    initialise(instance, site)
    hook = cls.inherited(lambda traits: traits.after_init)
    if hook and (check := method(frame, site.node, instance, hook)) is not None:
        calls.call(check, site.plain())
    return instance


def initialise(instance: Instance, site: Call) -> None:
    initialiser = method(site.frame, site.node, instance, "__init__")
    if initialiser is not None:
        finished = calls.call(initialiser, site) is not UNKNOWN
        if not finished and instance.fallback is None:
            instance.fallback = unseen_field


def get(frame: Frame, node: ast.AST, value: Value, name: str) -> Value:
    run = frame.run
    if type(value) is Instance:
        return find(frame, node, value, name) or UNKNOWN
    if type(value) is External or type(value) is Module:
        return module_attribute(run, value, name)
    if type(value) is Tracer or type(value) is Array:
        return run.library.attribute(frame, node, value, name)
    if type(value) is Probable:
        return virtual.probable_attribute(frame, node, value, name)
    if isinstance(value, Unknown):
        return value if value.about else UNKNOWN
    if type(value) is Class:
        found = class_attribute(frame, value, name)
        if found is None:
            if name == "__dict__":
                return Dict(value.attributes, None, value.born)
            if name == "__subclasses__":
                return Native(lambda call: frame.seq("list", [], virtual.subclasses(run, value)))
            return Const(value.node.name) if name == "__name__" else UNKNOWN
        if type(found) is Const and value.inherited(lambda traits: traits.unseen):
            # A base or a metaclass that is out of sight may have made a member of it.
            return UNKNOWN
        return _bound(frame, node, found, None, value)
    if type(value) is Union:
        if run.context.trace is not None and (likely := run.library.back_end(run, value)):
            return virtual.guessed(module_attribute(run, likely, name), UNKNOWN)
        return calls.each(run, value, lambda option: get(frame, node, option, name))
    if isinstance(value, Super):
        return _inherited(frame, node, value, name)
    if type(value) is Function:
        if name in value.attributes:
            return value.attributes[name]
        if name == "__wrapped__":
            # Its decorators were taken to leave it as it is.
            return value
        if name == "__name__" and "__wrapped__" not in value.attributes:
            return Const(value.name)
        return STR if name in ("__name__", "__qualname__") else UNKNOWN
    if type(value) is Partial and value.kind == "method":
        return value.args[0] if name == "__self__" else get(frame, node, value.function, name)
    if type(value) is Wrap and name in value.attributes:
        return value.attributes[name]
    if type(value) is Descriptor:
        if name == "setter":
            return Native(lambda call: Descriptor(value.kind, value.function, call.arg(0)))
        return Native(lambda call: value) if name == "deleter" else UNKNOWN
    return run.library.attribute(frame, node, value, name)


def find(frame: Frame, node: ast.AST, instance: Instance, name: str) -> Value | None:
    """An attribute of an instance, or None if nothing in sight provides it."""
    if frame.run.reads is not None:
        frame.run.reads.add((instance, name))
    for base in instance.cls.mro if type(instance.cls) is Class else ():
        if type(base) is Class and base.traits.prepare is not None:
            base.traits.prepare(frame, node, instance)
            break
    if name in instance.fields:
        return instance.fields[name]
    if name == "__class__":
        return class_of(frame, instance)
    if name == "__dict__":
        return namespace(instance)
    if instance.fallback is not None:
        field = instance.fallback(name)
        if field is not None:
            instance.fields[name] = field
            return field
    found = method(frame, node, instance, name)
    if found is not None:
        return found
    if type(instance.fallback) is AnyInstance and type(instance.cls) is Class:
        below = virtual.overridable(frame, instance.cls, name, UNKNOWN)
        if below is not UNKNOWN:
            return below
    hook = method(frame, node, instance, "__getattr__")
    return hook and calls.call(hook, Call(frame, node, [Const(name)]))


def class_of(frame: Frame, instance: Instance) -> Value:
    """What stands for any instance of a class may be one of a subclass."""
    cls = instance.cls
    is_open = type(instance.fallback) is AnyInstance
    if is_open and type(cls) is Class and virtual.has_subclasses(frame.run, cls):
        guess = Probable(frozenset(), None, None)
        guess.function = cls
        return guess
    return cls


def namespace(instance: Instance) -> Dict:
    """An instance's `__dict__`. It shares the fields, so that a write to it reaches them."""
    if instance.fallback is None and not instance.fields:
        # It is about to be filled, perhaps with names that cannot be seen.
        instance.fallback = unseen_field
    return Dict(instance.fields, UNKNOWN if instance.fallback else None, instance.born)


def set_attribute(frame: Frame, node: ast.AST, target: Value, name: str, value: Value) -> None:
    hook = (
        class_attribute(frame, target.cls, "__setattr__") if isinstance(target, Instance) else None
    )
    watcher = hook.function if isinstance(hook, Descriptor) else None
    if isinstance(watcher, External) and not watcher.name.startswith("builtins."):
        calls.call(watcher, Call(frame, node, [target, Const(name), value]))
    if not isinstance(hook, Function):
        store_attribute(frame, node, target, name, value)
    elif calls.call(hook, Call(frame, node, [target, Const(name), value])) is UNKNOWN:
        store_attribute(frame, node, target, name, UNKNOWN)


def store_attribute(frame: Frame, node: ast.AST, target: Value, name: str, value: Value) -> None:
    """Set an attribute as `object.__setattr__` does."""
    if type(target) is Instance:
        found = class_attribute(frame, target.cls, name)
        if type(found) is Instance and class_attribute(frame, found.cls, "__set__"):
            special(frame, node, found, "__set__", target, value)
            return
        if type(found) is Descriptor and found.kind == "property":
            calls.call(found.setter or UNKNOWN, Call(frame, node, [target, value]))
            return
        # A library that threads an object's state through the transform lets nothing leak.
        managed = target.cls.inherited(lambda traits: traits.managed) or isinstance(
            target.cls, External
        )
        put(frame, None if managed else node, target, target.fields, name, value)
        # A library's layer may be another with other weights.
        frame.run.types_unsure |= isinstance(target.cls, External)
    elif isinstance(target, Array) and name in ("shape", "dtype"):
        target.shape = target.dtype = None
    elif isinstance(target, (Class, Function)):
        put(frame, node, target, target.attributes, name, value)
    elif type(target) is External:
        frame.run.members[target, name] = value
        frame.run.forget()
    elif type(target) is Module:
        # Its own definition must not come later, when the name is first looked up.
        global_name(frame.run, target, name)
        put(frame, node, target.scope, target.scope.vars, name, value)
    elif type(target) is Wrap:
        target.attributes[name] = value
    elif isinstance(target, Unknown):
        _perhaps_set(frame, name, value)


def _perhaps_set(frame: Frame, name: str, value: Value) -> None:
    """An unknown object may be one that went out of sight, or a part of that."""
    pending: list[Value] = frame.run.cached(OutOfSight)[-_MAX_OUT_OF_SIGHT * 5 :]
    seen: set[Value] = set()
    while pending and len(seen) < _MAX_OUT_OF_SIGHT:
        if (one := pending.pop()) in seen:
            continue
        seen.add(one)
        parts = one.fields.values() if type(one) is Instance else getattr(one, "members", ())
        pending += (part for part in parts if isinstance(part, (Instance, Seq, Dict)))
        if type(one) is Instance and isinstance(old := one.fields.get(name), Const):
            new = value if type(value) is Const else UNKNOWN
            put(frame, None, one, one.fields, name, join_all([old, new]))


def special(frame: Frame, node: ast.AST, instance: Instance, name: str, *args: Value) -> Value:
    """Call a special method, if the instance has it."""
    found = method(frame, node, instance, name)
    if found is None:
        return unknown_from(args)
    return calls.call(found, Call(frame, node, list(args)))


def _bound(
    frame: Frame, node: ast.AST, found: Value, instance: Instance | None, cls: Class | External
) -> Value:
    if type(found) is Union:
        return join_all(_bound(frame, node, option, instance, cls) for option in found.options)
    if type(found) is Descriptor:
        if found.kind == "staticmethod":
            return found.function
        if found.kind == "classmethod":
            return Partial(found.function, [cls], {}, "method")
        if instance is None:
            return found.function if found.kind == "method" else found
        if found.kind == "property":
            return calls.call(found.function, Call(frame, node, [instance]))
        if found.kind == "cached_property":
            return _cached_property(frame, node, found.function, instance)
        return Partial(found.function, [instance], {}, "method")
    if instance is not None and isinstance(found, (Function, Wrap, Native, Obscured)):
        return Partial(found, [instance], {}, "method")
    if type(found) is Instance and class_attribute(frame, found.cls, "__get__"):
        return special(frame, node, found, "__get__", instance or Const(None), cls)
    return found


def _cached_property(frame: Frame, node: ast.AST, getter: Value, instance: Instance) -> Value:
    value: Value = UNKNOWN
    if instance.fallback is None:
        value = calls.call(getter, Call(frame, node, [instance]))
    else:
        # An object whose past is out of sight may have computed it long ago.
        with frame.run.muted_evaluation(instance.born, _PROPERTY_BUDGET):
            value = calls.call(getter, Call(frame, node, [instance]))
    if type(getter) is Function:
        put(frame, node, instance, instance.fields, getter.name, value)
    return value


def _inherited(frame: Frame, node: ast.AST, proxy: Super, name: str) -> Value:
    receiver = proxy.receiver
    instance = receiver if type(receiver) is Instance else None
    cls = instance.cls if instance is not None else receiver
    if type(cls) is not Class:
        return UNKNOWN
    found = class_attribute(frame, cls, name, after=proxy.owner)
    if found is None and name == "__new__":
        plain = not cls.inherited(lambda traits: traits.unseen)
        return frame.run.library.lookup(frame.run, "builtins.object.__new__") if plain else UNKNOWN
    if found is None:
        known = name in ("__setattr__", "__init__")
        found = Descriptor("method", frame.run.library.lookup(frame.run, f"builtins.object.{name}"))
        return _bound(frame, node, found, instance, cls) if known else UNKNOWN
    return _bound(frame, node, found, instance, cls)


def _linearise(cls: Class) -> list[Value]:
    """The method resolution order, by C3. The ancestors of an outside base cannot be seen."""
    lines = [list(base.mro) if type(base) is Class else [base] for base in cls.bases]
    lines.append(list(cls.bases))
    order: list[Value] = [cls]
    while lines := [line for line in lines if line]:
        heads = [line[0] for line in lines]
        # Unknown bases all look alike, and so may seem to be in conflict.
        head = next((h for h in heads if not any(h in line[1:] for line in lines)), heads[0])
        order.append(head)
        lines = [[base for base in line if base is not head] for line in lines]
    return order
