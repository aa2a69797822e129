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
nh_stand_in(nh_sim_cudart cudart ${NH_CUDA_MAJOR} ${NH_CUDART_SONAME} "cuda*;__cuda*;cupti*;nh_sim_*" cuda)
target_link_libraries(nh_sim_cudart PRIVATE nh_fault_spec nh_kernels_host nh_profiling_headers)

nh_stand_in(nh_sim_nccl nccl 2 "" "nccl*;nh_sim_nccl_marker" nccl)
target_link_libraries(nh_sim_nccl PRIVATE nh_sim_cudart nh_base nh_nccl_headers)
set_source_files_properties(nccl/arithmetic.c PROPERTIES COMPILE_OPTIONS "-O3;-fno-strict-aliasing")
