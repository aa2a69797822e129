file(GLOB sources CONFIGURE_DEPENDS *.c)
list(FILTER sources EXCLUDE REGEX "(/runner|/write_catalogue|tables)\\.c$")
# The library's trials share this folder with the suites. It too uses only the public API.
set(traffic ${PROJECT_SOURCE_DIR}/harness/traffic)
add_library(nh_cases STATIC ${sources} ${traffic}/collective.c ${traffic}/patterns.c)
target_include_directories(nh_cases PRIVATE ${traffic})
nh_strict(nh_cases)
target_link_libraries(nh_cases PUBLIC nccl_harness)

add_executable(nh_runner runner.c)
nh_strict(nh_runner)
target_link_libraries(nh_runner PRIVATE nh_cases)
set_target_properties(nh_runner PROPERTIES OUTPUT_NAME ${NH_RUNNER_NAME}
  RUNTIME_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/${NH_PRIVATE_DIR})
install(TARGETS nh_runner RUNTIME DESTINATION lib/${NH_PRIVATE_DIR})

add_executable(nh_write_catalogue write_catalogue.c)
nh_strict(nh_write_catalogue)
target_link_libraries(nh_write_catalogue PRIVATE nh_cases)
set_target_properties(nh_write_catalogue PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

add_subdirectory(plugins)
