#!/usr/bin/env bash
# The man page and the completion follow the program.
source "$(dirname "$0")/lib.sh"

commands=$("$harness" --help | awk '/^  [a-z]/ { print $1 }')

options_of() {
    "$harness" "$1" --help | grep -oE '^ +(-[a-zA-Z0-9], )?--[a-z0-9_-]+' | grep -o -- '--.*' || true
}

test_the_man_page_has_every_command_option_and_case() {
    page=$build/share/man/man1/nccl-harness.1
    expect_exit 0 groff -man -ww -z "$page"
    [[ ! -s log ]] || fail "groff warns"
    groff -man -Tascii -P-cbou -rLL=300n "$page" >text
    for command in $commands; do
        sed -n "/^   $command\$/,/^ \{0,3\}[a-zA-Z]*[a-zA-Z]\$/p" text >section
        expect_text "nccl-harness $command" section
        for option in $(options_of "$command"); do
            grep -qE -- "^ +(-., )?$option( |\$)" section || fail "$command lacks $option"
        done
    done
    "$harness" list | while read -r name checks; do
        expect_text "$name" text
        expect_text "$checks" text
    done
    expect_text '77 all skipped' text
}

# Prints the replies to a Tab at the end of the last word.
replies() {
    COMP_WORDS=("$harness" "$@")
    COMP_CWORD=$#
    _nccl_harness
    echo "${COMPREPLY[*]}"
}

expect_replies() {
    [[ $(replies "${@:2}") == "$1" ]] || fail "'${*:2}' gives '$(replies "${@:2}")', expected '$1'"
}

test_completion_offers_commands_options_and_cases() {
    # shellcheck source=../../packaging/completion.bash
    source "$root/packaging/completion.bash"
    expect_replies "--help --version ${commands//$'\n'/ }" ''
    for command in $commands; do
        expect_replies "$({ echo --help && options_of "$command"; } | paste -sd " ")" "$command" --
    done
    expect_replies --isolate run --iso
    expect_replies group run --quick gr
    expect_replies group/empty-group list group/em
    # File names are left to Bash.
    expect_replies '' run --out gr
    expect_replies '' run -T gr
    expect_replies '' run --out = gr
    expect_replies '' reduce gr
    expect_replies '' exec -- program --s
    expect_replies _nccl_harness_offer exec -- _nccl_harness_of
}

"$@"
