"""Runs each file named on the command line under real JAX, and prints what happened as JSON."""

import contextlib
import io
import json
import runpy
import sys

import jax

compilations = []


def note(event, _duration, **_details):
    if event.endswith("backend_compile_duration"):
        compilations.append(event)


def observe(path):
    compilations.clear()
    raises, output = "", io.StringIO()
    with contextlib.redirect_stdout(output):
        try:
            runpy.run_path(path)
        except Exception as error:
            raises = type(error).__name__
        jax.effects_barrier()
    jit = "off" if jax.config.jax_disable_jit else "on"
    jax.config.update("jax_disable_jit", False)
    return {
        "raises": raises,
        "prints": output.getvalue(),
        "compiles": str(len(compilations)),
        "jit": jit,
    }


if __name__ == "__main__":
    jax.monitoring.register_event_duration_secs_listener(note)
    json.dump({path: observe(path) for path in sys.argv[1:]}, sys.stdout)
