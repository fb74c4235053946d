"""The gate that calls a fix safe, and the proofs that codemods can ask of it.

A proof is a generator of objections. It yields one, saying what may change, wherever it lacks
evidence, so one that ends without yielding has shown its claim.
"""
