"""PyTorch, for margins.R. Its median is the lower of the two middle values."""
from harness import load_cuda_torch, make_random_matrix, measure_case

torch = load_cuda_torch()

if torch:
    x = make_random_matrix(20000, 2000)
    for prefix, axis in ("row", 1), ("col", 0):
        for suffix, call in {
            "Vars": lambda: x.var(axis),
            "Medians": lambda: x.median(axis),
            "Mads": lambda: (x - x.median(axis, keepdim=True).values).abs().median(axis),
            "LogSumExps": lambda: x.logsumexp(axis),
            "Cumsums": lambda: x.cumsum(axis),
        }.items():
            measure_case(f"{prefix}{suffix}, 20000 x 2000", "PyTorch", call)
