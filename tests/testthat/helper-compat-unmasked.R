# The tests use these functions to distinguish gpuR objects from host values, and to call base R.
# A test of gpuR's mask calls it as gpuR::identical().
identical <- base::identical
is.vector <- base::is.vector
unclass <- base::unclass
