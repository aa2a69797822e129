nccl_harness_mock(test_context)
# The mocks refer to the simulator only weakly.
target_link_options(test_context PRIVATE LINKER:--no-as-needed)
nh_unit_test(mock)
nccl_harness_mock(test_mock)

add_executable(bad_mocks e2e/bad_mocks.c)
nccl_harness_mock(bad_mocks)

add_executable(hosting e2e/hosting.c)
target_link_libraries(hosting PRIVATE nccl_harness MPI::MPI_C nh_common)

add_executable(released_api e2e/released_api.c)
target_link_libraries(released_api PRIVATE nccl_harness)

add_executable(own_table ${PROJECT_SOURCE_DIR}/examples/own_table.c)
target_link_libraries(own_table PRIVATE nccl_harness)
add_executable(own_mpi ${PROJECT_SOURCE_DIR}/examples/own_mpi.c)
target_link_libraries(own_mpi PRIVATE nccl_harness MPI::MPI_C)

# The tests build the examples against an installation. This gives them the warnings and the linter.
file(GLOB examples CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/examples/*.c)
add_library(examples OBJECT ${examples})
nh_strict(examples)
target_link_libraries(examples PRIVATE nh_api nh_mock MPI::MPI_C)
