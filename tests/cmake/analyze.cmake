nh_unit_test(input nh_offline)
nh_unit_test(nccl_tests nh_offline)
nh_unit_test(analyze nh_offline)
nh_unit_test(clock nh_run nh_journal ${simulator})

add_executable(per_iteration_json bench/per_iteration_json.c)
target_link_libraries(per_iteration_json PRIVATE nh_offline nh_common)
