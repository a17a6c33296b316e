cmake_minimum_required(VERSION 3.24)
project(gluonqa LANGUAGES C CXX)

set(GLUONQA_MXNET_DIR "" CACHE PATH "MXNet's Python package; without it, no operator library")
set(GLUONQA_CUDA OFF CACHE STRING "Build the CUDA kernels: ON, OFF, or AUTO where an nvcc works")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_FLAGS_RELEASE "-O2")
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
# Python loads one build of the kernels first, and both fronts then find it by its name alone.
set(CMAKE_SKIP_RPATH ON)

include(CheckCXXCompilerFlag)
find_package(OpenMP REQUIRED COMPONENTS CXX)
find_package(Python REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m pybind11 --cmakedir
  OUTPUT_VARIABLE pybind11_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(pybind11 CONFIG REQUIRED)

include_directories(csrc)
add_compile_options($<$<COMPILE_LANGUAGE:C,CXX>:-Wall> $<$<COMPILE_LANGUAGE:C,CXX>:-Wextra>)

file(GLOB cpu_sources CONFIGURE_DEPENDS csrc/cpu/*.cpp)
function(add_cpu_kernels instruction_set)
  add_library(${instruction_set} SHARED ${cpu_sources})
  target_compile_options(${instruction_set} PRIVATE -ffp-contract=fast -fno-math-errno ${ARGN})
  target_link_libraries(${instruction_set} PRIVATE OpenMP::OpenMP_CXX)
  set_target_properties(${instruction_set} PROPERTIES
    OUTPUT_NAME gluonqa_cpu
    LIBRARY_OUTPUT_DIRECTORY ${instruction_set}_build
    CXX_VISIBILITY_PRESET hidden)
  install(TARGETS ${instruction_set} DESTINATION gluonqa/kernels/lib/${instruction_set})
endfunction()

add_cpu_kernels(portable)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  add_cpu_kernels(avx2 -mavx2 -mfma)
  add_cpu_kernels(avx512 -mavx512f -mavx512dq -mfma)
  check_cxx_compiler_flag(-mavx512bf16 compiles_bfloat16)
endif()

add_subdirectory(csrc/cuda)

add_library(gluonqa_probe MODULE csrc/cpu/probe.c)
install(TARGETS gluonqa_probe DESTINATION gluonqa/kernels/lib)

# By a macro of our own, as -march=native would define the compiler's in every build.
if(compiles_bfloat16)
  add_cpu_kernels(bfloat16 -mavx512f -mavx512dq -mfma -mavx512bw -mavx512bf16 -DGLUONQA_BFLOAT16)
  target_compile_definitions(gluonqa_probe PRIVATE GLUONQA_BFLOAT16)
endif()

pybind11_add_module(_native NO_EXTRAS csrc/python/module.cpp)
target_link_libraries(_native PRIVATE portable gluonqa_cuda)
install(TARGETS _native DESTINATION gluonqa/kernels)

if(GLUONQA_MXNET_DIR)
  file(GLOB operator_sources CONFIGURE_DEPENDS csrc/operators/*.cpp)
  set(mxnet_api ${GLUONQA_MXNET_DIR}/src/lib_api.cc)
  set_source_files_properties(${mxnet_api} PROPERTIES COMPILE_OPTIONS "-w;-O1")
  # One file for MXNet and for Python. pybind11_add_module would hide the entry points that MXNet needs.
  add_library(gluonqa_operators MODULE ${operator_sources} ${mxnet_api})
  target_include_directories(gluonqa_operators SYSTEM PRIVATE ${GLUONQA_MXNET_DIR}/include)
  target_link_libraries(gluonqa_operators PRIVATE portable gluonqa_cuda pybind11::module)
  set_target_properties(gluonqa_operators PROPERTIES OUTPUT_NAME _operators)
  pybind11_extension(gluonqa_operators)
  install(TARGETS gluonqa_operators DESTINATION gluonqa/kernels)
endif()
