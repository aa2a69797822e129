cmake_minimum_required(VERSION 3.18)
project(nccl_harness VERSION 0.1.0 LANGUAGES C
  DESCRIPTION "Checks that NCCL on a set of GPU nodes is correct and as fast as before")

# Inside another project, the build type, the tests and the packages are that project's affair.
string(COMPARE EQUAL "${CMAKE_SOURCE_DIR}" "${PROJECT_SOURCE_DIR}" NH_TOP_LEVEL)

option(NH_BUILD_TESTS "Build the tests, if cmocka is found" ${NH_TOP_LEVEL})
option(NH_REQUIRE_TESTS "Fail if the tests cannot be built" OFF)
option(NH_WERROR "Treat warnings in the source as errors" OFF)
set(NH_SANITIZE "" CACHE STRING "Sanitizers for the C code, such as address,undefined")

if(CMAKE_CONFIGURATION_TYPES)
  message(FATAL_ERROR "nccl-harness needs a single-configuration generator, such as Ninja or Unix Makefiles.")
endif()
if(NH_TOP_LEVEL)
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
  if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "Build type" FORCE)
  endif()
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)

include(cmake/Dependencies.cmake)
include(cmake/nccl_harnessMock.cmake)

# The build tree has the layout of an installation, and the command finds its files from its own path.
set(NH_PRIVATE_DIR nccl-harness)
set(NH_RUNNER_NAME nccl-harness-runner)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_BUILD_RPATH_USE_ORIGIN ON)
set(CMAKE_INSTALL_RPATH "$ORIGIN;$ORIGIN/..")
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)
include(cmake/NvidiaLibraries.cmake)

add_library(nh_common INTERFACE)
target_include_directories(nh_common INTERFACE ${PROJECT_SOURCE_DIR}/harness ${PROJECT_SOURCE_DIR})
target_compile_definitions(nh_common INTERFACE _GNU_SOURCE NH_VERSION="${PROJECT_VERSION}")
target_link_libraries(nh_common INTERFACE Threads::Threads m ${CMAKE_DL_LIBS})
if(NH_SANITIZE)
  add_compile_options("$<$<COMPILE_LANGUAGE:C>:-fsanitize=${NH_SANITIZE};-fno-sanitize-recover=all>")
  add_link_options(-fsanitize=${NH_SANITIZE})
endif()

# Gives a product target the shared settings and the strict warnings.
function(nh_strict target)
  set(warnings -Wall -Wextra -Wconversion -Wshadow -Wformat=2 -Wno-format-nonliteral)
  if(NH_WERROR)
    list(APPEND warnings -Werror)
  endif()
  target_compile_options(${target} PRIVATE "$<$<COMPILE_LANGUAGE:C>:${warnings}>")
  target_link_libraries(${target} PRIVATE nh_common)
  set_target_properties(${target} PROPERTIES C_VISIBILITY_PRESET hidden)
endfunction()

add_subdirectory(kernels)
add_subdirectory(mpi)
add_subdirectory(harness)
add_subdirectory(cases)
add_subdirectory(packaging)

if(NH_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
