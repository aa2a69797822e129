#!/usr/bin/env bash
# The shape of the source tree, and the manual's links.
# shellcheck source=lib.sh
source "$(dirname "${BASH_SOURCE[0]}")/lib.sh"

# Each folder may include only from itself and those before it.
layers=(base kernels mpi journal sim mock table compare reduce import report analyze diagnose run entry cli)

test_dependencies_run_one_way() {
    local allowed=' ' layer folder used
    for layer in "${layers[@]}"; do
        allowed+="$layer "
        folder=$root/harness/$layer
        [[ -d $folder ]] || folder=$root/$layer
        while read -r used; do
            [[ $allowed == *" $used "* ]] || fail "$layer includes from $used"
        done < <(grep -rhoP '#include "\K[a-z]+(?=/)' "$folder" | sort -u)
    done
    for folder in "$root"/harness/*/; do
        [[ "$allowed include plugins " == *" $(basename "$folder") "* ]] || fail "$folder has no place among the layers"
    done
}

test_cases_use_only_the_public_api() {
    ! grep -rn '#include "[a-z]*/' "$root/cases" "$root/examples" || fail "a case includes a private header"
    ! grep -rln '#include <mpi.h>' "$root/harness" "$root/cases" "$root/kernels" || fail "mpi.h is included outside mpi/"
}

test_the_manuals_links_lead_somewhere() {
    local page link target
    for page in "$root/README.md" "$root"/docs/*.md; do
        while read -r link; do
            target=$(dirname "$page")/${link%%#*}
            [[ $link != '#'* ]] || target=$page
            [[ -e $target ]] || fail "$page links to $link"
            [[ $link != *'#'* ]] || sed -n 's/^#\+ //p' "$target" | tr 'A-Z ' 'a-z-' | tr -dc 'a-z0-9_\n-' | grep -xF -- "${link#*#}" >/dev/null ||
                fail "$page links to $link, which has no such heading"
        done < <(grep -oP '\]\(\K[^):]+(?=\))' "$page")
        [[ $page == */README.md ]] || expect_text "(docs/${page##*/})" "$root/README.md"
    done
}

"$@"
