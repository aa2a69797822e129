# A static library of the C files in the given folders.
function(nh_module target)
  list(TRANSFORM ARGN APPEND /*.c OUTPUT_VARIABLE patterns)
  file(GLOB sources CONFIGURE_DEPENDS ${patterns})
  add_library(${target} STATIC ${sources})
  nh_strict(${target})
endfunction()

# Free of CUDA, NCCL and MPI.
nh_module(nh_base base)
nh_module(nh_offline table reduce report)
target_link_libraries(nh_offline PUBLIC nh_base nh_csv nh_yajl)
add_library(nh_fault_spec STATIC sim/fault_spec.c)
nh_strict(nh_fault_spec)
target_link_libraries(nh_fault_spec PUBLIC nh_base)
add_library(nh_run_options STATIC run/options.c run/sweep_options.c run/select.c)
target_include_directories(nh_run_options PUBLIC include)
nh_strict(nh_run_options)
target_link_libraries(nh_run_options PUBLIC nh_fault_spec)
add_library(nh_journal_format STATIC journal/call.c journal/ring.c journal/divergence.c journal/hang.c)
nh_strict(nh_journal_format)
target_link_libraries(nh_journal_format PUBLIC nh_base)

add_library(nh_journal SHARED journal/wrappers.c journal/recorder.c journal/comms.c journal/next.c)
nh_strict(nh_journal)
target_link_libraries(nh_journal PRIVATE nh_base nh_nccl_headers)
set_target_properties(nh_journal PROPERTIES OUTPUT_NAME nccl_harness_journal)

add_library(nh_api INTERFACE)
target_include_directories(nh_api INTERFACE include)
target_link_libraries(nh_api INTERFACE nh_nccl_headers)

# Objects, so that the library and the unit tests are made of the same code.
file(GLOB run_sources CONFIGURE_DEPENDS run/context/*.c run/supervisor/*.c)
add_library(nh_run OBJECT ${run_sources} run/channel.c run/job.c run/main.c run/protocol.c run/release.c)
nh_strict(nh_run)
target_link_libraries(nh_run PUBLIC nh_api nh_offline nh_run_options nh_journal_format nh_link nh_kernels
  PRIVATE nh_profiling_headers)

add_library(nccl_harness SHARED)
nh_strict(nccl_harness)
# The journal comes before NCCL, so that it sees the calls even where it is not preloaded.
target_link_libraries(nccl_harness PUBLIC nh_api nh_journal nh_nccl nh_cudart PRIVATE nh_run)
target_link_options(nccl_harness PRIVATE LINKER:--no-undefined)
set_target_properties(nccl_harness PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 1 LINKER_LANGUAGE C)

add_subdirectory(sim)

file(GLOB cli_sources CONFIGURE_DEPENDS cli/*.c)
add_custom_command(OUTPUT catalogue.c COMMAND nh_write_catalogue catalogue.c DEPENDS nh_write_catalogue)
add_executable(nccl-harness ${cli_sources} catalogue.c)
nh_strict(nccl-harness)
target_link_libraries(nccl-harness PRIVATE nh_offline nh_run_options)
target_compile_definitions(nccl-harness PRIVATE
  NH_BIN_TO_LIB="../lib"
  NH_JOURNAL_FILE="$<TARGET_FILE_NAME:nh_journal>"
  NH_RUNNER_FILE="${NH_PRIVATE_DIR}/$<TARGET_FILE_NAME:nh_runner>"
  NH_SIM_NCCL_FILE="${NH_PRIVATE_DIR}/sim/${NH_NCCL_SONAME}"
  NH_SIM_CUDART_FILE="${NH_PRIVATE_DIR}/sim/${NH_CUDART_SONAME}")
add_dependencies(nccl-harness nh_runner nh_sim_nccl)

install(TARGETS nccl-harness RUNTIME DESTINATION bin)
install(TARGETS nccl_harness nh_journal LIBRARY DESTINATION lib)
install(DIRECTORY include/ DESTINATION include)
