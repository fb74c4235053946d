import jax


@jax.jit
def age(now, then, in_hours):
    seconds = now - then
    return seconds / 3600 if in_hours else seconds


def main():
    import datetime

    then = datetime.datetime(2024, 1, 1, tzinfo=datetime.timezone.utc).timestamp()
    return age(then + 30, then, False)
