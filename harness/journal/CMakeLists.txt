add_library(nh_journal SHARED wrappers.c lifetime_wrappers.c recorder.c coll_config.c comms.c sites.c trace.c next.c)
nh_strict(nh_journal)
target_link_libraries(nh_journal PRIVATE nh_journal_format nh_nccl_headers)
set_target_properties(nh_journal PROPERTIES OUTPUT_NAME nccl_harness_journal)
# It is in every call of other people's programs. The general TLS model may allocate on a thread's first call.
target_compile_options(nh_journal PRIVATE -O2 -ftls-model=initial-exec)
target_link_options(nh_journal PRIVATE LINKER:-z,now)

# A library that `exec` preloads into other people's programs. Its hooks must end in a jump, in any kind of build.
function(nh_hook_library target name folder)
  add_library(${target} MODULE ${ARGN})
  nh_strict(${target})
  target_compile_options(${target} PRIVATE -O2 -foptimize-sibling-calls -fno-sanitize=all -ftls-model=initial-exec)
  set_target_properties(${target} PROPERTIES OUTPUT_NAME ${name} LIBRARY_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/${folder})
  install(TARGETS ${target} LIBRARY DESTINATION lib/${folder})
endfunction()

nh_hook_library(nh_lookup nccl_harness_lookup ${NH_PRIVATE_DIR} lookup.c)
target_link_libraries(nh_lookup PRIVATE nh_journal nh_base)

# NCCL closes a profiler with its last communicator, and ours has a thread.
nh_hook_library(nh_profiler nccl_harness_profiler ${NH_PRIVATE_DIR} profiler.c)
target_link_libraries(nh_profiler PRIVATE nh_journal_format)
target_link_options(nh_profiler PRIVATE LINKER:-z,nodelete LINKER:--exclude-libs=ALL)

# What the command `exec` needs.
add_library(nh_exec INTERFACE)
target_compile_definitions(nh_exec INTERFACE
  NH_LOOKUP_FILE="${NH_PRIVATE_DIR}/libnccl_harness_lookup.so"
  NH_PROFILER_FILE="${NH_PRIVATE_DIR}/libnccl_harness_profiler.so"
  NH_SIM_BOUNDARY_FILE="${NH_PRIVATE_DIR}/sim/libnccl_harness_boundary.so"
  NH_CUDART_SONAME="${NH_CUDART_SONAME}")
add_dependencies(nh_exec nh_lookup nh_profiler nh_sim_boundary)
