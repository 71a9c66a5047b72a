// The only file that includes OpenCL's headers. Only sources in runtime/ include it, since it is
// slow to compile. CLHPP's exceptions are disabled: every call returns a status.
#pragma once
#pragma GCC system_header  // Suppresses warnings from the Khronos headers.

#define CL_HPP_TARGET_OPENCL_VERSION 120
#define CL_HPP_MINIMUM_OPENCL_VERSION 120
#define CL_TARGET_OPENCL_VERSION 120
#define CL_SILENCE_DEPRECATION  // Apple's

#if defined(_WIN32) && !defined(NOMINMAX)
#define NOMINMAX
#endif

#include <CL/opencl.hpp>
#ifndef __APPLE__
#include <CL/cl_icd.h>
#endif
