# Under scikit-build-core this builds the Python module; alone, it builds the C++ benchmarks.
cmake_minimum_required(VERSION 3.21...4.0)
project(wsdg LANGUAGES CXX)

option(WSDG_PYTHON "Build the Python module in place of the benchmarks" OFF)
option(WSDG_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)

add_library(wsdg_core STATIC
  cpp/bag_solver.cpp
  cpp/bags.cpp
  cpp/blas.cpp
  cpp/cutting_planes.cpp
  cpp/dense_margins.cpp
  cpp/features.cpp
  cpp/fit.cpp
  cpp/gram_margins.cpp
  cpp/least_squares.cpp
  cpp/loops.cpp
  cpp/mixture.cpp
  cpp/plane_weights.cpp
  cpp/problem.cpp
  cpp/quadratic_form.cpp
  cpp/selection_search.cpp
  cpp/smo.cpp
  cpp/subset_search.cpp
  cpp/weight_margins.cpp
)
target_include_directories(wsdg_core PUBLIC cpp)
target_include_directories(wsdg_core SYSTEM PUBLIC cpp/third_party/eigen)
target_precompile_headers(wsdg_core PRIVATE <Eigen/Core> <chrono> <random> <vector>)
# Matrices start on a cache line, which the widest vector loops need for full speed.
target_compile_definitions(wsdg_core PUBLIC EIGEN_MAX_ALIGN_BYTES=64)
if(MSVC)
  target_compile_options(wsdg_core PUBLIC /utf-8 /bigobj)
else()
  target_compile_options(wsdg_core PUBLIC -Wall -Wextra -ffp-contract=fast)
endif()
if(WSDG_SANITIZE)
  set(sanitizers -fsanitize=address,undefined -fno-sanitize-recover=all)
  target_compile_options(wsdg_core PUBLIC ${sanitizers} -fno-omit-frame-pointer -g1)
  target_compile_definitions(wsdg_core PUBLIC _GLIBCXX_ASSERTIONS)
  target_link_options(wsdg_core PUBLIC ${sanitizers})
endif()

if(WSDG_PYTHON)
  find_package(Python REQUIRED COMPONENTS Interpreter Development.Module)
  find_package(pybind11 CONFIG REQUIRED)
  pybind11_add_module(_core NO_EXTRAS
    cpp/bindings/least_squares.cpp
    cpp/bindings/margin.cpp
    cpp/bindings/module.cpp
    cpp/bindings/scipy_blas.cpp
    cpp/bindings/steps.cpp
  )
  target_link_libraries(_core PRIVATE wsdg_core)
  # Most of a binding file's build time is pybind11 itself, so they are compiled as one.
  set_target_properties(_core PROPERTIES UNITY_BUILD ON)
  install(TARGETS _core DESTINATION wsdg)
else()
  target_sources(wsdg_core PRIVATE cpp/eigen_blas.cpp)
  add_subdirectory(benchmarks/cpp)
endif()
