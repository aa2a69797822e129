add_library(nh_link STATIC link.c)
nh_strict(nh_link)
target_link_libraries(nh_link PRIVATE nh_base MPI::MPI_C)
