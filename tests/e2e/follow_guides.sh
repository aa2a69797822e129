#!/usr/bin/env bash
# Runs the commands of the guides' console blocks in the current folder, and looks for the output that they show.
#     follow_guides.sh PREFIX 'TAG...' GUIDE...
# A block that is tagged, as in "```console slurm", runs only if that tag is given. A text block with a name is saved as that file.
# Shown lines must come in order. "..." stands for any text, and a number with a fraction for any other such.
set -uo pipefail
prefix=$1
tags=" $2 "
command=
shown=()
count=0

fail() {
    echo "FAILED: $guide: $command: $*" >&2
    tail -n 40 output >&2
    exit 1
}

plain() {
    sed -E 's/[0-9]+\.[0-9]+/N/g; s/[[:space:]]+/ /g; s/^ //; s/ $//'
}

run_command() {
    [[ $command ]] || return 0
    local code=0 expected=0 pattern line
    set +o pipefail
    eval "$command" >output 2>&1 </dev/null || code=$?
    set -o pipefail
    [[ ! ${shown[*]} =~ FAULT: ]] || expected=1
    [[ ! ${shown[*]} =~ \(exit\ ([0-9]+)\)$ ]] || expected=${BASH_REMATCH[1]}
    [[ $code == "$expected" ]] || fail "exit $code, expected $expected"
    {
        for pattern in "${shown[@]}"; do
            [[ $pattern != ... ]] || continue
            pattern=$(plain <<<"$pattern" | sed 's/[][*?\\(]/\\&/g; s/\.\.\./*/g')
            while :; do
                IFS= read -r line || fail "the output lacks: $pattern"
                # shellcheck disable=SC2053 # a pattern
                [[ $line != $pattern ]] || break
            done
        done
    } < <(plain <output)
    command='' shown=() count=$((count + 1))
}

for guide in start.md "${@:3}"; do
    kind='' name=''
    while IFS= read -r -u 3 text; do
        if [[ $text == '```'* ]]; then
            run_command
            read -r kind name <<<"${text#'```'}"
        elif [[ $kind == text && $name ]]; then
            echo "$text" >>"$name"
        elif [[ $kind != console || ($name && $tags != *" $name "*) ]]; then
            continue
        elif [[ $text == '$ '* ]]; then
            run_command
            command=${text#'$ '}
        else
            shown+=("$text")
        fi
    done 3<"$prefix/share/doc/nccl-harness/docs/guides/$guide" || exit 1
    ((count)) || fail "it has no command to run"
    count=0
done
