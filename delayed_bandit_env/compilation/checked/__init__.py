"""Users' code: natural Python compiles, and does what Python does or raises an error that names its line."""
