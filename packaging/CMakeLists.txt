# What an installation holds beside the binaries and headers, and the packages of it.

set(man_page ${PROJECT_BINARY_DIR}/share/man/man1/nccl-harness.1)
add_custom_command(OUTPUT ${man_page}
  COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/write-man-page.sh $<TARGET_FILE:nccl-harness> ${man_page}
  DEPENDS nccl-harness write-man-page.sh VERBATIM)
add_custom_target(nh_man_page ALL DEPENDS ${man_page})
install(FILES ${man_page} DESTINATION share/man/man1)
install(FILES completion.bash DESTINATION share/bash-completion/completions RENAME nccl-harness)

install(FILES ../README.md ../CONTRIBUTING.md ../LICENSE ../NOTICE DESTINATION share/doc/nccl-harness)
install(DIRECTORY ../docs DESTINATION share/doc/nccl-harness)
install(DIRECTORY container DESTINATION share/nccl-harness)
install(DIRECTORY ../examples DESTINATION share/nccl-harness PATTERN build* EXCLUDE)

# The CUDA and NCCL of this build are the default for its users.
get_filename_component(cudart_dir ${CUDART_LIBRARY} DIRECTORY)
get_filename_component(nccl_dir ${NCCL_LIBRARY} DIRECTORY)
nh_lasting_path(NH_CUDART_LIBRARY_DIR ${cudart_dir})
nh_lasting_path(NH_NCCL_LIBRARY_DIR ${nccl_dir})
nh_lasting_path(NH_CUDART_INCLUDE_DIR ${CUDART_INCLUDE_DIR})
nh_lasting_path(NH_NCCL_INCLUDE_DIR ${NCCL_INCLUDE_DIR})
set(NH_MOCKED_FUNCTIONS)
if(TARGET nh_mock)
  get_target_property(NH_MOCKED_FUNCTIONS nh_mock NH_MOCKED_FUNCTIONS)
endif()

include(CMakePackageConfigHelpers)
configure_file(nccl_harnessConfig.cmake.in nccl_harnessConfig.cmake @ONLY)
write_basic_package_version_file(nccl_harnessConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/nccl_harnessConfig.cmake
  ${CMAKE_CURRENT_BINARY_DIR}/nccl_harnessConfigVersion.cmake ../cmake/nccl_harnessMock.cmake
  DESTINATION lib/cmake/nccl_harness)

include(PkgConfigFiles.cmake)
if(NH_TOP_LEVEL)
  include(Packages.cmake)
endif()
