add_library(nh_run_options STATIC options.c sweep_options.c sim_options.c select.c settings.c variant.c libraries.c loader.c
  nccl_wheel.c sweep_variables.c ../nccl/variables.c)
nh_strict(nh_run_options)
target_link_libraries(nh_run_options PUBLIC nh_fault_spec PRIVATE nh_layout)

# Objects, so that the library and the unit tests are made of the same code.
file(GLOB run_sources CONFIGURE_DEPENDS context/*.c supervisor/*.c)
add_library(nh_run OBJECT ${run_sources} channel.c job.c launch_record.c schedule.c protocol.c ../nccl/release.c
  ../traffic/collective.c ../traffic/patterns.c)
nh_strict(nh_run)
target_link_libraries(nh_run PUBLIC nh_api nh_offline nh_run_options nh_journal_format nh_link nh_kernels
  PRIVATE nh_profiling_headers)
