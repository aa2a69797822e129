if(NOT CMOCKA_INCLUDE_DIR OR NOT CMOCKA_LIBRARY)
  message(WARNING "The mock library is left out: it needs libcmocka-dev.")
  return()
endif()

# The sources are the one list of what is mocked.
set(names)
foreach(source nccl.c cuda.c)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${source})
  file(READ ${source} text)
  string(REGEX MATCHALL "\nMOCK[A-Z_]*\\([A-Za-z]+" found "${text}")
  list(TRANSFORM found REPLACE ".*\\(" "")
  list(APPEND names ${found})
endforeach()
list(JOIN names "\",\"" quoted)

# Static, since --wrap acts only where the test itself is linked.
add_library(nh_mock STATIC state.c nccl.c cuda.c)
add_library(nccl_harness::mock ALIAS nh_mock)
nh_strict(nh_mock)
target_compile_definitions(nh_mock PRIVATE "NH_MOCK_NAMES=\"${quoted}\"")
# cmocka puts file names into the code, and stripping leaves an archive as it is.
target_compile_options(nh_mock PRIVATE -ffile-prefix-map=${PROJECT_SOURCE_DIR}=. -ffile-prefix-map=${PROJECT_BINARY_DIR}=.)
target_include_directories(nh_mock PUBLIC include)
target_include_directories(nh_mock SYSTEM PUBLIC ${CMOCKA_INCLUDE_DIR})
target_link_libraries(nh_mock PUBLIC nh_nccl_headers ${CMOCKA_LIBRARY})
set_target_properties(nh_mock PROPERTIES OUTPUT_NAME nccl_harness_mock NH_MOCKED_FUNCTIONS "${names}")

install(TARGETS nh_mock ARCHIVE DESTINATION lib)
install(DIRECTORY include/ DESTINATION include)
