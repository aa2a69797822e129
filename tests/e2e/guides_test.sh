#!/usr/bin/env bash
# The guides, followed as written from an installation. scripts/test-bundle follows them from the package and the bundle.
# shellcheck source=lib.sh
source "$(dirname "$0")/lib.sh"
# shellcheck source=users_build.sh
source "$root/tests/e2e/users_build.sh"
# shellcheck source=slurm.sh
source "$root/tests/e2e/slurm.sh"

# follow TAG GUIDE
follow() {
    expect_exit 0 "$cmake" --install "$build" --prefix "$PWD/prefix"
    PATH=$PATH:$(dirname "$(command -v "$cmake")") expect_exit 0 bash "$root/tests/e2e/follow_guides.sh" "$PWD/prefix" "$@"
}

test_accept_a_cluster() { # busy
    follow '' accept-a-cluster.md ../../README.md
}

test_check_a_node_from_slurm() {
    start_slurm
    SLURMD_NODENAME=localhost follow slurm check-a-node.md
    await 60 node_is_idle
}

test_find_why_a_job_died() {
    follow '' find-why-a-job-died.md
}

test_gate_a_night_and_an_upgrade() {
    follow '' gate.md
}

test_your_own_code() {
    follow compiler test-your-code.md
}

test_a_guide_that_shows_other_output_fails() {
    local guides=prefix/share/doc/nccl-harness/docs/guides
    mkdir -p "$guides"
    # shellcheck disable=SC2016 # Markdown
    printf '```console\n$ echo rank 2 took 1.5 s\nrank %s took 9.25 ...\n```\n' 2 3 >"$guides/start.md"
    expect_exit 1 bash "$root/tests/e2e/follow_guides.sh" prefix ''
    expect_text 'the output lacks: rank 3 took'
}

"$@"
