"""PyTorch, for neighbors.R."""
from cases.neighbors import fit_kmeans, time_neighbors
from harness import get_scale, load_cuda_torch, make_random_matrix, measure_case, report_case

torch = load_cuda_torch()
if torch:
    for element_type in ("float", "double"):
        x = make_random_matrix(int(5e5 * get_scale(0.01)), 50, element_type).contiguous()
        report_case(f"gpuKnn, 5e5 x 50, k = 15, {element_type}", "PyTorch",
                    time_neighbors(torch, x, 15))
    measure_case("kmeans, 5e5 x 50, 20 centers, 10 iterations", "PyTorch",
                 lambda: fit_kmeans(torch, x, x[:20], 10))
