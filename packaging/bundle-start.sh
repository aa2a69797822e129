#!/bin/sh
# A bundle's bin/nccl-harness, and the mpiexec and orted in its libexec. Each points the bundle's
# Open MPI at its own files, and becomes the real program.
self=$0
[ ! -L "$self" ] || self=$(readlink -f -- "$self")
case $self in */*) ;; *) self=./$self ;; esac
top=$(CDPATH='' cd -P -- "${self%/*}/.." && pwd) || exit 3
name=${self##*/}
mpi=$top/lib/nccl-harness/mpi

# Any other command may start a program that has an MPI of its own.
if [ "$name" != nccl-harness ] || [ "${1:-}" = run ] || [ "${1:-}" = check ]; then
    # A site's settings are for its own Open MPI, and name folders and transports that this one lacks.
    unset OPAL_PREFIX OPAL_LIBDIR OPAL_PKGLIBDIR OPAL_DATADIR OPAL_PKGDATADIR OPAL_BINDIR PMIX_INSTALL_PREFIX \
        OMPI_MCA_mca_base_component_path OMPI_MCA_mca_component_path OMPI_MCA_coll OMPI_MCA_mtl OMPI_MCA_osc
    export OPAL_DESTDIR="$mpi" PMIX_DESTDIR="$mpi" OMPI_MCA_pml=ob1 NH_MPIEXEC="$top/libexec/mpiexec"
    case ${OMPI_MCA_btl:-^} in ^*) ;; *) unset OMPI_MCA_btl ;; esac
fi

case $name in
mpiexec) OMPI_MCA_orte_launch_agent=$top/libexec/orted exec "$mpi/usr/bin/orterun" "$@" ;;
orted) exec "$mpi/usr/bin/orted" "$@" ;;
*) exec "$top/libexec/nccl-harness" "$@" ;;
esac
