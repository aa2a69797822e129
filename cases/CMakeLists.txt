add_library(nh_cases STATIC sum.c group.c ordering.c decomposition.c memory.c collective.c collectives.c sweep.c)
nh_strict(nh_cases)
target_link_libraries(nh_cases PUBLIC nccl_harness)

add_executable(nh_runner runner.c)
nh_strict(nh_runner)
target_link_libraries(nh_runner PRIVATE nh_cases)
set_target_properties(nh_runner PROPERTIES OUTPUT_NAME nccl-harness-runner
  RUNTIME_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/${NH_PRIVATE_DIR})
install(TARGETS nh_runner RUNTIME DESTINATION lib/${NH_PRIVATE_DIR})

add_executable(nh_write_catalogue write_catalogue.c)
nh_strict(nh_write_catalogue)
target_link_libraries(nh_write_catalogue PRIVATE nh_cases)
set_target_properties(nh_write_catalogue PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
