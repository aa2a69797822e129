# nccl_harness_mock(TARGET): links a test with cmocka and the mocks, and sends its NCCL and CUDA
# calls to them. That covers the test's own objects and static libraries, not shared ones.
function(nccl_harness_mock target)
  if(NOT TARGET nccl_harness::mock)
    message(FATAL_ERROR "nccl_harness_mock needs cmocka, both here and where nccl-harness is built.")
  endif()
  get_target_property(flags nccl_harness::mock NH_MOCKED_FUNCTIONS)
  list(TRANSFORM flags PREPEND LINKER:--wrap=)
  target_link_options(${target} PRIVATE ${flags})
  # As a property, which suits either signature of target_link_libraries.
  set_property(TARGET ${target} APPEND PROPERTY LINK_LIBRARIES nccl_harness::mock)
endfunction()
