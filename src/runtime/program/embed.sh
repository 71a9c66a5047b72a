#!/bin/sh
# Prints the C++ file that holds the given OpenCL sources, so that they stay plain .cl files.
set -e
cat <<'HEAD'
#include "runtime/program/embedded.h"

#include <map>

std::string_view gpur::get_kernel_source(std::string_view name) {
  static const std::map<std::string_view, std::string_view> files = {
HEAD
for file in "$@"; do
  printf '{"%s", R"OPENCL(' "$(basename "$file" .cl)"
  cat "$file"
  echo ')OPENCL"},'
done
echo '  };
  return files.at(name);
}'
