"""Plants blow-ups of known causes in MuJoCo Warp, and counts how often `truestep explain` finds the cause."""
