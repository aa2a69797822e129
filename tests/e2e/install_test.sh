#!/usr/bin/env bash
# The installed tree, its packages, and other people's projects that use them.
source "$(dirname "$0")/lib.sh"
# shellcheck source=users_build.sh
source "$root/tests/e2e/users_build.sh"

# Installs, and moves the tree to $prefix.
install_moved() {
    expect_exit 0 "$cmake" --install "$build" --strip --prefix "$PWD/first"
    prefix=$PWD/${1:-moved}
    mv first "$prefix"
    harness=$prefix/bin/nccl-harness
}

# The examples' programs are in the given folder.
expect_examples_work() {
    expect_exit 0 "$1/test_retry"
    expect_text 'PASSED  ] 5 test'
    ldd "$1/test_retry" >log
    ! grep -E 'libcuda|libnccl|libmpi' log || fail "the unit test links that"
    expect_exit 0 "$mpiexec" -n 2 "$1/own_case" --sim --isolate --out passing
    expect_json '.verdict == "pass" and .cases[0].name == "mine/sum"' passing/summary.json
}

test_a_moved_tree_runs_the_main_job() {
    install_moved 'moved here'
    # Only the optional CUPTI, if it was unpacked into the build tree, is also looked for there.
    if [[ -z $sanitize ]] && grep -raoE "($root|$build)/[[:print:]]*" "$prefix" | grep -vF "$(cached CUPTI_INCLUDE_DIR)/.."; then
        fail "the tree names the source or the build"
    fi
    mkdir loaded
    LD_DEBUG=libs LD_DEBUG_OUTPUT=$PWD/loaded/by sim 0 2 --isolate
    expect_json '.verdict == "pass" and (.cases | length > 20)'
    grep -rq "calling init: $prefix/lib/.*libnccl_harness.so" loaded || fail "another library ran"
    expect_no_text "$build/" loaded
    expect_text "nccl_library=$prefix/" out/manifest.txt
}

test_the_library_exports_its_api_and_no_more() {
    install_moved
    sed -n 's/^NH_API [^(]*[ *]\(nh_[a-z_0-9]*\)(.*/\1/p' "$prefix"/include/nccl_harness/*.h | sort >declared
    expect_text nh_main declared
    nm -D --defined-only --format=posix "$prefix/lib/libnccl_harness.so" | cut -d ' ' -f 1 | sort >exported
    diff declared exported || fail "the headers (<) and the library (>) differ"
    nm -g --defined-only --format=posix "$prefix/lib/libnccl_harness_mock.a" >log
    ! grep -vE '^(nh_mock_|__wrap_|__odr_asan)|:$' log || fail "the mocks could clash with a user's names"
}

test_the_offline_commands_load_no_cuda_nccl_or_mpi() {
    install_moved
    rm -r "${prefix:?}/lib"
    cp -r "$root/tests/e2e/format-1" run
    mkdir loaded
    export LD_DEBUG=files LD_DEBUG_OUTPUT=$PWD/loaded/by
    expect_exit 0 "$harness" list
    expect_exit 1 "$harness" reduce run
    expect_text "7 passed, 1 failed"
    for command in $("$harness" --help | awk '/^  [a-z]/ && $1 != "run" && $1 != "exec" { print $1 }'); do
        expect_exit 0 "$harness" "$command" --help
        # Whatever each makes of a run directory, it gets as far as reading it.
        "$harness" "$command" run >log 2>&1 || (($? <= 5)) || fail "$command did not run"
    done
    unset LD_DEBUG
    expect_text file=libcsv <(cat loaded/*)
    ! grep -rE 'file=[^ ]*lib(cuda|cupti|nccl|mpi|nvidia)' loaded || fail "see above"
    expect_exit 3 "$harness" run --sim
    expect_text 'is missing from this installation'
}

test_the_examples_build_with_find_package() {
    install_moved 'moved here'
    expect_exit 0 "$cmake" -S "$prefix/share/nccl-harness/examples" -B theirs -DCMAKE_PREFIX_PATH="$prefix" \
        -DMPI_C_COMPILER="$(cached MPI_C_COMPILER)"
    expect_exit 0 "$cmake" --build theirs
    expect_examples_work theirs

    expect_exit 4 "$mpiexec" -n 3 theirs/own_case --sim --out out --timeout 2 --sim-fault hang:rank=2,call=ncclAllReduce
    expect_case mine/sum timeout '[2]' ncclAllReduce
    expect_text 'repeat: mpirun -np 3 theirs/own_case mine/sum '
    [[ -s out/report.html && -s out/junit.xml && -s out/raw/rank2_cases.csv && -n $(ls out/journal) ]] || fail "$(ls -R out)"
    expect_same_offline 4

    expect_exit 0 "$mpiexec" -n 2 theirs/own_mpi --sim --quick --isolate --out timed
    expect_text 'the real work would start here'
    [[ $(grep -c 'broadcast time,16384,' timed/raw/rank1_measurements.csv) == 4 ]] || fail "not four samples"
}

test_find_package_names_what_is_missing() {
    install_moved
    mkdir theirs
    ask() {
        printf 'cmake_minimum_required(VERSION 3.18)\nproject(p C)\nfind_package(nccl_harness %s)\n' "$2" >theirs/CMakeLists.txt
        expect_exit "$1" "$cmake" -S theirs -B theirs/build -DCMAKE_PREFIX_PATH="$prefix"
    }
    ask 1 '1.0 REQUIRED'
    ask 1 'REQUIRED COMPONENTS mocks'
    expect_text "'mocks'"
    rm "$prefix/lib/libnccl_harness_mock.a"
    ask 0 REQUIRED
    ask 1 'REQUIRED COMPONENTS mock'
    expect_text cmocka
}

test_pkg_config_serves_c_and_cxx() {
    install_moved
    export PKG_CONFIG_PATH=$prefix/lib/pkgconfig
    [[ "nccl-harness $(pkg-config --modversion nccl_harness)" == "$("$harness" --version)" ]] || fail "the version"
    read -ra library < <(pkg-config --cflags --libs nccl_harness)
    read -ra mock < <(pkg-config --cflags --libs nccl_harness_mock)
    for compiler in 'cc -x c -std=gnu11' 'c++ -x c++ -std=c++20 -Wno-missing-field-initializers'; do
        read -ra compile <<<"$compiler -Wall -Wextra -Werror $CFLAGS"
        expect_exit 0 "${compile[@]}" "$root/examples/own_case.c" "${library[@]}" -o own_case
        expect_exit 0 "${compile[@]}" "$root"/examples/{test_,}retry.c "${mock[@]}" -o test_retry
        rm -rf passing
        expect_examples_work .
    done
}

# The one nested build of the harness. Its NCCL lies in the build tree, as after scripts/setup.
test_fetch_content_and_then_lose_the_build() { # busy
    mkdir -p upstream theirs/nccl/{include,lib}
    cp -r "$root"/{CMakeLists.txt,LICENSE,NOTICE,CONTRIBUTING.md,README.md,cases,cmake,docs,examples,harness,kernels,mpi,packaging} upstream
    (cd upstream && git init -q && git add . && git -c user.name=test -c user.email=test@localhost -c commit.gpgsign=false commit -qm test && git tag tested)
    ln -s "${headers[0]}/nccl.h" theirs/nccl/include
    ln -s "$(cached NCCL_LIBRARY)" theirs/nccl/lib/libnccl.so.2
    expect_exit 0 "$cmake" -S "$root/examples" -B theirs -DNCCL_HARNESS_URL="file://$PWD/upstream" -DNCCL_HARNESS_TAG=tested \
        -DNCCL_HOME="$PWD/theirs/nccl" -DCMAKE_CUDA_COMPILER="$(cached CMAKE_CUDA_COMPILER)" -DCMAKE_CUDA_ARCHITECTURES=80-virtual \
        -DMPI_C_COMPILER="$(cached MPI_C_COMPILER)" -DCMAKE_C_STANDARD=99 -DBUILD_SHARED_LIBS=ON
    expect_exit 0 "$cmake" --build theirs --parallel 2
    expect_examples_work theirs
    grep -qx 'CMAKE_BUILD_TYPE:STRING=' theirs/CMakeCache.txt || fail "it chose their build type"
    [[ ! -e theirs/CPackConfig.cmake && ! -e theirs/compile_commands.json && ! -e theirs/bin ]] || fail "it left files in their build"
    (cd theirs && expect_exit 0 "${cmake%cmake}ctest" -N && expect_text 'Total Tests: 1')

    expect_exit 0 "$cmake" --install theirs --prefix "$PWD/prefix"
    rm -rf theirs upstream
    harness=$PWD/prefix/bin/nccl-harness
    sim 0 2 group
    LD_LIBRARY_PATH='' ldd prefix/lib/nccl-harness/nccl-harness-runner >log
    grep -q "libnccl.so.2 => $PWD/prefix/.*nvidia/libnccl.so.2" log || fail "their NCCL went with the build"
}

test_the_packages_hold_the_installation() {
    install_moved
    list() { (cd "$1" && find . ! -type d | sort); }
    expect_exit 0 "${cmake%cmake}cpack" --config "$build/CPackConfig.cmake" -B packages
    mkdir tarball
    tar -xzf packages/nccl-harness-*.tar.gz -C tarball --strip-components 1
    diff <(list "$prefix") <(list tarball) || fail "the tarball differs"
    for file in share/{man/man1/nccl-harness.1,bash-completion/completions/nccl-harness,doc/nccl-harness/LICENSE} \
        lib/{pkgconfig/nccl_harness.pc,nccl-harness/plugins} include/nccl_harness/mock.h; do
        [[ -e tarball/$file ]] || fail "no $file"
    done
    diff <(list "$root/mpi" | grep -E '\.(sbatch|pbs|sh)$') <(list tarball/share/nccl-harness/jobs) || fail "the job scripts differ"
    harness=$PWD/tarball/bin/nccl-harness
    sim 0 2 group/empty-group

    command -v dpkg-deb >/dev/null || skip "the tarball is right, and there is no dpkg for the .deb"
    dpkg-deb -x packages/nccl-harness_*.deb deb
    diff <(list "$prefix") <(list deb/usr) || fail "the .deb differs"
    dpkg-deb -f packages/nccl-harness_*.deb Depends >log
    expect_text libcsv3
    ! grep -E 'cuda|nccl|mpi' log || fail "the offline commands need none of that"
    harness=$PWD/deb/usr/bin/nccl-harness
    sim 0 2 group/empty-group
}

"$@"
