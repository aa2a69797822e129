nh_unit_test(preflight nh_run nh_journal ${simulator})
nh_unit_test(schedule nh_run nh_journal ${simulator})
