nh_unit_test(compare nh_offline)
nh_unit_test(error_rates nh_offline)

add_executable(made_up_run e2e/made_up_run.c)
target_link_libraries(made_up_run PRIVATE nh_offline nh_common)
add_executable(bench_reports bench/reports.c)
target_link_libraries(bench_reports PRIVATE nh_offline nh_common)
