# Finds what every build needs. Nothing is downloaded here; scripts/setup does that.

# Stops with the package to install if a header or a library is missing.
function(nh_import target header library remedy)
  string(TOUPPER ${library} key)
  find_path(${key}_INCLUDE_DIR ${header} HINTS ${ARGN} PATH_SUFFIXES include)
  find_library(${key}_LIBRARY NAMES ${library} ${NH_${key}_SONAME} NAMES_PER_DIR HINTS ${ARGN} PATH_SUFFIXES lib lib64)
  if(NOT ${key}_INCLUDE_DIR OR NOT ${key}_LIBRARY)
    message(FATAL_ERROR "${header} or lib${library} was not found. ${remedy}, or run scripts/setup.")
  endif()
  add_library(${target}_headers INTERFACE)
  target_include_directories(${target}_headers SYSTEM INTERFACE ${${key}_INCLUDE_DIR})
  add_library(${target} SHARED IMPORTED)
  set_target_properties(${target} PROPERTIES IMPORTED_LOCATION ${${key}_LIBRARY} INTERFACE_LINK_LIBRARIES ${target}_headers)
endfunction()

nh_import(nh_csv csv.h csv "Install libcsv-dev")
nh_import(nh_zlib zlib.h z "Install zlib1g-dev")
nh_import(nh_yajl yajl/yajl_gen.h yajl "Install libyajl-dev")
find_path(FAST_FLOAT_INCLUDE_DIR fast_float/fast_float.h)
if(NOT FAST_FLOAT_INCLUDE_DIR)
  message(FATAL_ERROR "fast_float/fast_float.h was not found. Install libfast-float-dev, or run scripts/setup.")
endif()

# For the mock library and the tests.
find_path(CMOCKA_INCLUDE_DIR cmocka.h)
find_library(CMOCKA_LIBRARY cmocka)

set(THREADS_PREFER_PTHREAD_FLAG ON)
find_package(Threads REQUIRED)
