import heapq
import operator

import jax


def main():
    hooks = [lambda x: float(x)]
    heapq.heappop(hooks)
    more = [lambda x: float(x)]
    del more[:]
    last = {"log": float}
    operator.delitem(last, "log")

    @jax.jit
    def f(x):
        for hook in [*hooks, *more, *last.values()]:
            hook(x)
        return x

    return f(1.0)
