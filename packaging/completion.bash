# shellcheck shell=bash
# Bash completion for nccl-harness. It asks the program for its commands, options and cases.

# Prints each option of a command with the name of its value, if it takes one.
_nccl_harness_options() {
    "$1" "$2" --help 2>/dev/null | awk '
        match($0, /^  (-[A-Za-z0-9],|   ) --[^ ]+ [^ ]*/) {
            split(substr($0, 7, RLENGTH - 6), part, " ")
            print part[1], part[2]
            if (substr($0, 3, 1) == "-") print substr($0, 3, 2), part[2]
        }'
}

_nccl_harness_offer() {
    mapfile -t COMPREPLY < <(compgen -W "$2" -- "$1")
}

# With no reply, Bash offers file names.
_nccl_harness() {
    local program=${COMP_WORDS[0]/#\~/$HOME} word=${COMP_WORDS[COMP_CWORD]} command=${COMP_WORDS[1]}
    local previous=${COMP_WORDS[COMP_CWORD - 1]} names=--help name value i
    COMPREPLY=()
    if ((COMP_CWORD == 1)); then
        _nccl_harness_offer "$word" "--help --version $("$program" --help 2>/dev/null | awk '/^  [a-z]/ { print $1 }')"
        return
    fi
    for ((i = 2; i < COMP_CWORD; i++)); do
        if [[ ${COMP_WORDS[i]} == -- ]]; then
            ((i + 1 < COMP_CWORD)) || [[ $command != exec || $word == */* ]] ||
                mapfile -t COMPREPLY < <(compgen -c -- "$word")
            return 0
        fi
    done
    [[ $word != = && $previous != = ]] || return 0
    while read -r name value; do
        [[ $name != "$previous" || -z $value ]] || return 0
        [[ $name != --* ]] || names+=" $name"
    done < <(_nccl_harness_options "$program" "$command")
    if [[ $word == -* ]]; then
        _nccl_harness_offer "$word" "$names"
    elif [[ $command == run || $command == list ]]; then
        # Suites first, and a suite's cases once its slash is typed.
        names=$("$program" list 2>/dev/null | cut -d ' ' -f 1)
        [[ $word == */* ]] || names="all $(cut -d / -f 1 <<<"$names" | uniq)"
        _nccl_harness_offer "$word" "$names"
    fi
}

complete -o default -F _nccl_harness nccl-harness
