"""PyTorch, and a plain copy of as many bytes, for reduce.R."""
from harness import load_cuda_torch, make_random_matrix, measure_case

torch = load_cuda_torch()
if torch:
    x, target = make_random_matrix(1000000, 256), make_random_matrix(1000000, 256)

    def measure_copy(case, results=0):
        """A copy both reads and writes x; a reduction reads it and writes its results."""
        measure_case(case, "copy", lambda: target.copy_(x), scale=(1 + results / x.numel()) / 2)

    for rows, cols in ((16000, 16000), (1000000, 256), (256, 1000000), (32000000, 8),
                       (8, 32000000), (50, 5120000)):
        measure_copy(f"rowSums, {rows} x {cols}", rows)
        measure_copy(f"colSums, {rows} x {cols}", cols)
    for name in "sum", "mean", "max", "range", "prod", "sd", "which.max", "anyNA", "sum, float":
        measure_copy(name)

    measure_case("scale, 1e6 x 256", "PyTorch", lambda: (x - x.mean(0)) / x.std(0))
    measure_case("cov, 1e6 x 256", "PyTorch", lambda: torch.cov(x.T))
    measure_case("cor, 1e6 x 256", "PyTorch", lambda: torch.corrcoef(x.T))
    measure_case("cov, 1e6 x 256, mean 100", "PyTorch", lambda: torch.cov(x.T))
