nh_unit_test(options nh_run_options)
nh_unit_test(kernels nh_kernels_host nh_formula)
nh_unit_test(pattern nh_formula nh_nccl_headers)
target_sources(test_pattern PRIVATE ${PROJECT_SOURCE_DIR}/harness/sim/nccl/arithmetic.c)
nh_unit_test(sim_cuda nh_fault_spec ${simulator})
nh_unit_test(sim_nccl nh_base ${simulator})
nh_unit_test(journal nh_journal nh_journal_format ${simulator})
set_property(TEST unit.journal APPEND PROPERTY ENVIRONMENT NH_SIM_NCCL=23207)
nh_unit_test(supervisor nh_run nh_journal ${simulator})
nh_unit_test(context nh_run nh_journal ${simulator})
# These reach some of the simulator only through dlsym or the journal.
target_link_options(test_sim_cuda PRIVATE LINKER:--no-as-needed)
target_link_options(test_journal PRIVATE LINKER:--no-as-needed)

add_executable(bench_kernels bench/kernels.c)
target_link_libraries(bench_kernels PRIVATE nh_kernels nh_kernels_host nh_offline nh_cudart nh_common)
set_target_properties(bench_kernels PROPERTIES LINKER_LANGUAGE C)

add_executable(misbehaving e2e/misbehaving.c)
target_link_libraries(misbehaving PRIVATE nccl_harness nh_common)
add_library(interposer MODULE e2e/interposer.c)
target_link_libraries(interposer PRIVATE nh_nccl_headers nh_common)

nh_unit_test(lead nh_run nh_journal ${simulator})
target_link_options(test_lead PRIVATE
  LINKER:--wrap=nh_now_s,--wrap=nh_member_step,--wrap=nh_link_send,--wrap=nh_run_writer_show_progress
  LINKER:--wrap=nh_rank_writer_add_symptom)
nh_unit_test(clock nh_run nh_journal ${simulator})
nh_unit_test(preflight nh_run nh_journal ${simulator})
nh_unit_test(schedule nh_run nh_journal ${simulator})

# Slurm's programs load this, and they have no sanitizer's runtime.
add_library(loopback_host MODULE e2e/loopback_host.c)
target_compile_options(loopback_host PRIVATE -fno-sanitize=all -U_FORTIFY_SOURCE)
target_link_options(loopback_host PRIVATE -fno-sanitize=all)
add_library(onlooker MODULE e2e/onlooker.c)
target_link_libraries(onlooker PRIVATE nh_common)
