"""Names that JAX once had, each with its way forward. Probing says whether and when they went.

A name is dotted, and `jax.Array.` stands for any array. `f(keyword=)` is a keyword, `f()` an
attribute that can no longer be called, and `import m` a module that is now only an attribute.
"""

from __future__ import annotations


def _moved(old: str, new: str, names: str) -> dict[str, str]:
    return {f"{old}{name}": f"{new}{name}" for name in names.split()}


def _advised(module: str, names: str, advice: str) -> dict[str, str]:
    return {f"{module}.{name}": advice for name in names.split()}


_EXTENDED = """AbstractToken ClosedJaxpr DebugInfo DropVar Effect Effects
InconclusiveDimensionOperation Jaxpr JaxprEqn JaxprTypeError Literal Primitive Token TraceTag Var
check_jaxpr concrete_or_error find_top_trace gensym get_opaque_trace_state jaxpr_as_fun
jaxprs_in_params mapped_aval new_jaxpr_eqn no_effects nonempty_axis_env_DO_NOT_USE
primal_dtype_to_tangent_dtype set_current_trace subjaxprs take_current_trace unmapped_aval
unsafe_am_i_under_a_jit_DO_NOT_USE unsafe_am_i_under_a_vmap_DO_NOT_USE
unsafe_get_axis_names_DO_NOT_USE valid_jaxtype"""
_API = """jit grad value_and_grad vmap pmap jacfwd jacrev hessian jvp vjp make_jaxpr device_put
device_get eval_shape"""
_PALLAS = "jax.experimental.pallas"
# A dotted name, or a keyword, that can stand in the old one's place with nothing else changed.
DROP_IN = {
    **_moved("jax.tree_", "jax.tree.", "map leaves flatten unflatten structure transpose"),
    **_moved("jax.experimental.", "jax.example_libraries.", "optimizers stax"),
    **_moved("jax.experimental.", "jax.", "enable_x64"),
    **_moved("jax.", "jax.extend.", "linear_util"),
    **_moved("jax.core.", "jax.extend.core.", _EXTENDED),
    **_moved("jax.core.", "jax.errors.", "ConcretizationTypeError UnexpectedTracerError"),
    **_moved("jax.core.", "jax.errors.", "TracerArrayConversionError TracerIntegerConversionError"),
    **_moved("jax.extend.ffi.", "jax.ffi.", "ffi_call ffi_lowering include_dir pycapsule"),
    **_moved("jax.extend.ffi.", "jax.ffi.", "register_ffi_target"),
    "jax.treedef_is_leaf": "jax.tree_util.treedef_is_leaf",
    "jax.tree_multimap": "jax.tree.map",
    "jax.tree_util.tree_multimap": "jax.tree_util.tree_map",
    "jax.partial": "functools.partial",
    "jax.config.config": "jax.config",
    "jax.host_id": "jax.process_index",
    "jax.host_count": "jax.process_count",
    "jax.clear_backends": "jax.extend.backend.clear_backends",
    "jax.lib.xla_bridge.get_backend": "jax.extend.backend.get_backend",
    "jax.ShapedArray": "jax.core.ShapedArray",
    "jax.abstract_arrays.ShapedArray": "jax.core.ShapedArray",
    "jax.interpreters.xla.ShapedArray": "jax.core.ShapedArray",
    "jax.core.get_aval": "jax.typeof",
    "jax.ad": "jax.interpreters.ad",
    "jax.xla": "jax.interpreters.xla",
    "jax.pxla": "jax.interpreters.pxla",
    "jax.partial_eval": "jax.interpreters.partial_eval",
    "jax.experimental.PartitionSpec": "jax.sharding.PartitionSpec",
    "jax.experimental.pjit.PartitionSpec": "jax.sharding.PartitionSpec",
    "jax.experimental.pjit.NamedSharding": "jax.sharding.NamedSharding",
    "jax.experimental.pjit.with_sharding_constraint": "jax.lax.with_sharding_constraint",
    "jax.experimental.maps.Mesh": "jax.sharding.Mesh",
    "jax.interpreters.pxla.Mesh": "jax.sharding.Mesh",
    "jax.interpreters.pxla.PartitionSpec": "jax.sharding.PartitionSpec",
    "jax.sharding.MeshPspecSharding": "jax.sharding.NamedSharding",
    "jax.sharding.XLACompatibleSharding": "jax.sharding.Sharding",
    "jax.ad_checkpoint.checkpoint": "jax.checkpoint",
    "jax.ad_checkpoint.remat": "jax.remat",
    "jax.interpreters.xla.DeviceArray": "jax.Array",
    "jax.interpreters.pxla.ShardedDeviceArray": "jax.Array",
    "jax.random.KeyArray": "jax.Array",
    "jax.random.PRNGKeyArray": "jax.Array",
    "jax.nn.normalize": "jax.nn.standardize",
    "jax.numpy.DeviceArray": "jax.Array",
    "jax.numpy.product": "jax.numpy.prod",
    "jax.numpy.cumproduct": "jax.numpy.cumprod",
    "jax.numpy.alltrue": "jax.numpy.all",
    "jax.numpy.sometrue": "jax.numpy.any",
    "jax.numpy.trapz": "jax.numpy.trapezoid",
    "jax.numpy.row_stack": "jax.numpy.vstack",
    "jax.numpy.round_": "jax.numpy.round",
    "jax.numpy.fix": "jax.numpy.trunc",
    "jax.numpy.PINF": "jax.numpy.inf",
    "jax.numpy.clip(a_min=)": "min",
    "jax.numpy.clip(a_max=)": "max",
    "jax.numpy.reshape(newshape=)": "shape",
    "jax.numpy.linalg.pinv(rcond=)": "rtol",
    **{
        f"jax.numpy.{name}(interpolation=)": "method"
        for name in ("quantile", "percentile", "nanquantile", "nanpercentile")
    },
    "jax.scipy.linalg.tril": "jax.numpy.tril",
    "jax.scipy.linalg.triu": "jax.numpy.triu",
    "jax.Array.clip(a_min=)": "min",
    "jax.Array.clip(a_max=)": "max",
    "jax.array_ref": "jax.new_ref",
    "jax.ArrayRef": "jax.Ref",
    "jax.experimental.mutable_array": "jax.new_ref",
    "jax.experimental.layout.DeviceLocalLayout": "jax.experimental.layout.Layout",
    **_moved(f"{_PALLAS}.tpu.", f"{_PALLAS}.", "ANY CostEstimate run_scoped"),
    **_moved(f"{_PALLAS}.tpu.", f"{_PALLAS}.", "semaphore_read semaphore_signal semaphore_wait"),
    f"{_PALLAS}.tpu.TPUCompilerParams": f"{_PALLAS}.tpu.CompilerParams",
    f"{_PALLAS}.tpu.TPUMemorySpace": f"{_PALLAS}.tpu.MemorySpace",
    **_moved("jax.api.", "jax.", _API),
    "jaxlib.xla_extension.Device": "jax.Device",
    "jaxlib.xla_extension.XlaRuntimeError": "jax.errors.JaxRuntimeError",
    "jax.lax.prod": "math.prod",
    "jax.lax.zeros_like_array": "jax.numpy.zeros_like",
}

_CALLBACKS = "use `jax.pure_callback`, `jax.experimental.io_callback` or `jax.debug.callback`"
_SHARDING = "use `jax.sharding.NamedSharding` with a mesh"
_HOST_CALLBACK = "jax.experimental.host_callback"
# Where the call itself has to change.
ADVICE = {
    "jax.ops.index": "write the index in place, as in `x.at[1:3]`, or use `jax.numpy.index_exp`",
    **{
        f"jax.ops.index_{old}": f"write `x.at[index].{new}(y)`"
        for old, new in zip(
            ("update", "add", "mul", "min", "max"),
            ("set", "add", "multiply", "min", "max"),
            strict=True,
        )
    },
    _HOST_CALLBACK: _CALLBACKS,
    f"{_HOST_CALLBACK}.call": "use `jax.pure_callback`, or `jax.experimental.io_callback`",
    f"{_HOST_CALLBACK}.id_print": "use `jax.debug.print`, which returns nothing",
    f"{_HOST_CALLBACK}.id_tap": "use `jax.debug.callback`, which returns nothing",
    f"{_HOST_CALLBACK}.barrier_wait": "use `jax.effects_barrier`",
    "jax.experimental.maps": "use `jax.shard_map` for `xmap`, and `jax.sharding.Mesh`",
    "jax.experimental.maps.xmap": "use `jax.shard_map`, or `jax.vmap` with `spmd_axis_name`",
    "jax.experimental.loops": "use `jax.lax.fori_loop`, `jax.lax.scan` or `jax.lax.while_loop`",
    "jax.experimental.global_device_array": "use `jax.Array`, which can span devices and hosts",
    "jax.experimental.gda_serialization": "use `jax.experimental.array_serialization`",
    "jax.experimental.sharded_jit": "use `jax.jit` with `in_shardings` and `out_shardings`",
    "jax.experimental.export": "use `jax.export`",
    "jax.experimental.array_api": "use `jax.numpy`, which follows the array API standard",
    "jax.experimental.attrs": "pass the state in and return it, or use `jax.new_ref`",
    "jax.experimental.disable_x64": "use `jax.enable_x64(False)`",
    "jax.experimental.pjit": "use `jax.jit`",
    "jax.experimental.shard_map": "use `jax.shard_map`",
    "jax.xla_computation": "use `jax.jit(f).lower(*args).compiler_ir('hlo')`",
    "jax.abstract_arrays": "use `jax.core.ShapedArray`",
    "jax.soft_pmap": "use `jax.shard_map`, or `jax.vmap` inside `jax.pmap`",
    **_advised("jax", "mask shapecheck", "pad to a fixed shape, and mask with `jax.numpy.where`"),
    "jax.invertible": "use `jax.custom_vjp`",
    "jax.host_ids": "use `range(jax.process_count())`",
    **_advised("jax", "util curry", "copy the helper into your project; it has no public home"),
    "jax.util.safe_zip": "use `zip(..., strict=True)`",
    "jax.util.safe_map": "use `map` or a comprehension, and check the lengths",
    "jax.prng": "use `jax.extend.random`",
    "jax.jaxpr_util": "copy the helper into your project; it has no public home",
    "jax.spmd_mode": "delete it; it is no longer needed",
    **_advised(
        "jax",
        "device_put_replicated device_put_sharded",
        "use `jax.device_put` with a `jax.sharding.NamedSharding`",
    ),
    **_advised("jax.sharding", "PositionalSharding GSPMDSharding PmapSharding", _SHARDING),
    "jax.sharding.OpShardingSharding": _SHARDING,
    "jax.sharding.use_mesh": "use `jax.set_mesh`",
    "jax.lib.xla_bridge": "use `jax.default_backend`, `jax.devices` or `jax.extend.backend`",
    **_advised(
        "jax.lib", "xla_client xla_extension", "use `jax.Array`, `jax.Device`, `jax.errors`"
    ),
    "jax.random.shuffle": "use `jax.random.permutation(key, x, independent=True)`",
    "jax.random.default_prng_impl": "use `jax.random.key_impl(key)`",
    **_advised(
        "jax.random",
        "threefry2x32_key rbg_key unsafe_rbg_key",
        "use `jax.random.PRNGKey(seed, impl=...)`",
    ),
    "jax.random.threefry_2x32": "use `jax.extend.random.threefry_2x32`",
    "jax.lax.tie_in": "use its second argument directly",
    **_advised("jax.lax", "infeed outfeed", _CALLBACKS),
    "jax.numpy.msort": "use `jax.numpy.sort(a, axis=0)`",
    "jax.numpy.in1d": "use `jax.numpy.isin(a, b).ravel()`; `isin` keeps the shape of `a`",
    "jax.numpy.NINF": "write `-jax.numpy.inf`",
    "jax.numpy.NZERO": "write `-0.0`",
    "jax.numpy.PZERO": "write `0.0`",
    "jax.numpy.issubsctype": "use `jax.numpy.issubdtype`",
    "jax.numpy.clip(a=)": "pass the array by position",
    "jax.scipy.linalg.polar_unitary": "use `jax.scipy.linalg.polar`",
    "jax.scipy.special.sph_harm": "use `sph_harm_y`, which swaps `m` with `n` and the two angles",
    **_advised("jax.scipy.special", "lpmn lpmn_values", "use `scipy.special` outside the trace"),
    "jax.tree_util.register_keypaths": "use `jax.tree_util.register_pytree_with_keys`",
    "jax.tree_util.build_tree": "use `jax.tree.unflatten`",
    "jax.dlpack.to_dlpack": "pass the array itself to the other library's `from_dlpack`",
    "jax.core.ConcreteArray": "test for a tracer with `isinstance(x, jax.core.Tracer)`",
    "jax.core.is_concrete": "test for a tracer with `isinstance(x, jax.core.Tracer)`",
    "jax.interpreters.xla.abstractify": "use `jax.typeof`",
    "jax.interpreters.mlir.custom_call": "use `jax.ffi.ffi_call`",
    "jax.lax.pvary": "use `jax.lax.pcast(x, axis_name, to='varying')`",
    "jax.core.raise_to_shaped": "use its argument directly",
    "jax.core.canonicalize_shape": "use `tuple(map(operator.index, shape))`",
    "jax.core.UnshapedArray": "use `jax.core.ShapedArray`",
    "jax.interpreters.xla.canonicalize_dtype": "use `jax.numpy.asarray`",
    "jax.interpreters.batching.not_mapped": "write `None`",
    "jax.interpreters.batching.moveaxis": "use `jax.numpy.moveaxis`",
    **_advised(
        "jax.interpreters.xla",
        "translations backend_specific_translations register_translation",
        "use `jax.interpreters.mlir.register_lowering`",
    ),
    "jax.experimental.x64_context": "use `jax.enable_x64`",
    "jax.experimental.compilation_cache.compilation_cache.initialize_cache": (
        "set `jax_compilation_cache_dir` with `jax.config.update`"
    ),
    "import jax.config": "use `jax.config`, which `import jax` provides",
    "jax.api": "its functions are in `jax` itself",
    "jaxlib.xla_extension": "use `jax.Array`, `jax.Device`, `jax.errors`",
    "jaxlib.hlo_helpers": "use `jax.ffi.ffi_call`",
    "jax.Array.device_buffer": "use `x.addressable_data(0)`",
    "jax.Array.device_buffers": "use `[shard.data for shard in x.addressable_shards]`",
    "jax.Array.device()": "use the attribute `x.device`, or `x.devices()`",
    **{
        f"jax.{owner}.{name}(kind=)": "delete it, and pass `stable=` if that matters"
        for owner in ("numpy", "Array")
        for name in ("sort", "argsort")
    },
    **_advised(
        "jax", "checkpoint(concrete=) remat(concrete=)", "list the arguments in `static_argnums`"
    ),
    **_advised("jax.nn", "softmax(initial=) log_softmax(initial=)", "delete it; it is not needed"),
    f"{_PALLAS}.load": "write `ref[index]`; for a mask, use your back end's `load`",
    f"{_PALLAS}.store": "write `ref[index] = value`; for a mask, use your back end's `store`",
    f"{_PALLAS}.swap": "use `jax.ref.swap`",
    **{
        f"{_PALLAS}.atomic_{name}": f"use `{_PALLAS}.triton.atomic_{name}`"
        for name in ("add", "and", "cas", "max", "min", "or", "xchg", "xor")
    },
}
# What fixes write, besides replacements and the functions of `jax.json`.
WRITTEN_BY_FIXES = (
    "jax.debug.callback",
    "jax.debug.print",
    "jax.dtypes.issubdtype",
    "jax.dtypes.prng_key",
    "jax.ensure_compile_time_eval",
    "jax.pure_callback",
)
