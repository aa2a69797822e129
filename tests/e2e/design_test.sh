#!/usr/bin/env bash
# The shape of the source tree, and the manual's links.
# shellcheck source=lib.sh
source "$(dirname "${BASH_SOURCE[0]}")/lib.sh"

# Each folder may include only from itself and those before it.
layers=(base nccl kernels mpi table results formats journal sim mock reduce compare analyze audit diagnose locate hardware report traffic run cli)

test_dependencies_run_one_way() { # offline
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
        [[ "$allowed include " == *" $(basename "$folder") "* ]] || fail "$folder has no place among the layers"
    done
}

test_cases_use_only_the_public_api() { # offline
    ! grep -rn '#include "[a-z]*/' "$root/cases" "$root/examples" "$root/harness/traffic" || fail "a case includes a private header"
    ! grep -rln '#include <mpi.h>' "$root/harness" "$root/cases" "$root/kernels" || fail "mpi.h is included outside mpi/"
}

test_the_manuals_links_lead_somewhere() { # offline
    local page link target
    for page in "$root"/*.md "$root"/docs/{,guides/}*.md; do
        while read -r link; do
            target=$(dirname "$page")/${link%%#*}
            [[ $link != '#'* ]] || target=$page
            [[ -e $target ]] || fail "$page links to $link"
            [[ $link != *'#'* ]] || sed -n 's/^#\+ //p' "$target" | tr 'A-Z ' 'a-z-' | tr -dc 'a-z0-9_\n-' | grep -xF -- "${link#*#}" >/dev/null ||
                fail "$page links to $link, which has no such heading"
        done < <(grep -oP '\]\(\K[^):]+(?=\))' "$page")
        [[ $page != */docs/* ]] || expect_text "(${page#"$root"/})" "$root/README.md"
    done
}

# By the symbols that each object file defines and uses.
test_no_files_call_each_other_in_a_circle() { # offline
    jq -r --arg tests "$root/tests/" '.[] | select(.file | startswith($tests) | not) |
        .directory + "/" + (.command | capture(" -o (?<o>[^ ]+)").o)' "$build/compile_commands.json" >objects
    xargs <objects -d '\n' nm -g -A --format=posix | awk '$2 ~ /^nh_/ {
        if ($3 == "U") used[$1 " " $2]; else home[$2] = $1 }
        END { for (use in used) { split(use, part, " "); if (part[2] in home) print part[1], home[part[2]] } }' >calls
    (($(wc -l <calls) > 500)) || fail "too few calls were found"
    tsort calls >/dev/null 2>log || fail "these call each other"
}

# The reader of the seed scripts' runs has to know which case each of their rows stands for. Examples in a help may name one.
test_the_harness_names_no_built_in_case() {
    "$harness" list | awk '$1 ~ /\// { print $1 }' >names
    expect_text sweep/all-reduce names
    cut -d / -f 1 names | sort -u | sed 's/.*/"&\//' >suites
    grep -rF -f names -f suites "$root/harness" | grep -v '"[^"]*nccl-harness run ' | cut -d : -f 1 | sort -u >log
    [[ $(<log) == "$root/harness/formats/legacy_run.c" ]] || fail "these name a case or a suite"
}

"$@"
