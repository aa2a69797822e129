# An installation must outlive the build tree. scripts/setup may unpack CUDA and NCCL into that
# tree, so a library found there, or in the source tree, is installed too.
set(NH_BUNDLE_DIR ${NH_PRIVATE_DIR}/nvidia)

# Sets `result` to the path, or to nothing if it is gone with the build or the source.
function(nh_lasting_path result path)
  get_filename_component(path "${path}" ABSOLUTE)
  string(FIND "${path}/" "${CMAKE_BINARY_DIR}/" in_build)
  string(FIND "${path}/" "${CMAKE_SOURCE_DIR}/" in_source)
  if(in_build EQUAL 0 OR in_source EQUAL 0)
    set(path "")
  endif()
  set(${result} "${path}" PARENT_SCOPE)
endfunction()

function(nh_bundle library soname)
  nh_lasting_path(lasting "${library}")
  if(NOT lasting)
    get_filename_component(file "${library}" REALPATH)
    install(FILES "${file}" DESTINATION lib/${NH_BUNDLE_DIR} RENAME ${soname})
    set(NH_BUNDLES TRUE PARENT_SCOPE)
  endif()
endfunction()

set(NH_BUNDLES FALSE)
nh_bundle("${CUDART_LIBRARY}" ${NH_CUDART_SONAME})
nh_bundle("${NCCL_LIBRARY}" ${NH_NCCL_SONAME})
if(CUPTI_INCLUDE_DIR)
  file(GLOB cupti "${CUPTI_INCLUDE_DIR}/../lib*/libcupti.so.${NH_CUDA_MAJOR}")
  if(cupti)
    list(GET cupti 0 cupti)
    nh_bundle("${cupti}" libcupti.so.${NH_CUDA_MAJOR})
  endif()
endif()
if(NH_BUNDLES)
  # From lib, and from the runner's folder.
  list(APPEND CMAKE_INSTALL_RPATH "$ORIGIN/${NH_BUNDLE_DIR}" "$ORIGIN/../${NH_BUNDLE_DIR}")
endif()
