def adapt(base): return base
