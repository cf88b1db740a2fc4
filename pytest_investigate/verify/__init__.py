"""Deciding claims: reuse, built-in checks, the model verifier, the gate and scheduling."""
