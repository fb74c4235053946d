import jax

from shapes import Circle

jax.tree_util.register_pytree_node(Circle, lambda c: ((c.radius,), None), lambda _, v: Circle(*v))
