# shellcheck shell=bash
# What a user's own build needs, for the tests that compile against an installation.
# shellcheck disable=SC2154,SC2034 # lib.sh sets build and root, and the tests use cmake

cmake=${NH_CMAKE:-cmake}

cached() {
    sed -n "s/^$1:[A-Z]*=//p" "$build/CMakeCache.txt"
}

# Sanitized libraries can be linked only into sanitized programs.
sanitize=$(cached NH_SANITIZE)
export CFLAGS=${sanitize:+-fsanitize=$sanitize}
# An installation leaves out headers that were unpacked into the build tree.
headers=("$(cached NCCL_INCLUDE_DIR)" "$(cached CUDART_INCLUDE_DIR)")
for folder in "${headers[@]}"; do
    [[ $folder != "$build"/* && $folder != "$root"/* ]] ||
        export CPATH=$folder${CPATH:+:$CPATH} CMAKE_INCLUDE_PATH=$folder${CMAKE_INCLUDE_PATH:+:$CMAKE_INCLUDE_PATH}
done
