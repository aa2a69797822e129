add_library(nh_link STATIC link.c)
nh_strict(nh_link)
target_link_libraries(nh_link PRIVATE nh_base MPI::MPI_C)

# A job script finds job.sh from the command's path, in the build tree as in an installation.
file(GLOB jobs CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.sbatch *.pbs *.sh)
foreach(job ${jobs})
  configure_file(${job} ${PROJECT_BINARY_DIR}/share/nccl-harness/jobs/${job} COPYONLY)
endforeach()
install(PROGRAMS ${jobs} DESTINATION share/nccl-harness/jobs)
