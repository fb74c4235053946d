import jax

OPS = {}

def register(f):
    OPS[f.__name__.upper()] = f
    return f

@register
@jax.jit
def shift(x, bias):
    return x + bias[0] if bias else x