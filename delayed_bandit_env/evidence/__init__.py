"""What pulls and rewards say about the arms. The `"arms"` observation shows it, so trained models depend on it."""
