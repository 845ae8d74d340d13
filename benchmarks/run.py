"""Prints the figures of docs/performance.md, and more. Linux only; leave the machine idle."""

import argparse
import subprocess
import sys

PARTS = [
    "peers",
    "overheads",
    "gymnasium",
    "under_ppo",
    "start_up",
    "compiling",
    "ctrl_c",
    "core_suite",
    "replay",
    "scale",
    "matrix",
]

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("parts", nargs="*", help=f"any of {', '.join(PARTS)}; default: all")
parser.add_argument("--peers", default=sys.executable, help="the Python that has benchmarks/peers.txt installed")
args = parser.parse_args()

if len(args.parts) == 1:
    import commands
    import environments
    import simulation

    (part,) = [
        getattr(module, args.parts[0])
        for module in (simulation, environments, commands)
        if hasattr(module, args.parts[0])
    ]
    part(*[args.peers] * (args.parts[0] in ("peers", "compiling")))
else:
    for name in args.parts or PARTS:  # each in its own process, so that none inherits another's memory
        subprocess.run([sys.executable, __file__, "--peers", args.peers, name], check=True)
