add_executable(large_run bench/large_run.c)
target_link_libraries(large_run PRIVATE nh_offline nh_common)

file(GLOB fuzzed_commands CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/harness/cli/*.c)
list(FILTER fuzzed_commands INCLUDE REGEX "/(analyze|audit|compare|diagnose|ncu|nsys|print|reduce)[a-z_]*\\.c$")
list(TRANSFORM fuzzed_commands PREPEND ${PROJECT_SOURCE_DIR}/)
# Objects, since commands.h declares the commands weak.
add_library(fuzz_targets OBJECT fuzz/fuzz.c fuzz/forms.c fuzz/commands.c fuzz/tables.c fuzz/words.c ${fuzzed_commands})
target_link_libraries(fuzz_targets PUBLIC nh_run_options nh_offline nh_common)

# Needs clang, and the flags that scripts/fuzz gives.
add_executable(fuzz_libfuzzer EXCLUDE_FROM_ALL fuzz/libfuzzer.c)
target_link_libraries(fuzz_libfuzzer PRIVATE fuzz_targets)
target_link_options(fuzz_libfuzzer PRIVATE -fsanitize=fuzzer)

add_executable(fuzz_seeded fuzz/seeded.c)
target_link_libraries(fuzz_seeded PRIVATE fuzz_targets)
function(nh_seeded_test target rounds)
  file(GLOB seeds CONFIGURE_DEPENDS fuzz/seeds/${target}/*)
  add_test(NAME fuzz.${target} COMMAND fuzz_seeded ${target} ${rounds} ${seeds})
  set_tests_properties(fuzz.${target} PROPERTIES TIMEOUT 600)
endfunction()
# A second or two each.
nh_seeded_test(csv 10000)
nh_seeded_test(numbers 10000)
nh_seeded_test(ranks 1500)
nh_seeded_test(options 15000)
nh_seeded_test(reduce 400)
nh_seeded_test(analyze 1500)
nh_seeded_test(audit 2500)
nh_seeded_test(ncu 2500)
nh_seeded_test(nsys 2500)
nh_seeded_test(diagnose 300)
