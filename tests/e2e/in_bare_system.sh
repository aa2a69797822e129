#!/usr/bin/env bash
# What scripts/test-bundle runs in its minimal Debian, which has /bundle.tar.gz and /libnccl.so.2.
set -euo pipefail

fail() {
    echo "FAILED: $*" >&2
    tail -n 40 log >&2
    exit 1
}

# expect CODE TEXT COMMAND...
expect() {
    local code=0
    "${@:3}" >log 2>&1 || code=$?
    [[ $code == "$1" && $(<log) == *"$2"* ]] || fail "exit $code, expected $1 and '$2': ${*:3}"
}

cd "$(mktemp -d)"
touch log
[[ $EUID != 0 && -z $(type -P cc mpirun nvcc python3) ]] || fail "this is no bare system with an unprivileged user"
tar -xzf /bundle.tar.gz
mv nccl-harness 'moved bundle'
bundle=$PWD/moved\ bundle
ln -s "$bundle/bin/nccl-harness" harness
export NCCL_SOCKET_IFNAME=lo

expect 0 '4 ranks, SIMULATED (exit 0)' ./harness run -g 4 --sim --quick --out main
expect 0 PASS ./harness reduce main
expect 1 'rank 2' ./harness run -g 3 --sim --quick group/empty-group --sim-fault corrupt:rank=2
! grep -q -- ----------- log || fail "the launcher's banner shows"
expect 0 '1 rank,' ./harness run --sim group/empty-group
expect 0 '2 ranks' "$bundle/libexec/mpiexec" --mca oob_tcp_if_include lo --mca plm isolated --mca btl self,vader --oversubscribe -n 2 \
    "$bundle/bin/nccl-harness" run --sim group/empty-group

# A site's own MPI, as in NVIDIA's containers, must not get in the way.
mkdir site
echo junk >site/libmpi.so.40
expect 0 '2 ranks' env LD_LIBRARY_PATH="$PWD/site" OPAL_PREFIX=/opt/hpcx/ompi OMPI_MCA_pml=ucx OMPI_MCA_btl=self,openib \
    ./harness run -g 2 --sim group/empty-group

expect 3 'NCCL was not found' ./harness run -g all
wheel=$PWD/venv/lib/python3.12/site-packages/nvidia/nccl/lib
mkdir -p "$wheel"
ln -s /libnccl.so.2 "$wheel"
expect 3 'NCCL is /libnccl.so.2, from an installed wheel' env PATH="$PWD/venv/bin:$PATH" VIRTUAL_ENV="$PWD/venv" ./harness run -g all
grep -q 'no usable GPU' log || fail "it did not get as far as the GPU"
expect 3 "from the loader's path" env LD_LIBRARY_PATH="$wheel" ./harness run -g 2
expect 3 'from --nccl' ./harness run -g 2 --nccl "$wheel"

expect 0 'Wrote nccl-harness-simulated-report' "$bundle/bin/gpu-report" --sim --quick
expect 2 'this is no Slurm job' env NH_COMMAND="$PWD/harness" bash "$bundle/share/nccl-harness/jobs/nightly.sbatch"
expect 0 'the nightly job ends with exit 0' env NH_COMMAND="$PWD/harness" PBS_JOBID=1 PBS_NODEFILE="$(hostname | sed p >nodes && echo "$PWD/nodes")" \
    OMPI_MCA_oob_tcp_if_include=lo OMPI_MCA_plm=isolated bash "$bundle/share/nccl-harness/jobs/nightly.pbs" sweep/all-reduce --sim --quick --launches 1
for licence in libopenmpi3 libcsv3 libyajl2 libhwloc15 'libcudart.so.*'; do
    compgen -G "$bundle/share/doc/nccl-harness/licences/$licence.txt" >/dev/null || fail "no licence of $licence"
done
