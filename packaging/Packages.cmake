# `cpack` in the build tree makes a tarball and, where dpkg is, a Debian package.
set(CPACK_PACKAGE_NAME nccl-harness)
set(CPACK_PACKAGE_VENDOR "the nccl-harness authors")
set(CPACK_PACKAGE_CONTACT "${CPACK_PACKAGE_VENDOR}")
set(CPACK_PACKAGE_DESCRIPTION
  "A command and a C library, launched by MPI, that qualify GPU nodes and NCCL\nupgrades. This build is for CUDA ${NH_CUDA_MAJOR}.")
set(CPACK_PACKAGE_FILE_NAME nccl-harness-${PROJECT_VERSION}-cuda${NH_CUDA_MAJOR}-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_RESOURCE_FILE_LICENSE ${PROJECT_SOURCE_DIR}/LICENSE)
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
  OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
set(CPACK_SOURCE_GENERATOR TGZ)
set(CPACK_SOURCE_IGNORE_FILES "/\\.git/" "^${PROJECT_SOURCE_DIR}/(build[^/]*|nccl-harness-[^/]*)/")

set(CPACK_GENERATOR TGZ)
find_program(NH_DPKG dpkg)
if(NH_DPKG)
  list(APPEND CPACK_GENERATOR DEB)
endif()
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION utils)

# Only what the offline commands need is a dependency, so the package installs on a laptop.
execute_process(COMMAND getconf GNU_LIBC_VERSION OUTPUT_VARIABLE libc)
string(REGEX MATCH "[0-9]+\\.[0-9]+" libc "${libc}")
set(CPACK_DEBIAN_PACKAGE_DEPENDS "libc6 (>= ${libc}), libcsv3, libyajl2, zlib1g")
# `diagnose` uses addr2line if it is there.
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS binutils)
if(MPI_C_LIBRARIES MATCHES "^/usr/lib/[^;]*openmpi")
  string(APPEND CPACK_DEBIAN_PACKAGE_RECOMMENDS ", openmpi-bin")
elseif(MPI_C_LIBRARIES MATCHES "^/usr/lib/[^;]*mpich")
  string(APPEND CPACK_DEBIAN_PACKAGE_RECOMMENDS ", mpich")
endif()
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "libnccl2, libcmocka-dev, bash-completion")

include(CPack)
