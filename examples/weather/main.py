"""A week of hourly readings, cleaned and fitted.

The program was written with jit disabled, and is right that way. Under jit it raises.
"""

import jax.numpy as jnp
import numpy as np
from station.cleaning import clean, frost_degree_hours, thaw_mean
from station.training import fit


def simulate(hours):
    noise = np.random.default_rng(0).normal(0.0, 0.8, hours.shape)
    readings = 4.0 - 6.0 * np.cos(hours * 2 * np.pi / 24) + noise
    readings[[17, 90]] = 85.0
    return readings


def main():
    hours = jnp.arange(7 * 24.0)
    temperatures = clean(jnp.asarray(simulate(np.arange(7 * 24.0))), passes=2)
    params, loss = fit(hours, temperatures)
    print(f"thaw mean     {thaw_mean(temperatures):6.2f} C")
    print(f"frost         {frost_degree_hours(temperatures):6.2f} degree-hours")
    print(f"daily swing   {2 * jnp.hypot(params['sine'], params['cosine']):6.2f} C")
    print(f"final loss    {loss:6.3f}")


if __name__ == "__main__":
    main()
