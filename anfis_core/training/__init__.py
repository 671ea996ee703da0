"""Learning a model from samples. Everything here works on inputs scaled to [-1, 1]."""
