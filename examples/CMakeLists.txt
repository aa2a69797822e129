# A project of its own. Against an installation:  cmake -S . -B build -DCMAKE_PREFIX_PATH=PREFIX
# or with the harness as a subproject:            cmake -S . -B build -DNCCL_HARNESS_URL=GIT_URL
cmake_minimum_required(VERSION 3.18)
project(nccl_harness_examples LANGUAGES C)
enable_testing()

set(NCCL_HARNESS_URL "" CACHE STRING "Git URL of nccl-harness, in place of an installation")
set(NCCL_HARNESS_TAG main CACHE STRING "Its branch, tag or commit")
if(NCCL_HARNESS_URL)
  include(FetchContent)
  FetchContent_Declare(nccl_harness GIT_REPOSITORY ${NCCL_HARNESS_URL} GIT_TAG ${NCCL_HARNESS_TAG})
  FetchContent_MakeAvailable(nccl_harness)
else()
  find_package(nccl_harness 0.1 REQUIRED COMPONENTS library mock)
endif()

# mpirun -np 4 build/own_case [--sim]
add_executable(own_case own_case.c)
target_link_libraries(own_case PRIVATE nccl_harness::nccl_harness)

# A case with its own table, summary and chart.
add_executable(own_table own_table.c)
target_link_libraries(own_table PRIVATE nccl_harness::nccl_harness)

# A case in a program that initialises MPI itself.
find_package(MPI COMPONENTS C)
if(MPI_C_FOUND)
  add_executable(own_mpi own_mpi.c)
  target_link_libraries(own_mpi PRIVATE nccl_harness::nccl_harness MPI::MPI_C)
endif()

# A unit test, with no GPU and no MPI.
add_executable(test_retry test_retry.c retry.c)
nccl_harness_mock(test_retry)
add_test(NAME retry COMMAND test_retry)
