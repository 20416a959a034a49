"""The table of each collider's worst errors in hard poses: `python -m truestep.accuracy`."""
