# Stand-ins with the real libraries' SONAMEs, in a folder that is on no search path.
function(nh_stand_in target name soversion version_node exports)
  file(GLOB sources CONFIGURE_DEPENDS ${ARGN}/*.c)
  add_library(${target} SHARED ${sources})
  nh_strict(${target})
  set(script ${CMAKE_CURRENT_BINARY_DIR}/${name}.map)
  file(GENERATE OUTPUT ${script} CONTENT "${version_node} { global: ${exports}; local: *; };\n")
  target_link_options(${target} PRIVATE LINKER:--version-script=${script} LINKER:--no-undefined)
  set_target_properties(${target} PROPERTIES OUTPUT_NAME ${name} SUFFIX .so.${soversion} C_VISIBILITY_PRESET default
    LIBRARY_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/${NH_PRIVATE_DIR}/sim)
  install(TARGETS ${target} LIBRARY DESTINATION lib/${NH_PRIVATE_DIR}/sim)
endfunction()

# Programs linked against the real runtime ask for its symbols under a version named after it.
nh_stand_in(nh_sim_cudart cudart ${NH_CUDA_MAJOR} ${NH_CUDART_SONAME} "cuda*;__cuda*;cuDevice*;cupti*;nh_sim_*" cuda)
target_link_libraries(nh_sim_cudart PRIVATE nh_fault_spec nh_kernels_host nh_profiling_headers)

nh_stand_in(nh_sim_nccl nccl 2 "" "nccl*;nh_sim_nccl_marker" nccl)
target_link_libraries(nh_sim_nccl PRIVATE nh_sim_cudart nh_base nh_nccl_headers)
set_source_files_properties(nccl/arithmetic.c PROPERTIES COMPILE_OPTIONS "-O3;-fno-strict-aliasing")

# The names of the real libraries' functions, with those of NCCL up to 2.32.
execute_process(COMMAND ${CMAKE_NM} -D --defined-only ${CUDART_LIBRARY} ${NCCL_LIBRARY} OUTPUT_VARIABLE symbols
  RESULT_VARIABLE failed)
if(failed)
  message(FATAL_ERROR "${CMAKE_NM} cannot list the functions of ${CUDART_LIBRARY} and ${NCCL_LIBRARY}.")
endif()
string(REGEX MATCHALL " [TW] (__cuda|cuda|nccl|pnccl)[A-Za-z0-9_]+" functions "${symbols}")
list(TRANSFORM functions REPLACE "^ . " "")
foreach(name CommShrink CommRevoke GroupSimulateEnd CommGetUniqueId CommGrow PutSignal Signal WaitSignal WinGetUserPtr
    CommMemStats CommSuspend CommResume CommQueryProperties DevCommCreate DevCommDestroy TeamLsa TeamRail TeamWorld
    SetEncryption)
  list(APPEND functions nccl${name})
endforeach()
list(REMOVE_DUPLICATES functions)
list(TRANSFORM functions REPLACE "(.+)" "UNSUPPORTED(\\1)\n")
string(CONCAT definitions ${functions})
file(GENERATE OUTPUT real_functions.inc CONTENT "${definitions}")
file(GENERATE OUTPUT boundary.map CONTENT "${NH_CUDART_SONAME} { global: cuda*; __cuda*; };\n")
nh_hook_library(nh_sim_boundary nccl_harness_boundary ${NH_PRIVATE_DIR}/sim boundary/boundary.c)
target_include_directories(nh_sim_boundary PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(nh_sim_boundary PRIVATE nh_journal_format)
target_link_options(nh_sim_boundary PRIVATE LINKER:--version-script=${CMAKE_CURRENT_BINARY_DIR}/boundary.map)
