"""Measures the mutation score of truestep on the installed MuJoCo Warp, as docs/mutation.md describes."""
