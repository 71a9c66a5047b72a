# Runs the vendors' offline compilers for tools/compile-kernels, which explains the modes.
#
#   Rscript tools/compile-kernels.R quick|full TEST_SOURCES TARGET_SOURCES COMPILERS JOB_COUNT
arguments <- as.list(commandArgs(trailingOnly = TRUE))
names(arguments) <- c("mode", "test_sources", "target_sources", "compilers", "job_count")
is_full <- arguments$mode == "full"

# These targets also compile the programs of the tests, which are the same for every GPU.
general_targets <- c("gfx1100", "pvc", "sm_90")

#' Runs a compiler, and raises an error with its output if it fails
#' @param command `character(1)`.
#' @param ... Its arguments.
#' @param env `character`. Assignments to environment variables.
#' @return `character`. The lines of its output.
run_compiler <- function(command, ..., env = character()) {
  output <- suppressWarnings(
    system2(command, shQuote(c(...)), stdout = TRUE, stderr = TRUE, env = env, timeout = 600)
  )
  if (!is.null(attr(output, "status"))) stop(paste(utils::head(output, 20), collapse = "\n"))
  output
}

run_clang <- function(path, ...) run_compiler("clang-22", "-xcl", "-cl-std=CL1.2", "-w", ..., path)

#' The sum of the numbers that the first group of `pattern` matches in `lines`
#' @param lines `character`.
#' @param pattern `character(1)`.
sum_matches <- function(lines, pattern) {
  numbers <- unlist(lapply(regmatches(lines, regexec(pattern, lines)), `[`, -1))
  if (length(numbers) == 0L) stop("the compiler's output has no match for '", pattern, "'")
  sum(as.numeric(numbers))
}

# Each of these compiles the file `path` for `target`, and returns the bytes of its spills.
# Unless `generates_code`, it runs only the front end.

compile_for_amd <- function(path, target, generates_code) {
  flags <- c("--target=amdgcn-amd-amdhsa", paste0("-mcpu=", target))
  if (!generates_code) {
    run_clang(path, flags, "-nogpulib", "-fsyntax-only")
    return(0)
  }
  libraries <- file.path(arguments$compilers, "lib", "amdgcn", "bitcode")
  assembly <- run_clang(
    path, flags, paste0("--rocm-device-lib-path=", libraries), "-O3", "-S", "-o", "-"
  )
  sum_matches(assembly, "[.]private_segment_fixed_size: +([0-9]+)")
}

compile_for_intel <- function(path, target, generates_code) {
  root <- file.path(arguments$compilers, "intel", "usr")
  directory <- tempfile()
  on.exit(unlink(directory, recursive = TRUE))
  # Unlike the driver, ocloc does not define the macros of these extensions.
  extensions <- paste0("-Dcl_intel_subgroup_", c("local_block_io", "matrix_multiply_accumulate"))
  run_compiler(
    file.path(root, "bin", "ocloc"), "compile", "-file", path, "-device", target, "-options",
    paste("-cl-std=CL1.2", paste(extensions, collapse = " ")), "-out_dir", directory,
    if (!generates_code) "-spv_only",
    env = paste0(
      c("LD_LIBRARY_PATH", "IGC_ShaderDumpEnable", "IGC_DumpToCustomDir"), "=",
      shQuote(c(Sys.glob(file.path(root, "lib", "*")), +generates_code, directory))
    )
  )
  if (!generates_code) {
    return(0)
  }
  # The compiler dumps each of its attempts, and keeps the one that spills least.
  listings <- lapply(list.files(directory, "entry.*[.]asm$", full.names = TRUE), readLines)
  if (length(listings) == 0L) stop("the compiler generated no code")
  min(vapply(listings, \(lines) sum_matches(c(lines, "//.spill size 0"), "spill size ([0-9]+)"), 0))
}

compile_for_nvidia <- function(path, target, generates_code) {
  flags <- c("--target=nvptx64-nvidia-nvcl", paste0("-march=", target), "--cuda-feature=+ptx87")
  if (!generates_code) {
    run_clang(path, flags, "-fsyntax-only")
    return(0)
  }
  library <- c("-Xclang", "-mlink-builtin-bitcode", "-Xclang", "/usr/lib/clc/nvptx64--nvidiacl.bc")
  ptx <- run_clang(path, flags, library, "-O3", "-S", "-o", "-")
  # As runtime/program/ptx_retarget.h does.
  if (any(grepl("//sm_90a ", ptx, fixed = TRUE))) {
    target <- "sm_90a"
    ptx <- sub("^[.]target sm_90", ".target sm_90a", gsub("//sm_90a ", "", ptx, fixed = TRUE))
  }
  # The driver allows arrays over 48 KB, but ptxas does only if their size is dynamic.
  is_large <- grepl("^\\s*[.]shared .*\\[([5-9][0-9]{4}|49[2-9]..|[0-9]{6})\\];", ptx)
  declarations <- sub("^\\s*(.*)\\[[0-9]+\\];", ".extern \\1[];", ptx[is_large])
  ptx <- append(ptx[!is_large], declarations, grep("^[.]address_size", ptx))
  file <- tempfile(fileext = ".ptx")
  on.exit(unlink(file))
  # libclc calls NVIDIA's math library, for which empty functions stand in.
  ptx <- paste(ptx, collapse = "\n")
  writeLines(gsub("([.]func[^;{]*__nv_[^;{]*);", "\\1{ ret; }", ptx), file)
  ptxas <- file.path(arguments$compilers, "bin", "ptxas")
  output <- run_compiler(ptxas, "-v", paste0("-arch=", target), "-o", nullfile(), file)
  # Clang stands for the driver's own front end, so a register or two of difference proves nothing.
  spilled_bytes <- sum_matches(output, "([0-9]+) bytes stack frame")
  if (spilled_bytes > 16) spilled_bytes else 0
}

kernel_files <- list.files("src", "[.]cl$", recursive = TRUE, full.names = TRUE)
kernel_lines <- stats::setNames(lapply(kernel_files, readLines), basename(kernel_files))

has_ptx <- vapply(kernel_lines, \(lines) any(grepl("__asm", lines, fixed = TRUE)), NA)
nvidia_files <- c(names(kernel_lines)[has_ptx], "trsv.cl")

# A program includes a file if it has this line, which no other file has.
shared_lines <- unlist(kernel_lines)[duplicated(unlist(kernel_lines))]
signatures <- vapply(kernel_lines, \(lines) setdiff(lines, shared_lines)[[1]], "")

#' The programs in `directory`, without those that users write
#' @param directory `character(1)`.
#' @return `data.frame` of each `path`, the `files` that it includes, and its integer `defines`.
list_programs <- function(directory) {
  paths <- list.files(directory, "[.]cl$", full.names = TRUE)
  sources <- lapply(paths, readLines, warn = FALSE)
  programs <- data.frame(path = paths)
  programs$defines <- lapply(sources, function(lines) {
    lines <- lines[startsWith(lines, "#define ")]
    lines <- grep("^#define (\\w+ -?\\d+|T \\w+)$", lines, perl = TRUE, value = TRUE)
    stats::setNames(sub(".* ", "", lines), sub("#define (\\w+) .*", "\\1", lines, perl = TRUE))
  })
  programs$files <- lapply(sources, \(lines) names(signatures)[signatures %in% lines])
  programs$is_product <- vapply(programs$files, \(files) "gemm_swizzle.cl" %in% files, NA)
  programs[lengths(programs$files) > 0L, ]
}

#' Greedily selects programs until they include every file that `programs` do
#' @param programs A result of `list_programs()`.
select_covering_programs <- function(programs) {
  remaining <- unique(unlist(programs$files))
  selected <- integer()
  while (length(remaining) > 0L) {
    selected <- c(selected, which.max(vapply(programs$files, \(x) sum(x %in% remaining), 0L)))
    remaining <- setdiff(remaining, unlist(programs$files[selected]))
  }
  programs[selected, ]
}

#' The int8 kernels, and if `with_tiles` the largest shape of each real type for `a %*% b`
#' @param programs A result of `list_programs()`, with only products.
#' @param with_tiles `logical(1)`.
select_main_products <- function(programs, with_tiles) {
  get_define <- function(name) vapply(programs$defines, \(defines) unname(defines[name]), "")
  is_int8 <- !is.na(get_define("K_STEP"))
  is_plain <- get_define("A_K_MAJOR") == "0" & get_define("B_K_MAJOR") == "1"
  area <- as.numeric(get_define("TILE_ROWS")) * as.numeric(get_define("TILE_COLS"))
  largest <- lapply(if (with_tiles) c("float", "double"), function(type) {
    which.max(ifelse(!is_int8 & is_plain & get_define("T") == type, area, NA))
  })
  programs[c(which(is_int8), unlist(largest)), ]
}

#' The programs to compile for `target`, and whether each `generates_code`
#' @param target `character(1)`.
#' @param test_programs A result of `list_programs()`.
list_jobs <- function(target, test_programs) {
  programs <- list_programs(file.path(arguments$target_sources, target))
  products <- programs[programs$is_product, ]
  # The front end does not parse inline PTX, so these always generate code.
  others <- programs[!programs$is_product, ]
  if (!is_full) {
    products <- select_main_products(products, target %in% c(general_targets, "dg2", "sm_86"))
    others <- others[vapply(others$files, \(files) any(files %in% nvidia_files), NA), ]
  }
  specific <- rbind(products, others)
  jobs <- rbind(specific, if (target %in% general_targets) test_programs)
  vendor <- switch(substr(target, 1, 3),
    gfx = "amd",
    sm_ = "nvidia",
    "intel"
  )
  cbind(jobs, target, vendor, generates_code = is_full | seq_len(nrow(jobs)) <= nrow(specific))
}

#' @param job A row of the result of `list_jobs()`.
#' @return `character(1)`. Why the job failed, or `NA`.
run_job <- function(job) {
  compile <- switch(job$vendor,
    amd = compile_for_amd,
    intel = compile_for_intel,
    nvidia = compile_for_nvidia
  )
  failure <- tryCatch(error = conditionMessage, {
    spilled_bytes <- compile(job$path, job$target, job$generates_code)
    if (job$is_product && spilled_bytes > 0) paste(spilled_bytes, "bytes are spilled") else NA
  })
  if (is.na(failure)) {
    return(NA_character_)
  }
  defines <- utils::head(job$defines[[1]][-1], 16)
  sprintf(
    "%s: %s\n  with %s\n  %s\n", job$target, toString(job$files[[1]]),
    paste(names(defines), defines, sep = "=", collapse = " "), failure
  )
}

test_programs <- list_programs(arguments$test_sources)
if (!is_full) test_programs <- select_covering_programs(test_programs)
targets <- list.files(arguments$target_sources)
jobs <- do.call(rbind, lapply(targets, list_jobs, test_programs))
# A file's name is the hash of its source, so this keeps one target of each vendor for a program.
if (!is_full) jobs <- jobs[!duplicated(paste(jobs$vendor, basename(jobs$path))), ]
failures <- unlist(parallel::mclapply(
  split(jobs, seq_len(nrow(jobs))), run_job,
  mc.cores = as.integer(arguments$job_count)
))
cat(failures[!is.na(failures)], sep = "")
print(table(target = jobs$target, stage = ifelse(jobs$generates_code, "code", "front end")))
cat("Not compiled:", setdiff(names(signatures), unlist(jobs$files)), fill = 100)
quit(status = !all(is.na(failures)))
