# A static library of the C files in the given folders.
function(nh_module target)
  list(TRANSFORM ARGN APPEND /*.c OUTPUT_VARIABLE patterns)
  file(GLOB sources CONFIGURE_DEPENDS ${patterns})
  add_library(${target} STATIC ${sources})
  nh_strict(${target})
endfunction()

# Free of CUDA, NCCL and MPI.
nh_module(nh_base base)
target_link_libraries(nh_base PUBLIC nh_zlib)
target_sources(nh_base PRIVATE base/parse_real.cpp)
target_include_directories(nh_base SYSTEM PRIVATE ${FAST_FLOAT_INCLUDE_DIR})
target_compile_options(nh_base PRIVATE "$<$<COMPILE_LANGUAGE:CXX>:-O2;-fno-exceptions;-fno-threadsafe-statics>")
set_target_properties(nh_base PROPERTIES LINKER_LANGUAGE C)
set(journal_format call.c ring.c writer.c slots.c divergence.c hang.c)
list(TRANSFORM journal_format PREPEND journal/)
add_library(nh_journal_format STATIC ${journal_format})
nh_strict(nh_journal_format)
target_link_libraries(nh_journal_format PUBLIC nh_base)
nh_module(nh_offline nccl table results formats reduce compare analyze audit diagnose locate hardware report)
file(GLOB suite_tables CONFIGURE_DEPENDS ../cases/*tables.c)
target_sources(nh_offline PRIVATE ${suite_tables})
target_link_libraries(nh_offline PUBLIC nh_journal_format nh_csv nh_yajl ${CMAKE_DL_LIBS})

set(offline_commands analyze.c audit.c compare.c diagnose.c ncu.c nsys.c print.c reduce.c trend.c)
list(TRANSFORM offline_commands PREPEND cli/)
add_library(nh_offline_commands STATIC ${offline_commands})
nh_strict(nh_offline_commands)
target_link_libraries(nh_offline_commands PUBLIC nh_offline)

add_executable(nccl-harness cli/main.c)
add_executable(nccl_harness::command ALIAS nccl-harness)
nh_strict(nccl-harness)
target_link_libraries(nccl-harness PRIVATE nh_offline_commands)
install(TARGETS nccl-harness RUNTIME DESTINATION bin)
if(NH_OFFLINE)
  target_compile_definitions(nccl-harness PRIVATE NH_OFFLINE)
  return()
endif()

add_library(nh_fault_spec STATIC sim/fault_spec.c)
nh_strict(nh_fault_spec)
target_link_libraries(nh_fault_spec PUBLIC nh_base)

add_library(nh_api INTERFACE)
target_include_directories(nh_api INTERFACE include)
target_link_libraries(nh_api INTERFACE nh_nccl_headers)

add_subdirectory(journal)
add_subdirectory(run)
add_subdirectory(sim)
add_subdirectory(mock)

# Where the command and the library find the other files, from their own paths.
add_library(nh_layout INTERFACE)
target_compile_definitions(nh_layout INTERFACE
  NH_BIN_TO_LIB="../lib"
  NH_PRIVATE_DIR="${NH_PRIVATE_DIR}"
  NH_JOURNAL_FILE="$<TARGET_FILE_NAME:nh_journal>"
  NH_RUNNER_NAME="${NH_RUNNER_NAME}"
  NH_RUNNER_FILE="${NH_PRIVATE_DIR}/${NH_RUNNER_NAME}"
  NH_SIM_NCCL_FILE="${NH_PRIVATE_DIR}/sim/${NH_NCCL_SONAME}"
  NH_SIM_CUDART_FILE="${NH_PRIVATE_DIR}/sim/${NH_CUDART_SONAME}")

file(GLOB entry_sources CONFIGURE_DEPENDS run/entry/*.c)
add_library(nccl_harness SHARED ${entry_sources})
add_library(nccl_harness::nccl_harness ALIAS nccl_harness)
nh_strict(nccl_harness)
# The journal comes before NCCL, so that it sees the calls even where it is not preloaded.
target_link_libraries(nccl_harness PUBLIC nh_api nh_journal nh_nccl nh_cudart PRIVATE nh_run nh_layout)
target_link_options(nccl_harness PRIVATE LINKER:--no-undefined LINKER:--exclude-libs=ALL)
set_target_properties(nccl_harness PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 1 LINKER_LANGUAGE C)
add_dependencies(nccl_harness nh_sim_nccl)
target_compile_definitions(nccl_harness PRIVATE NH_MPIEXEC="${MPIEXEC_EXECUTABLE}")

add_custom_command(OUTPUT catalogue.c COMMAND nh_write_catalogue catalogue.c DEPENDS nh_write_catalogue)
target_sources(nccl-harness PRIVATE cli/run.c cli/list.c cli/exec.c cli/exec_profiler.c cli/exec_program.c catalogue.c)
target_link_libraries(nccl-harness PRIVATE nh_run_options nh_layout nh_exec)
add_dependencies(nccl-harness nh_runner)

install(TARGETS nccl_harness nh_journal LIBRARY DESTINATION lib)
install(DIRECTORY include/ DESTINATION include)
