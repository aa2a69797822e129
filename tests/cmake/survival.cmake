add_library(onlooker MODULE e2e/onlooker.c)
target_link_libraries(onlooker PRIVATE nh_common)
