# Slurm's programs load this, and they have no sanitizer's runtime.
add_library(loopback_host MODULE e2e/loopback_host.c)
target_compile_options(loopback_host PRIVATE -fno-sanitize=all -U_FORTIFY_SOURCE)
target_link_options(loopback_host PRIVATE -fno-sanitize=all)
