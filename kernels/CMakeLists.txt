add_library(nh_formula STATIC formula.c)
nh_strict(nh_formula)

add_library(nh_kernels STATIC kernels.cu)
nh_strict(nh_kernels)
target_link_libraries(nh_kernels PUBLIC nh_formula nh_cudart_headers)
# Without these two, nvcc's launch stubs would need the C++ runtime.
target_compile_options(nh_kernels PRIVATE -Xcompiler=-fno-exceptions,-fno-threadsafe-statics,-fvisibility=hidden)
set_target_properties(nh_kernels PROPERTIES CUDA_RESOLVE_DEVICE_SYMBOLS OFF)
if(NH_WERROR)
  target_compile_options(nh_kernels PRIVATE --Werror=all-warnings -Xptxas=--warn-on-spills,--warn-on-local-memory-usage)
endif()
if(NH_DEFAULT_ARCHITECTURES)
  # Code for every major architecture that this nvcc knows, and PTX for those to come.
  set_target_properties(nh_kernels PROPERTIES CUDA_ARCHITECTURES OFF)
  target_compile_options(nh_kernels PRIVATE -arch=all-major -Wno-deprecated-gpu-targets)
endif()

add_library(nh_kernels_host STATIC host.c)
nh_strict(nh_kernels_host)
target_link_libraries(nh_kernels_host PUBLIC nh_cudart_headers)
target_compile_options(nh_kernels_host PRIVATE -O3 -fno-strict-aliasing -fno-trapping-math)
