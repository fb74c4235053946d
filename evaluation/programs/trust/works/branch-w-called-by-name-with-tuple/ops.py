import jax

@jax.jit
def total(parts):
    out = 0.0
    while parts:
        out, parts = out + parts[0], parts[1:]
    return out