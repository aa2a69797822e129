nh_unit_test(nccl_without_gpu ${simulator})
add_executable(test_real_nccl unit/test_nccl_without_gpu.c)
target_include_directories(test_real_nccl SYSTEM PRIVATE ${CMOCKA_INCLUDE_DIR})
target_link_libraries(test_real_nccl PRIVATE nh_nccl nh_common ${CMOCKA_LIBRARY})
add_test(NAME unit.real_nccl COMMAND test_real_nccl)
set_tests_properties(unit.real_nccl PROPERTIES TIMEOUT 300 ENVIRONMENT "NCCL_SOCKET_IFNAME=lo;NCCL_RAS_ENABLE=0")

# Each row of the fault matrix is a test, and a case that is in no row fails the build.
set(matrix ${CMAKE_CURRENT_SOURCE_DIR}/e2e/fault_matrix)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${matrix}.txt)
file(STRINGS ${matrix}.txt rows REGEX "^[a-z]")
foreach(row ${rows})
  string(REGEX MATCH "^[a-z0-9_]+" name "${row}")
  nh_script_test(e2e.matrix.${name} ${matrix}.sh run_row ${name})
endforeach()
add_custom_command(OUTPUT fault_matrix.checked DEPENDS nccl-harness ${matrix}.txt ${matrix}.sh
  COMMAND ${CMAKE_COMMAND} -E env NH_BUILD=${PROJECT_BINARY_DIR} bash ${matrix}.sh check_coverage
  COMMAND ${CMAKE_COMMAND} -E touch fault_matrix.checked
  COMMENT "Checking that a fault turns every case red")
add_custom_target(fault_matrix ALL DEPENDS fault_matrix.checked)
